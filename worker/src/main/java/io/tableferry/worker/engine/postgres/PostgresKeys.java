package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.LockWaits.Mode;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.KeyDdl;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** How PostgreSQL makes keys, indexes and counters. */
final class PostgresKeys extends KeyDdl {
  private static final int MAX_NAME_BYTES = 63;
  private static final int MAX_INDEX_COLUMNS = 32;

  /** This comment tells a foreign key that we have yet to validate from a user's NOT VALID one. */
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
    // An entry of an index holds about 2,700 bytes, and other engines include columns of any width.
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
            && session.number("SELECT current_setting('server_version_num')::int") >= 150_000;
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
        row -> List.of((String[]) row.getArray(1).getArray()),
        table.schema(),
        table.name());
  }

  @Override
  public boolean mayReference(TableName table, List<String> columns) {
    return columns.stream()
        .allMatch(
            column ->
                session.number(
                        "SELECT has_column_privilege(("
                            + PostgresCatalog.RELATION
                            + "), ?::text, 'REFERENCES')::int",
                        table.schema(),
                        table.name(),
                        column)
                    == 1);
  }

  @Override
  public boolean canJoin(Column child, Column parent) {
    ColumnType.Family family = child.type().family();
    if (!child.type().ownName().equals(parent.type().ownName())) {
      return false;
    }
    return family == parent.type().family()
        || (family == ColumnType.Family.INTEGER
            && parent.type().family() == ColumnType.Family.DECIMAL);
  }

  @Override
  public boolean canDefer() {
    return true;
  }

  /** Adding a key keeps writers out, and validating one does not, so these are two transactions. */
  @Override
  public void addForeignKey(TableName table, ForeignKey key, Consumer<Runnable> inTransaction) {
    String alter = "ALTER TABLE " + dialect.quote(table);
    String name = dialect.quote(key.name());
    String comment = "COMMENT ON CONSTRAINT " + name + " ON " + dialect.quote(table) + " IS ";
    if (!hasForeignKey(table, key.name())) {
      withLocks(
          onBothTables(table, key, Mode.SHARE_ROW_EXCLUSIVE),
          this::commit,
          () -> {
            if (!hasForeignKey(table, key.name())) {
              session.execute(
                  createForeignKey(table, key) + " NOT VALID; " + comment + string(UNVALIDATED));
            }
          });
    }
    try {
      withLocks(
          Map.of(table, Mode.SHARE_UPDATE_EXCLUSIVE),
          inTransaction,
          () -> {
            if (awaitsValidation(table, key)) {
              checkRows(alter + " VALIDATE CONSTRAINT " + name + "; " + comment + "NULL", key);
            }
          });
    } catch (MigrationException e) {
      if (e.reason() == Reason.ValueDoesNotFit) {
        withLocks(
            onBothTables(table, key, Mode.ACCESS_EXCLUSIVE),
            this::commit,
            () -> {
              if (awaitsValidation(table, key)) {
                session.execute(alter + " DROP CONSTRAINT " + name);
              }
            });
      }
      throw e;
    }
  }

  private void commit(Runnable work) {
    session.inTransaction(
        () -> {
          work.run();
          return true;
        });
  }

  private boolean awaitsValidation(TableName table, ForeignKey key) {
    return session
        .strings(
            "SELECT obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conrelid = ("
                + PostgresCatalog.RELATION
                + ") AND conname = ?::text",
            table.schema(),
            table.name(),
            key.name())
        .contains(UNVALIDATED);
  }

  @Override
  protected boolean hasForeignKey(TableName table, String name) {
    return !session
        .strings(
            "SELECT 1 FROM pg_constraint WHERE conrelid = ("
                + PostgresCatalog.RELATION
                + ") AND contype = 'f' AND conname = ?::text",
            table.schema(),
            table.name(),
            name)
        .isEmpty();
  }

  @Override
  protected String unchecked() {
    return "as NOT VALID";
  }

  @Override
  public boolean canCount(Column column, int earlier) {
    return true;
  }

  @Override
  protected String counterClause(IdentityColumn counter) {
    return "";
  }

  @Override
  protected List<String> createCounter(TableName table, IdentityColumn counter, Column column) {
    String sequence = dialect.quote(new TableName(table.schema(), counter.name()));
    String name = dialect.quote(column.name());
    boolean up = counter.step() > 0;
    // Unless told otherwise, a sequence stays on its own side of zero.
    String bound =
        counter.next().signum() == Long.signum(counter.step())
            ? ""
            : (up ? " MINVALUE " : " MAXVALUE ") + counter.next();
    String options = "START WITH " + counter.next() + " INCREMENT BY " + counter.step() + bound;
    String alter = "ALTER TABLE " + dialect.quote(table) + " ALTER COLUMN " + name;
    List<String> statements = new ArrayList<>();
    if (column.type().family() == ColumnType.Family.INTEGER && !column.nullable()) {
      statements.add(
          "%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)"
              .formatted(alter, counter.always() ? "ALWAYS" : "BY DEFAULT", sequence, options));
    } else {
      statements.add(
          "CREATE SEQUENCE %s %s OWNED BY %s.%s"
              .formatted(sequence, options, dialect.quote(table), name));
      statements.add(alter + " SET DEFAULT nextval(" + string(sequence) + ")");
    }
    return statements;
  }

  private static String string(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  @Override
  public boolean sharesSchemaNames(Named what) {
    return what != Named.Reference;
  }

  @Override
  public Map<String, String> namesIn(String schema) {
    return session
        .query(
            """
            SELECT c.relname, coalesce(t.relname, '') FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_depend d ON c.relkind = 'S' AND d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype IN ('a', 'i')
            LEFT JOIN pg_class t ON t.oid = coalesce(i.indrelid, d.refobjid)
            WHERE n.nspname = ?::text""",
            row -> Map.entry(row.getString(1), row.getString(2)),
            schema)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (one, other) -> one));
  }

  @Override
  public boolean allowsName(String name) {
    return name.getBytes(UTF_8).length <= MAX_NAME_BYTES;
  }
}
