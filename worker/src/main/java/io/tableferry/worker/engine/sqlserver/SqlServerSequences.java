package io.tableferry.worker.engine.sqlserver;

import static io.tableferry.worker.support.jdbc.SequenceSql.integer;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Sequence;
import io.tableferry.worker.spi.TargetSequences;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.SequenceSql;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlDialect;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads and advances SQL Server's identities and sequences.
 *
 * <p>At the first value, the catalog does not always show whether that value was used. To avoid
 * duplicates, we assume that it was used on a source, and unused on a target.
 */
final class SqlServerSequences implements TargetSequences {
  private static final String IDENTITY =
      """
      SELECT c.name, IDENT_SEED(?), IDENT_INCR(?), IDENT_CURRENT(?), CASE WHEN c.last_value IS NULL THEN 0 ELSE 1 END, USER_NAME()
      FROM sys.identity_columns c JOIN sys.objects o ON o.object_id = c.object_id AND o.type = 'U'
      WHERE c.object_id = OBJECT_ID(?)""";

  private static final String DEFAULTS =
      """
      SELECT c.name, d.definition FROM sys.default_constraints d
      JOIN sys.columns c ON c.object_id = d.parent_object_id AND c.column_id = d.parent_column_id
      WHERE d.parent_object_id = OBJECT_ID(?) AND UPPER(d.definition) LIKE '%NEXT VALUE FOR%'
      ORDER BY c.column_id""";

  private static final String SEQUENCES =
      """
      SELECT s.name, q.name, CAST(q.start_value AS decimal(38, 0)), CAST(q.increment AS decimal(38, 0)),
        CAST(q.current_value AS decimal(38, 0)), CAST(q.minimum_value AS decimal(38, 0)),
        CAST(q.maximum_value AS decimal(38, 0)), q.is_cycling, q.is_exhausted, USER_NAME(),
        HAS_PERMS_BY_NAME(QUOTENAME(s.name) + '.' + QUOTENAME(q.name), 'OBJECT', 'ALTER')
      FROM sys.sequences q JOIN sys.schemas s ON s.schema_id = q.schema_id WHERE\s""";

  private static final String NAME = "(\\[(?:[^]]|]])*+]|[\\p{L}\\p{N}_@#$]++)";
  private static final Pattern CALL =
      Pattern.compile("(?i)NEXT VALUE FOR\\s+(?:" + NAME + "\\.)?" + NAME);

  /**
   * Runs statements in a transaction that is sent as one request, so that a frozen worker holds no
   * lock. The lock timeout is short, because the application queues behind us while we wait.
   */
  private static final String LOCKED =
      """
      SET LOCK_TIMEOUT 500;
      BEGIN TRY BEGIN TRANSACTION; %s; COMMIT; END TRY
      BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH""";

  private static final int LOCK_TRIES = 30;

  private final Session session;
  private final Dialect dialect;
  private final TSqlCatalog catalog;
  private final boolean onTarget;

  SqlServerSequences(Session session, TSqlCatalog catalog, boolean onTarget) {
    this.session = session;
    this.dialect = session.dialect();
    this.catalog = catalog;
    this.onTarget = onTarget;
  }

  @Override
  public List<Use> of(TableName table) {
    String name = dialect.quote(table);
    List<Use> identities = identities(table, null);
    String grant = onTarget && !identities.isEmpty() ? grantToReseed(table) : null;
    List<Use> uses = new ArrayList<>(grant == null ? identities : identities(table, grant));
    for (Map.Entry<String, String> column : session.pairs(DEFAULTS, name).entrySet()) {
      Matcher call = CALL.matcher(column.getValue());
      boolean plain = call.replaceFirst("").matches("[()\\s]*");
      Kind kind = plain ? Kind.Default : Kind.Expression;
      List<String> expression = plain ? Use.PLAIN : List.of();
      for (call.reset(); call.find(); ) {
        sequenceOf(table, call)
            .ifPresent(found -> uses.add(new Use(column.getKey(), found, kind, false, expression)));
      }
    }
    return uses;
  }

  private List<Use> identities(TableName table, @Nullable String grant) {
    String name = dialect.quote(table);
    return session.query(IDENTITY, row -> identity(table, row, grant), name, name, name, name);
  }

  private Use identity(TableName table, ResultSet row, @Nullable String grant) throws SQLException {
    BigInteger step = integer(row, 3);
    BigInteger current = integer(row, 4);
    boolean onSeed = current.equals(integer(row, 2));
    boolean hasHadRows = row.getBoolean(5);
    boolean used = onTarget ? hasHadRows && !onSeed : hasHadRows || !onSeed;
    return new Use(
        row.getString(1),
        new Sequence(
            table,
            true,
            true,
            used ? current.add(step) : current,
            step.longValue(),
            Sequence.Range.ANY,
            grant == null ? null : grant + dialect.quote(row.getString(6))),
        Kind.Identity,
        true,
        List.of());
  }

  /**
   * A statement that lets a user reseed, without the user's name at its end; null if this user
   * already may. DBCC CHECKIDENT requires a role or ownership, not a permission.
   */
  private @Nullable String grantToReseed(TableName table) {
    return session.number(
                """
                SELECT CASE WHEN USER_NAME() = 'dbo' OR IS_MEMBER('db_ddladmin') = 1 OR IS_MEMBER('db_owner') = 1
                  OR HAS_PERMS_BY_NAME(?, 'SCHEMA', 'CONTROL') = 1 THEN 1 ELSE 0 END""",
                dialect.quote(table.schema()))
            == 1
        ? null
        : "ALTER ROLE db_ddladmin ADD MEMBER ";
  }

