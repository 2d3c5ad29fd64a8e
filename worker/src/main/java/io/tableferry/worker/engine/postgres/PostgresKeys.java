package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.engine.postgres.PostgresCatalog.MAX_NAME_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.SequenceOptions;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.LockWaits.Mode;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.KeyDdl;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** The DDL that creates keys, indexes and identity columns in PostgreSQL. */
final class PostgresKeys extends KeyDdl {

  private static final int MAX_INDEX_COLUMNS = 32;

  /**
   * We put this comment on a foreign key until we have validated it. That distinguishes the key
   * from one that a user has left NOT VALID.
   */
  private static final String UNVALIDATED = "Added by Tableferry, which has yet to validate it";

  PostgresKeys(Session session) {
    super(session);
  }

  @Override
  public Optional<Index> fit(Index index, List<Column> columns, boolean proven) {
    boolean unordered =
        columns.stream()
            .map(column -> column.type().kind())
            .anyMatch(kind -> kind == ColumnType.Kind.JSON || kind == ColumnType.Kind.XML);
    if (!proven && (unordered || columns.size() > MAX_INDEX_COLUMNS)) {
      return Optional.empty();
    }
    // Included columns are kept only if the source is PostgreSQL too. An index entry holds about
    // 2,700 bytes, while other engines can include columns of any width.
    List<String> included = proven ? index.included() : List.of();
    return Optional.of(
        new Index(
            index.name(), index.kind(), index.parts(), included, index.nullsDistinct(), false));
  }

  @Override
  protected String createIndex(TableName table, Index index, List<Column> columns) {
    boolean oneNull =
        index.unique()
            && !index.nullsDistinct()
            && !nullable(index, columns).isEmpty()
            && PostgresCatalog.version(session) >= 150_000;
    String nulls = oneNull ? " NULLS NOT DISTINCT" : "";
    return index.constraint()
        ? "ALTER TABLE %s ADD CONSTRAINT %s %s %s%s"
            .formatted(
                dialect.quote(table),
                dialect.quote(index.name()),
                index.kind() == Index.Kind.PrimaryKey ? "PRIMARY KEY" : "UNIQUE" + nulls,
                list(index.columns()),
                included(index))
        : "CREATE %sINDEX %s ON %s %s%s%s"
            .formatted(
                index.unique() ? "UNIQUE " : "",
                dialect.quote(index.name()),
                dialect.quote(table),
                order(index),
                included(index),
                nulls);
  }

  @Override
  protected Map<String, PartDdl> parts() {
    return PostgresParts.of(session);
  }

  @Override
  protected String whyKeysBreak() {
    return "Values that differ in the source can become equal by an allowed loss or a targetType, or a row may have changed during the copy.";
  }

  @Override
  public boolean canBeReferenced(Index index) {
    return index.unique();
  }

  @Override
  public List<List<String>> keysOf(TableName table) {
    return session.query(
        """
        SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) ORDER BY attnum)
        FROM pg_index WHERE indrelid = (%s) AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL"""
            .formatted(PostgresCatalog.RELATION),
        row -> PostgresCatalog.texts(row, 1),
        table.schema(),
        table.name());
  }

  @Override
  public boolean mayReference(TableName table, List<String> columns) {
    String sql =
        "SELECT has_column_privilege((%s), ?::text, 'REFERENCES')::int"
            .formatted(PostgresCatalog.RELATION);
    return columns.stream()
        .allMatch(column -> session.number(sql, table.schema(), table.name(), column) == 1);
  }

  @Override
  public boolean canJoin(Column child, Column parent) {
    ColumnType.Family family = child.type().family();
    if (!child.type().ownName().equals(parent.type().ownName())) {
      return false;
    } else if (child.type().equals(PostgresUserTypes.ENUM)
        || parent.type().equals(PostgresUserTypes.ENUM)) {
      // An enum joins only itself. The catalog may spell its name without the schema.
      return child.declaration().equals(parent.declaration())
          || session.exists(
              "SELECT 1 WHERE to_regtype(?) = to_regtype(?)",
              child.declaration(),
              parent.declaration());
    }
    return family == parent.type().family()
        || (family == ColumnType.Family.INTEGER
            && parent.type().family() == ColumnType.Family.DECIMAL);
  }

  @Override
  public boolean canDefer() {
    return true;
  }

  /**
   * Adds the key as NOT VALID, and validates it in a second transaction. Adding blocks writers, but
   * only briefly. Validating takes long, but blocks none.
   *
   * <p>Before version 18, a partitioned table cannot have such a key. So its partitions get it, and
   * a third transaction adds it to the table, which adopts their keys and reads no row.
   */
  @Override
  public void addForeignKey(TableName table, ForeignKey key, Consumer<Runnable> inTransaction) {
    boolean partitioned = PostgresCatalog.isPartitioned(session, table);
    if (partitioned && PostgresCatalog.isPartitioned(session, key.parent())) {
      // Many releases damage their catalog when they adopt a partition's key to such a table.
      super.addForeignKey(table, key, inTransaction);
      return;
    }
    if (!hasForeignKey(table, key.name())) {
      session
          .lockWaits()
          .withLocks(
              onBothTables(table, key, Mode.SHARE_ROW_EXCLUSIVE),
              session::runInTransaction,
              () ->
                  forEach(
                      table,
                      key,
                      State.MISSING,
                      each ->
                          createForeignKey(each, key)
                              + " NOT VALID; "
                              + mark(each, key, Dialect.string(UNVALIDATED))));
    }
    try {
      session
          .lockWaits()
          .withLocks(
              Map.of(table, Mode.SHARE_UPDATE_EXCLUSIVE),
              partitioned ? session::runInTransaction : inTransaction,
              () ->
                  forEach(
                      table,
                      key,
                      State.MARKED,
                      each ->
                          alter(each, "VALIDATE", key)
                              + (partitioned ? "" : "; " + mark(each, key, "NULL"))));
    } catch (MigrationException e) {
      if (e.reason() == Reason.ValueDoesNotFit) {
        session
            .lockWaits()
            .withLocks(
                onBothTables(table, key, Mode.ACCESS_EXCLUSIVE),
                session::runInTransaction,
                () -> forEach(table, key, State.MARKED, each -> alter(each, "DROP", key)));
      }
      throw e;
    }
    if (partitioned) {
      // The server drops the triggers of the partitions' keys, which closes the parent to readers.
      session
          .lockWaits()
          .withLocks(
              onBothTables(table, key, Mode.ACCESS_EXCLUSIVE),
              inTransaction,
              () -> {
                forEach(table, key, State.MARKED, each -> mark(each, key, "NULL"));
                if (!hasForeignKey(table, key.name())) {
                  checkRows(createForeignKey(table, key), key);
                }
              });
    }
  }

