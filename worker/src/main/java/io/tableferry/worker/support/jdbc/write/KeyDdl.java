package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.Compression;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.LockWaits.Mode;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Builds the DDL for keys, indexes and identities. A run and a dry run both use it. */
public abstract class KeyDdl implements KeyBuilder {
  protected final Session session;
  protected final Dialect dialect;

  protected KeyDdl(Session session) {
    this.session = session;
    this.dialect = session.dialect();
  }

  /** {@code columns} are all columns of the table, not only those of the index. */
  protected abstract String createIndex(TableName table, Index index, List<Column> columns);

  /** The clause that follows an identity column's type in CREATE TABLE. */
  protected abstract String identityClause(IdentityColumn counter);

  /** The statements that set up an identity after the table has been loaded. */
  protected abstract List<String> createIdentity(
      TableName table, IdentityColumn counter, Column column);

  /** The kinds of parts that the engine creates. */
  protected abstract Map<String, PartDdl> parts();

  protected abstract boolean hasForeignKey(TableName table, String name);

  /** For an error message: why rows that are unique in the source can collide in the target. */
  protected abstract String whyKeysBreak();

  /** The SQL option that adds a foreign key without checking existing rows. */
  protected abstract String noCheckOption();

  /** Whether no other foreign key can be added to a parent table while a new one is validated. */
  protected boolean validationLocksParent() {
    return true;
  }

  /** The clause that ends the DDL of a compressed table or index. */
  protected String compressionClause(Compression.Level level) {
    return "";
  }

  /** The clause that says where an index of a partitioned table is stored. */
  protected String placement(Index index, CreateSpec creation) {
    return "";
  }

  /** What follows the columns in CREATE TABLE. */
  final String tableOptions(CreateSpec creation) {
    return creation.tableCompression().map(this::compressionClause).orElse("");
  }

  final String createIndex(
      TableName table, Index index, CreateSpec creation, List<Column> columns) {
    SpecialIndex whole = SpecialIndex.withOptions(index, creation).orElse(null);
    if (whole != null && parts().get(SpecialIndex.OPTIONS) instanceof SpecialIndexDdl special) {
      return special.create(table, whole);
    }
    return createIndex(table, index, columns)
        + creation.compressionOf(index).map(this::compressionClause).orElse("")
        + placement(index, creation);
  }

  /** Adds the identity clause, if any, to a column's declaration. */
  final Column defined(Column column, CreateSpec creation) {
    String clause =
        creation.counters().stream()
            .filter(counter -> counter.column().equals(column.name()))
            .map(this::identityClause)
            .collect(joining());
    return new Column(
        column.name(), column.type(), column.nullable(), column.declaration() + clause);
  }

  /** All DDL that runs after the rows are loaded: indexes, identities, parts and foreign keys. */
  final List<String> statements(
      TableName table, CreateSpec creation, List<Column> columns, TableParts parts) {
    List<String> statements = new ArrayList<>();
    creation
        .indexes()
        .forEach(index -> statements.add(createIndex(table, index, creation, columns)));
    for (IdentityColumn counter : creation.counters()) {
      statements.addAll(createIdentity(table, counter, column(columns, counter.column())));
    }
    statements.addAll(parts.afterLoad(table));
    creation.foreignKeys().forEach(key -> statements.add(createForeignKey(table, key)));
    for (TablePart part : creation.partsOf(Comments.FOREIGN_KEYS)) {
      if (parts.ddl(part) instanceof CommentDdl comments) {
        statements.add(comments.comment(table, part));
      }
    }
    return statements;
  }

  final void buildIndex(TableName table, Index index, CreateSpec creation, List<Column> columns) {
    String subject = (index.unique() ? "key " : "index ") + named(index.name(), index.columns());
    execute(
        createIndex(table, index, creation, columns),
        subject,
        "the copied rows break it, so the table was not published. %s Fix the rows in the source, make them differ with an expression, or create the table beforehand without this key; then retry. If the work table holds the name of another key that you need, run tableferry clean first."
            .formatted(whyKeysBreak()));
  }

  final void buildIdentities(TableName table, CreateSpec creation, List<Column> columns) {
    for (IdentityColumn counter : creation.counters()) {
      createIdentity(table, counter, column(columns, counter.column())).forEach(session::execute);
    }
  }

  @Override
  public void addForeignKey(TableName table, ForeignKey key, Consumer<Runnable> inTransaction) {
    session
        .lockWaits()
        .withLocks(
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

  /** Runs a statement that checks a table's rows against a new foreign key. */
  protected final void checkRows(String ddl, ForeignKey key) {
    execute(
        ddl,
        "foreign key " + named(key.name(), key.columns()),
        "some rows have no parent in %s. Both tables are published, without this key. Its parents may have been rejected, or changed between the reads of the two tables. Fix the rows in the target, or replace both by a migration of just these two, or add it yourself under this name %s; then retry."
            .formatted(key.parent(), noCheckOption()));
  }

  /** Replaces the server's message for a violated key, because that may quote row values. */
  private void execute(String ddl, String subject, String ifBroken) {
    try {
      session.execute(ddl);
    } catch (MigrationException e) {
      boolean broken = e.reason() == Reason.ValueDoesNotFit;
      throw (broken ? new MigrationException(e.reason(), ifBroken) : e).about(subject);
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
        + requireNonNullElse(key.restricts(), List.<ForeignKey.Event>of()).stream()
            .map(event -> " ON " + event + " RESTRICT")
            .collect(joining())
        + switch (key.timing()) {
          case Immediate -> "";
          case Deferrable -> " DEFERRABLE";
          case Deferred -> " DEFERRABLE INITIALLY DEFERRED";
        };
  }

  private static String named(String name, List<String> columns) {
    return name + " (" + String.join(", ", columns) + ")";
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