  /** Finds the sequence that a default calls. With no schema, tries the table's and then dbo. */
  private Optional<Sequence> sequenceOf(TableName table, Matcher call) {
    String schema = call.group(1) == null ? table.schema() : unquoted(call.group(1));
    return session
        .query(
            SEQUENCES + "q.name = ? AND s.name IN (?, ?)",
            this::sequence,
            unquoted(call.group(2)),
            schema,
            call.group(1) == null ? "dbo" : schema)
        .stream()
        .min(Comparator.comparing(found -> !found.name().schema().equalsIgnoreCase(schema)));
  }

  private static String unquoted(String name) {
    return name.startsWith("[") ? name.substring(1, name.length() - 1).replace("]]", "]") : name;
  }

  @Override
  public List<Sequence> unownedIn(String schema) {
    return session.query(SEQUENCES + "s.name = ? ORDER BY q.name", this::sequence, schema);
  }

  @Override
  public List<Sequence> named(String schema, List<String> names) {
    return unownedIn(schema).stream()
        .filter(sequence -> names.stream().anyMatch(sequence.name().name()::equalsIgnoreCase))
        .toList();
  }

  private Sequence sequence(ResultSet row) throws SQLException {
    TableName name = new TableName(row.getString(1), row.getString(2));
    BigInteger step = integer(row, 4);
    BigInteger current = integer(row, 5);
    boolean used = !onTarget || row.getBoolean(9) || !current.equals(integer(row, 3));
    String user = row.getString(10);
    return new Sequence(
        name,
        false,
        false,
        used ? current.add(step) : current,
        step.longValue(),
        new Sequence.Range(integer(row, 6), integer(row, 7), row.getBoolean(8)),
        !onTarget || user.equals("dbo") || row.getBoolean(11)
            ? null
            : "GRANT ALTER ON OBJECT::%s TO %s"
                .formatted(dialect.quote(name), dialect.quote(user)));
  }

  @Override
  public Optional<BigInteger> furthest(TableName table, String column, Sequence sequence) {
    return SequenceSql.furthest(session, table, column, sequence);
  }

  @Override
  public void create(Sequence sequence) {
    if (!catalog.schemaExists(sequence.name().schema())) {
      session.execute(catalog.createSchema(sequence.name().schema()));
    }
    session.execute(SequenceSql.create(dialect, sequence));
  }

  @Override
  public void setDefault(
      TableName table, String column, Sequence sequence, List<String> expression) {
    session.execute(
        "ALTER TABLE %s ADD DEFAULT %s FOR %s"
            .formatted(
                dialect.quote(table),
                String.join("NEXT VALUE FOR " + dialect.quote(sequence.name()), expression),
                dialect.quote(column)));
  }

  @Override
  public void advance(Sequence sequence, BigInteger next) {
    String name = dialect.quote(sequence.name());
    String before = sequence.ascending() ? "<" : ">";
    if (sequence.nameless()) {
      // After a reseed, the next row gets the new value plus the increment. If the table has never
      // had a row, it gets the new value itself.
      boolean hasHadRows =
          session.number(
                  "SELECT COUNT(*) FROM sys.identity_columns WHERE object_id = OBJECT_ID(?) AND last_value IS NOT NULL",
                  name)
              > 0;
      BigInteger current = hasHadRows ? next.subtract(BigInteger.valueOf(sequence.step())) : next;
      runLocked(
          """
          IF (SELECT COUNT(*) FROM (SELECT TOP (1) 1 AS one FROM %1$s WITH (TABLOCKX, HOLDLOCK)) locked) >= 0
          IF IDENT_CURRENT(%2$s) %3$s %4$s DBCC CHECKIDENT (%2$s, RESEED, %4$s) WITH NO_INFOMSGS"""
              .formatted(name, TSqlDialect.unicode(name), before, current));
      return;
    }
    // The first ALTER changes nothing, but locks the sequence until the commit.
    BigInteger restart = sequence.range().nearest(alignedToIncrement(sequence, next));
    runLocked(
        """
        ALTER SEQUENCE %1$s INCREMENT BY %5$s;
        IF (SELECT CAST(current_value AS decimal(38, 0)) FROM sys.sequences WHERE object_id = OBJECT_ID(%2$s)) %3$s %4$s
        ALTER SEQUENCE %1$s RESTART WITH %4$s"""
            .formatted(name, TSqlDialect.unicode(name), before, restart, sequence.step()));
    if (sequence.precedes(restart, next)) {
      // The source has used the last value of the range, so use it up in the target too.
      session.strings("SELECT NEXT VALUE FOR " + name);
    }
  }

  /** The first value at or after {@code number} that the sequence reaches by its increment. */
  private static BigInteger alignedToIncrement(Sequence sequence, BigInteger number) {
    BigInteger from = sequence.next() == null ? number : sequence.next();
    BigInteger step = BigInteger.valueOf(sequence.step());
    return sequence.ascending()
        ? number.add(from.subtract(number).mod(step))
        : number.subtract(number.subtract(from).mod(step.abs()));
  }

  /** Uses sp_executesql, so that the short lock timeout ends with the call. */
  private void runLocked(String statements) {
    for (int tries = 1; ; tries++) {
      try {
        session.executeAll(
            "EXEC sp_executesql " + TSqlDialect.unicode(LOCKED.formatted(statements)));
        return;
      } catch (MigrationException e) {
        boolean locked = e.reason() == Reason.Blocked || e.reason() == Reason.ServerBusy;
        if (!locked || tries == LOCK_TRIES) {
          throw e;
        }
      }
    }
  }
}
