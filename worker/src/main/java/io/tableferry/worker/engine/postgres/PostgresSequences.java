package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.support.jdbc.SequenceSql.integer;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.SequenceOptions;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Sequence;
import io.tableferry.worker.spi.TargetSequences;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.SequenceSql;
import io.tableferry.worker.support.jdbc.Session;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads, creates and advances sequences, including those of identity and serial columns.
 *
 * @param advances whether this user must be able to advance the sequences, as in a target
 */
record PostgresSequences(Session session, boolean advances) implements TargetSequences {
  /** How many sequences one statement reads. Each takes an entry in the server's lock table. */
  private static final int READ_AT_ONCE = 50;

  /** The first key of our advisory locks on sequences. The second is the sequence's OID. */
  private static final int LOCK_CLASS = 0x74667371;

  /** Matches what remains of a default such as nextval('s')::integer once the call is removed. */
  private static final Pattern INTEGER_CAST = Pattern.compile("\\(\\)::(smallint|integer|numeric)");

  /** The select list that {@link #found} reads. */
  private static final String COLUMNS =
      """
      n.nspname, s.relname, s.oid, q.seqincrement, q.seqmin, q.seqmax, q.seqcycle, o.objid IS NOT NULL,
        has_schema_privilege(n.oid, 'USAGE'), has_sequence_privilege(s.oid, 'SELECT'),
        has_sequence_privilege(s.oid, 'USAGE'), has_sequence_privilege(s.oid, 'UPDATE'),
        quote_ident(n.nspname), quote_ident(s.relname), quote_ident(current_user),
        8 * (SELECT typlen FROM pg_type WHERE oid = q.seqtypid), q.seqstart, q.seqcache""";

  private static final String SEQUENCES =
      """
      pg_sequence q JOIN pg_class s ON s.oid = q.seqrelid JOIN pg_namespace n ON n.oid = s.relnamespace
      LEFT JOIN pg_depend o ON o.classid = 'pg_class'::regclass AND o.objid = s.oid
        AND o.refclassid = 'pg_class'::regclass AND o.deptype IN ('a', 'i')""";

  /** Lists a schema's sequences, except those of extensions, which CREATE EXTENSION creates. */
  private static final String IN_SCHEMA =
      """
      SELECT %s FROM %s WHERE n.nspname = ?::text
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = s.oid AND deptype = 'e')
      """
          .formatted(COLUMNS, SEQUENCES);

  // Lists the sequences that a table's columns use. A partition has a copy of its parent's
  // defaults, and uses its parent's identity sequences. A default is portable if it depends on no
  // other object. The server records no dependency on built-in functions, and every server has
  // those.
  private static final String OF_TABLE =
      """
      WITH t AS (%s),
      related AS (TABLE t UNION SELECT relid::oid FROM t, pg_partition_ancestors(t.oid::regclass)),
      links AS (
        SELECT d.objid AS sequence, a.attname FROM related
        JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = related.oid
          AND d.classid = 'pg_class'::regclass AND d.deptype IN ('a', 'i')
        JOIN pg_attribute a ON a.attrelid = related.oid AND a.attnum = d.refobjsubid
        UNION SELECT d.refobjid, a.attname FROM t JOIN pg_attrdef f ON f.adrelid = t.oid
        JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid AND d.refclassid = 'pg_class'::regclass
        JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = f.adnum)
      SELECT %s, a.attname, a.attidentity AS identity, pg_get_expr(f.adbin, f.adrelid) AS expression,
        'nextval(''' || replace(s.oid::regclass::text, '''', '''''') || '''::regclass)' AS call,
        o.refobjid IN (TABLE related) AND a.attname = (SELECT attname FROM pg_attribute WHERE attrelid = o.refobjid AND attnum = o.refobjsubid) AS owner,
        EXISTS (SELECT FROM pg_depend d JOIN pg_attrdef g ON g.oid = d.objid JOIN pg_class c ON c.oid = g.adrelid
          WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = s.oid AND d.classid = 'pg_attrdef'::regclass
            AND NOT c.relispartition AND (g.adrelid, g.adnum) <> (o.refobjid, o.refobjsubid)) AS shared,
        NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = f.oid
          AND (refclassid <> 'pg_class'::regclass OR refobjid NOT IN (s.oid, t.oid))) AS portable
      FROM %s JOIN links ON links.sequence = s.oid CROSS JOIN t
      JOIN pg_attribute a ON a.attrelid = t.oid AND a.attname = links.attname
      LEFT JOIN pg_attrdef f ON f.adrelid = t.oid AND f.adnum = a.attnum
      ORDER BY a.attnum, s.oid"""
          .formatted(PostgresCatalog.RELATION, COLUMNS, SEQUENCES);