  /** Whether a table lacks a foreign key, or has it with the comment {@link #UNVALIDATED}. */
  private enum State {
    MISSING,
    MARKED
  }

  /** Sends one request for the table, or for its lowest partitions, whose key is in this state. */
  private void forEach(
      TableName table, ForeignKey key, State state, Function<TableName, String> ddl) {
    List<TableName> found =
        session.query(
            """
            SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            LEFT JOIN pg_constraint k ON conrelid = c.oid AND contype = 'f' AND conname = ?::text
            WHERE c.oid = ANY (ARRAY(%s)) AND relkind <> 'p' AND %s ORDER BY c.oid"""
                .formatted(
                    PostgresCatalog.WITH_PARTITIONS,
                    state == State.MISSING
                        ? "k.oid IS NULL"
                        : "obj_description(k.oid, 'pg_constraint') = "
                            + Dialect.string(UNVALIDATED)),
            row -> new TableName(row.getString(1), row.getString(2)),
            key.name(),
            dialect.quote(table));
    if (!found.isEmpty()) {
      checkRows(found.stream().map(ddl).collect(joining("; ")), key);
    }
  }

  private String alter(TableName table, String verb, ForeignKey key) {
    return "ALTER TABLE %s %s CONSTRAINT %s"
        .formatted(dialect.quote(table), verb, dialect.quote(key.name()));
  }

  private String mark(TableName table, ForeignKey key, String comment) {
    return "COMMENT ON CONSTRAINT %s ON %s IS %s"
        .formatted(dialect.quote(key.name()), dialect.quote(table), comment);
  }

  @Override
  protected boolean hasForeignKey(TableName table, String name) {
    return session.exists(
        "SELECT 1 FROM pg_constraint WHERE conrelid = (%s) AND contype = 'f' AND conname = ?::text"
            .formatted(PostgresCatalog.RELATION),
        table.schema(),
        table.name(),
        name);
  }

  /** VALIDATE CONSTRAINT takes only ROW SHARE on the parent. */
  @Override
  protected boolean validationLocksParent() {
    return false;
  }

  @Override
  protected String noCheckOption() {
    return "as NOT VALID";
  }

  @Override
  public boolean canBeIdentity(Column column, int earlier) {
    return true;
  }

  @Override
  protected String identityClause(IdentityColumn identity) {
    return "";
  }

  @Override
  protected List<String> createIdentity(TableName table, IdentityColumn identity, Column column) {
    String sequence = dialect.quote(new TableName(table.schema(), identity.name()));
    String name = dialect.quote(column.name());
    boolean ascending = identity.step() > 0;
    // By default an ascending sequence allows only positive values, and a descending one negative.
    String bound =
        identity.next().signum() == Long.signum(identity.step())
            ? ""
            : (ascending ? " MINVALUE " : " MAXVALUE ") + identity.next();
    SequenceOptions original = identity.options();
    String options =
        original == null
            ? "START WITH " + identity.next() + " INCREMENT BY " + identity.step() + bound
            : PostgresSequences.clauses(original, identity.step());
    String alter = "ALTER TABLE " + dialect.quote(table) + " ALTER COLUMN " + name;
    List<String> statements = new ArrayList<>();
    if (column.type().family() == ColumnType.Family.INTEGER
        && !column.nullable()
        && identity.serial() == null) {
      statements.add(
          "%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)"
              .formatted(alter, identity.always() ? "ALWAYS" : "BY DEFAULT", sequence, options));
    } else {
      statements.add(
          "CREATE SEQUENCE %s %s OWNED BY %s.%s"
              .formatted(
                  sequence,
                  (original == null ? "" : "AS " + PostgresSequences.type(original) + " ")
                      + options,
                  dialect.quote(table),
                  name));
      statements.add(alter + " SET DEFAULT nextval(" + Dialect.string(sequence) + ")");
    }
    if (original != null && !identity.next().equals(BigInteger.valueOf(original.start()))) {
      statements.add("ALTER SEQUENCE " + sequence + " RESTART WITH " + identity.next());
    }
    return statements;
  }

  @Override
  public boolean sharesSchemaNames(Named what) {
    return what != Named.Reference;
  }

  @Override
  public Map<String, String> namesIn(String schema) {
    return session.pairs(
        """
            SELECT c.relname, coalesce(t.relname, '') FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_depend d ON c.relkind = 'S' AND d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype IN ('a', 'i')
            LEFT JOIN pg_class t ON t.oid = coalesce(i.indrelid, d.refobjid)
            WHERE n.nspname = ?::text""",
        schema);
  }

  @Override
  public boolean allowsName(String name) {
    return name.getBytes(UTF_8).length <= MAX_NAME_BYTES;
  }
}
