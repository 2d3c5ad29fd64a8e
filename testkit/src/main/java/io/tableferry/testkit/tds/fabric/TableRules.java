package io.tableferry.testkit.tds.fabric;

import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.tds.tsql.Catalog;
import io.tableferry.testkit.tds.tsql.Column;
import io.tableferry.testkit.tds.tsql.CreateAs;
import io.tableferry.testkit.tds.tsql.Handler;
import io.tableferry.testkit.tds.tsql.ObjectName;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Statements;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** CREATE TABLE and ALTER TABLE, with the restrictions of a Fabric Warehouse. */
final class TableRules {
  static final Collation EXACT = Collation.named("Latin1_General_100_BIN2_UTF8");
  private static final Collation IGNORING_CASE =
      Collation.named("Latin1_General_100_CI_AS_KS_WS_SC_UTF8");
  private static final Set<Kind> STORED =
      EnumSet.of(
          Kind.BIT,
          Kind.SMALLINT,
          Kind.INT,
          Kind.BIGINT,
          Kind.DECIMAL,
          Kind.NUMERIC,
          Kind.REAL,
          Kind.FLOAT,
          Kind.DATE,
          Kind.TIME,
          Kind.DATETIME2,
          Kind.CHAR,
          Kind.VARCHAR,
          Kind.VARBINARY,
          Kind.UNIQUEIDENTIFIER);

  private TableRules() {}

  static long create(Tokens tokens, Session session) {
    int start = tokens.position();
    ObjectName name = tokens.objectName();
    if (Stream.of(name.schema(), name.name())
        .anyMatch(part -> part.matches("(?s).*([/\\\\].*|\\.)"))) {
      throw Fabric.unsupported("a name that has / or \\, or ends in a dot");
    }
    tokens.moveTo(start);
    long rows = CreateAs.orPlain(tokens, session);
    Fabric.label(tokens, session);
    return rows;
  }

  static void created(Table table, Tokens options, Session session) {
    if (options.at("WITH")) {
      throw Fabric.unsupported("distributions and indexes");
    } else if (session
        .backend()
        .first("SELECT 1 FROM sys.objects WHERE type <> 'D' AND parent_object_id = " + table.id())
        .isPresent()) {
      throw Fabric.unsupported("constraints in CREATE TABLE");
    }
    check(table, table.columns(), session);
  }

  private static void check(Table table, List<Column> columns, Session session) {
    for (Column column : columns) {
      SqlType type = column.type();
      if (!STORED.contains(type.kind())) {
        throw Fabric.unsupported("the type " + type.kind().sqlName());
      } else if (type.family() == Kind.Family.TEMPORAL && type.scale() > 6) {
        throw Fabric.unsupported("more than 6 digits of a second");
      } else if (column.is(Column.Trait.DEFAULT) || column.is(Column.Trait.COMPUTED)) {
        throw Fabric.unsupported("defaults and computed columns");
      } else if (column.is(Column.Trait.IDENTITY) && type.kind() != Kind.BIGINT) {
        throw Fabric.unsupported("an IDENTITY that is no bigint");
      } else if (type.family() == Kind.Family.TEXT) {
        collate(table, column, session);
      }
    }
  }

  private static void collate(Table table, Column column, Session session) {
    Collation given = column.type().collation();
    if (given.equals(Collation.DEFAULT)) {
      session
          .backend()
          .execute(
              ("UPDATE sys.columns SET collation_name = '%1$s' WHERE object_id = %2$d AND 'c' || column_id = '%3$s';"
                      + " ALTER TABLE t%2$d ALTER %3$s TYPE %4$s COLLATE %5$s")
                  .formatted(
                      EXACT.name(),
                      table.id(),
                      column.stored(),
                      column.type().kind().stored,
                      EXACT.stored()));
    } else if (given.equals(IGNORING_CASE)) {
      throw SqlError.unknown("text that ignores case in a warehouse");
    } else if (!given.equals(EXACT)) {
      throw Fabric.unsupported("the collation " + given.name());
    }
  }

  static long alter(Tokens tokens, Session session) throws IOException {
    int start = tokens.position();
    ObjectName name = tokens.objectName();
    Table before = session.catalog().table(name);
    if (tokens.accept("ADD CONSTRAINT")) {
      return addKey(tokens, session, name, before);
    }
    if (!tokens.at("ADD") && !tokens.at("DROP COLUMN")) {
      throw Fabric.unsupported("this ALTER TABLE");
    }
    tokens.moveTo(start);
    requireNonNull(Statements.COMMON.get("ALTER TABLE")).run(tokens, session);
    Table after = session.catalog().table(name);
    List<Column> added =
        after.columns().stream().filter(column -> !before.columns().contains(column)).toList();
    if (added.stream().anyMatch(column -> column.is(Column.Trait.NOT_NULL))) {
      throw Fabric.unsupported("a new column that is NOT NULL");
    }
    check(after, added, session);
    return Handler.NO_COUNT;
  }

  /** Records a key in the catalog. The key is not enforced. */
  private static long addKey(Tokens tokens, Session session, ObjectName name, Table table) {
    String key = tokens.name();
    boolean primary = tokens.expect("PRIMARY KEY", "UNIQUE").equals("PRIMARY KEY");
    boolean nonclustered = tokens.accept("NONCLUSTERED");
    List<Column> columns = tokens.listInParentheses(() -> table.column(tokens.name()));
    if (!nonclustered || !tokens.accept("NOT ENFORCED")) {
      throw Fabric.unsupported("a key that is not NONCLUSTERED and NOT ENFORCED");
    }
    int id =
        session
            .catalog()
            .add(new ObjectName(name.schema(), key), primary ? "PK" : "UQ", table.id());
    session
        .backend()
        .execute(
            "INSERT INTO sys.indexes (object_id, index_id, name, type) VALUES (%d, %d, %s, 2)"
                .formatted(table.id(), id, Catalog.literal(key)));
    for (Column column : columns) {
      session
          .backend()
          .execute(
              "INSERT INTO sys.index_columns (object_id, index_id, column_id, key_ordinal) VALUES (%d, %d, %s, %d)"
                  .formatted(
                      table.id(), id, column.stored().substring(1), columns.indexOf(column) + 1));
    }
    return Handler.NO_COUNT;
  }
}