  // Moves a sequence forward, never back. setval() would move it back if the application passed the
  // new value between our read and our write, and only its owner can lock a sequence. So a short
  // distance is covered by calling nextval(). setval() is used only for a distance that other
  // sessions cannot cover during this one statement. DISCARD forgets the numbers that this session
  // has cached, since drawing those would not move the sequence.
  private static final String ADVANCE =
      """
      DISCARD SEQUENCES;
      SELECT pg_advisory_xact_lock(%3$s, %1$s::regclass::oid::int);
      SELECT CASE WHEN draws > 100000 + 100 * least(seqcache, 50000)
          THEN setval(seqrelid, (upcoming + (draws - 1) * seqincrement)::int8)
          ELSE (SELECT count(nextval(%1$s)) FROM generate_series(1, draws::int8)) END
      FROM %2$s, pg_sequence,
        LATERAL (SELECT last_value::numeric + CASE WHEN is_called THEN seqincrement ELSE 0 END AS upcoming) u,
        LATERAL (SELECT greatest(0, least(
          div(%4$s - upcoming + seqincrement - sign(seqincrement::numeric), seqincrement),
          div(%5$s - upcoming + seqincrement, seqincrement))) AS draws) d
      WHERE seqrelid = %1$s::regclass""";

  /**
   * A sequence whose position has not been read yet.
   *
   * @param position a query for its next value; null if this user may not read that
   */
  private record Found(Sequence sequence, @Nullable String position) {}

  @Override
  public List<Use> of(TableName table) {
    List<Found> found = new ArrayList<>();
    List<Use> unread =
        session.query(
            OF_TABLE,
            row -> {
              Found sequence = found(row);
              found.add(sequence);
              return use(row, sequence.sequence());
            },
            table.schema(),
            table.name());
    List<Sequence> read = read(found);
    return Streams.zip(
            unread.stream(),
            read.stream(),
            (use, sequence) ->
                new Use(use.column(), sequence, use.kind(), use.owner(), use.expression()))
        .toList();
  }

  private static Use use(ResultSet row, Sequence sequence) throws SQLException {
    String identity = row.getString("identity");
    String expression = row.getString("expression");
    boolean owner = row.getBoolean("owner");
    List<String> parts =
        owner && !identity.isEmpty()
            ? Use.PLAIN
            : Splitter.on(row.getString("call")).splitToList(expression == null ? "" : expression);
    if (parts.size() == 2 && INTEGER_CAST.matcher(String.join("", parts)).matches()) {
      parts = Use.PLAIN;
    }
    Kind kind;
    if (parts.size() == 1) {
      kind = Kind.NoDefault;
    } else if (!parts.equals(Use.PLAIN)) {
      kind = Kind.Expression;
    } else if (!owner || row.getBoolean("shared") || sequence.range().cycles()) {
      kind = Kind.Default;
    } else {
      kind = identity.equals("a") ? Kind.IdentityAlways : Kind.Identity;
    }
    boolean portable =
        parts.equals(Use.PLAIN)
            || (kind == Kind.Expression
                && row.getBoolean("portable")
                && parts.stream().noneMatch(part -> part.contains("::regclass")));
    return new Use(row.getString("attname"), sequence, kind, owner, portable ? parts : List.of());
  }

  @Override
  public List<Sequence> unownedIn(String schema) {
    return read(session.query(IN_SCHEMA + "AND o.objid IS NULL ORDER BY 2", this::found, schema));
  }

  @Override
  public List<Sequence> named(String schema, List<String> names) {
    return read(
        session.query(
            IN_SCHEMA
                + "AND lower(s.relname::text COLLATE \"default\") IN (SELECT lower(name) FROM unnest(?::text[]) name)",
            this::found,
            schema,
            names.toArray(String[]::new)));
  }

