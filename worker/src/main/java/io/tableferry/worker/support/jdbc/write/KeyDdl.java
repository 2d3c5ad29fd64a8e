package io.tableferry.worker.support.jdbc.write;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.LockWaits.Mode;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The statements that make keys, indexes and counters. A run and its preview both take them from
 * here.
 */
public abstract class KeyDdl implements KeyBuilder {
  protected final Session session;
  protected final Dialect dialect;

  protected KeyDdl(Session session) {
    this.session = session;
    this.dialect = session.dialect();
  }

  /** The columns are all of the table's. */
  protected abstract String createIndex(TableName table, Index index, List<Column> columns);

  /** What follows the type of a counted column in CREATE TABLE. */
  protected abstract String counterClause(IdentityColumn counter);

  /** What makes the counter of a table that has its rows. */
  protected abstract List<String> createCounter(
      TableName table, IdentityColumn counter, Column column);

  protected abstract boolean hasForeignKey(TableName table, String name);

  /** Why rows that met a key in the source may break it here. */
  protected abstract String whyKeysBreak();

  /** How a user adds a foreign key without checking the rows; completes "add it yourself …". */
  protected abstract String unchecked();

  /** A column as CREATE TABLE is to have it. */
  final Column defined(Column column, CreateSpec creation) {
    String clause =
        creation.counters().stream()
            .filter(counter -> counter.column().equals(column.name()))
            .map(this::counterClause)
            .collect(joining());
    return new Column(
        column.name(), column.type(), column.nullable(), column.declaration() + clause);
  }

  /** All that follows the rows, for a table of this name. */
  final List<String> statements(TableName table, CreateSpec creation, List<Column> columns) {
    List<String> statements = new ArrayList<>();
    creation.indexes().forEach(index -> statements.add(createIndex(table, index, columns)));
    creation
        .counters()
        .forEach(
            counter ->
                statements.addAll(
                    createCounter(table, counter, column(columns, counter.column()))));
    creation.foreignKeys().forEach(key -> statements.add(createForeignKey(table, key)));
    return statements;
  }

  /** Runs those of the {@link #statements} that concern the table alone. */
  final void build(TableName table, CreateSpec creation, List<Column> columns) {
    for (Index index : creation.indexes()) {
      String subject =
          "%s %s (%s)"
              .formatted(
                  index.unique() ? "key" : "index",
                  index.name(),
                  String.join(", ", index.columns()));
      execute(
          createIndex(table, index, columns),
          subject,
          () ->
              "the copied rows break it, so the table was not published. %s Mend the rows in the source, tell them apart with an expression, or create the table beforehand without this key; then retry."
                  .formatted(whyKeysBreak()));
    }
    for (IdentityColumn counter : creation.counters()) {
      createCounter(table, counter, column(columns, counter.column())).forEach(session::execute);
    }
  }

  @Override
  public void addForeignKey(TableName table, ForeignKey key, Consumer<Runnable> inTransaction) {
    withLocks(
        onBothTables(table, key, Mode.SHARE_ROW_EXCLUSIVE),
        inTransaction,
        () -> {
          if (!hasForeignKey(table, key.name())) {
            checkRows(createForeignKey(table, key), key);
          }
        });
  }

  protected static Map<TableName, Mode> onBothTables(TableName table, ForeignKey key, Mode mode) {
    return table.equals(key.parent())
        ? Map.of(table, mode)
        : Map.of(table, mode, key.parent(), mode);
  }

  /** The tables are published, so an application may be using them. */
  protected final void withLocks(
      Map<TableName, Mode> locks, Consumer<Runnable> inTransaction, Runnable work) {
    LockWaits waits = session.lockWaits();
    waits.attempt(
        locks,
        () ->
            inTransaction.accept(
                () -> {
                  waits.lock(locks);
                  work.run();
                }));
  }

  /** Runs a statement that checks a table's rows against a new foreign key. */
  protected final void checkRows(String ddl, ForeignKey key) {
    execute(
        ddl,
        "foreign key %s (%s)".formatted(key.name(), String.join(", ", key.columns())),
        () ->
            ("some rows have no parent in %s. Both tables are published, without this key. Its parents may have been rejected, or changed between the reads of the two tables."
                    + " Mend the rows in the target, or replace both by a migration of just these two, or add it yourself under this name %s; then retry.")
                .formatted(key.parent(), unchecked()));
  }

  /** The server's own words for a broken key may quote a row. */
  private void execute(String ddl, String subject, Supplier<String> ifBroken) {
    try {
      session.execute(ddl);
    } catch (MigrationException e) {
      throw (e.reason() == Reason.ValueDoesNotFit
              ? new MigrationException(e.reason(), ifBroken.get())
              : e)
          .about(subject);
    }
  }

  protected final String createForeignKey(TableName table, ForeignKey key) {
    return "ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY %s REFERENCES %s %s"
            .formatted(
                dialect.quote(table),
                dialect.quote(key.name()),
                list(key.columns()),
                dialect.quote(key.parent()),
                list(key.parentColumns()))
        + action("DELETE", key.onDelete())
        + action("UPDATE", key.onUpdate())
        + switch (key.timing()) {
          case Immediate -> "";
          case Deferrable -> " DEFERRABLE";
          case Deferred -> " DEFERRABLE INITIALLY DEFERRED";
        };
  }

  private static String action(String event, ForeignKey.Action action) {
    return switch (action) {
      case None -> "";
      case Cascade -> " ON " + event + " CASCADE";
      case SetNull -> " ON " + event + " SET NULL";
      case SetDefault -> " ON " + event + " SET DEFAULT";
    };
  }

  protected final String list(List<String> columns) {
    return columns.stream().map(dialect::quote).collect(joining(", ", "(", ")"));
  }

  protected final String order(Index index) {
    return index.parts().stream()
        .map(part -> dialect.quote(part.column()) + (part.descending() ? " DESC" : ""))
        .collect(joining(", ", "(", ")"));
  }

  protected final String included(Index index) {
    return index.included().isEmpty() ? "" : " INCLUDE " + list(index.included());
  }

  protected static List<String> nullable(Index index, List<Column> columns) {
    return index.columns().stream().filter(name -> column(columns, name).nullable()).toList();
  }

  private static Column column(List<Column> columns, String name) {
    return columns.stream().filter(column -> column.name().equals(name)).findFirst().orElseThrow();
  }
}