  private Found found(ResultSet row) throws SQLException {
    TableName name = new TableName(row.getString(1), row.getString(2));
    long step = row.getLong(4);
    boolean seesSchema = row.getBoolean(9);
    boolean selects = row.getBoolean(10);
    boolean uses = row.getBoolean(11);
    boolean updates = row.getBoolean(12);
    String schema = row.getString(13);
    String user = row.getString(15);

    List<String> grants = new ArrayList<>();
    if (!seesSchema) {
      grants.add("GRANT USAGE ON SCHEMA %s TO %s".formatted(schema, user));
    }
    if (advances && !(selects && updates)) {
      grants.add(
          "GRANT SELECT, UPDATE ON SEQUENCE %s.%s TO %s"
              .formatted(schema, row.getString(14), user));
    } else if (!selects) {
      grants.add("GRANT SELECT ON ALL SEQUENCES IN SCHEMA %s TO %s".formatted(schema, user));
    }
    String position = null;
    if (seesSchema && selects) {
      position =
          "SELECT last_value::numeric + CASE WHEN is_called THEN %s ELSE 0 END FROM %s"
              .formatted(step, session.dialect().quote(name));
    } else if (selects || uses) {
      // This gives NULL (next value unknown) until the first nextval(), also after a RESTART WITH.
      position = "SELECT pg_sequence_last_value(%s)::numeric + %s".formatted(row.getLong(3), step);
    }
    Sequence.Range range = new Sequence.Range(integer(row, 5), integer(row, 6), row.getBoolean(7));
    String grant = grants.isEmpty() ? null : String.join("; ", grants);
    SequenceOptions options =
        new SequenceOptions(
            row.getInt(16), row.getLong(17), row.getLong(5), row.getLong(6), row.getLong(18));
    return new Found(
        new Sequence(name, false, row.getBoolean(8), null, step, range, grant, options), position);
  }

  private List<Sequence> read(List<Found> all) {
    List<Sequence> sequences = new ArrayList<>();
    for (List<Found> some : Lists.partition(all, READ_AT_ONCE)) {
      session.query(
          some.stream()
              .map(found -> found.position() == null ? "NULL" : "(" + found.position() + ")")
              .collect(Collectors.joining(", ", "SELECT ", "")),
          row -> {
            for (int index = 0; index < some.size(); index++) {
              String next = row.getString(index + 1);
              sequences.add(
                  some.get(index).sequence().at(next == null ? null : new BigInteger(next)));
            }
            return true;
          });
    }
    return sequences;
  }

  @Override
  public Optional<BigInteger> furthest(TableName table, String column, Sequence sequence) {
    return SequenceSql.furthest(session, table, column, sequence);
  }

  @Override
  public void create(Sequence sequence) {
    String schema = sequence.name().schema();
    // IF NOT EXISTS alone would require the CREATE privilege, even if the schema exists.
    if (!session.exists("SELECT 1 FROM pg_namespace WHERE nspname = ?::text", schema)) {
      session.execute("CREATE SCHEMA IF NOT EXISTS " + session.dialect().quote(schema));
    }
    SequenceOptions options = sequence.options();
    session.execute(
        options == null
            ? SequenceSql.create(session.dialect(), sequence)
            : "CREATE SEQUENCE %1$s AS %2$s %3$s %4$s; ALTER SEQUENCE %1$s RESTART WITH %5$s"
                .formatted(
                    session.dialect().quote(sequence.name()),
                    type(options),
                    clauses(options, sequence.step()),
                    sequence.range().cycles() ? "CYCLE" : "NO CYCLE",
                    sequence.next()));
  }

  static String type(SequenceOptions options) {
    return "int" + options.bits() / Byte.SIZE;
  }

  static String clauses(SequenceOptions options, long step) {
    return "START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s CACHE %s"
        .formatted(options.start(), step, options.min(), options.max(), options.cache());
  }

  @Override
  public void setDefault(
      TableName table, String column, Sequence sequence, List<String> expression) {
    session.execute(
        "ALTER TABLE %s ALTER COLUMN %s SET DEFAULT %s"
            .formatted(
                session.dialect().quote(table),
                session.dialect().quote(column),
                String.join("nextval(" + literal(sequence) + "::regclass)", expression)));
  }

  /**
   * The server refuses OWNED BY if sequence and table differ in schema or owner. That error is
   * ignored, because the sequence gives the right values anyway.
   */
  @Override
  public void setOwner(TableName table, String column, Sequence sequence) {
    try {
      session.execute(
          "SELECT set_config('lock_timeout', '200ms', true); ALTER SEQUENCE %s OWNED BY %s.%s"
              .formatted(
                  session.dialect().quote(sequence.name()),
                  session.dialect().quote(table),
                  session.dialect().quote(column)));
    } catch (MigrationException e) {
      if (e.reason() == Reason.ConnectionFailed) {
        throw e;
      }
    }
  }

  /**
   * The sequence moves only by multiples of its increment. Servers that share a key space may rely
   * on that, such as one with odd and one with even values.
   */
  @Override
  public void advance(Sequence sequence, BigInteger next) {
    session.execute(
        ADVANCE.formatted(
            literal(sequence),
            session.dialect().quote(sequence.name()),
            LOCK_CLASS,
            next,
            sequence.end()));
  }

  private String literal(Sequence sequence) {
    return Dialect.string(session.dialect().quote(sequence.name()));
  }
}
