package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The defaults and checks of one table. The catalog has their text as it was written. */
record ColumnRules(Tokens tokens, Session session, String schema, int id) {

  /** Records a column's default in the catalog, and returns PostgreSQL's SQL for it. */
  String readDefault(@Nullable String given, int column, SqlType type) {
    int start = tokens.position();
    String sql = assigned(new Expressions(tokens, session, new Scope()).value(), type);
    String name = given == null ? "DF__" + UUID.randomUUID() : given;
    int own = session.catalog().add(new ObjectName(schema, name), "D", id);
    session
        .backend()
        .execute(
            "INSERT INTO sys.default_constraints VALUES (%d, %d, %s, %s, %d)"
                .formatted(
                    id,
                    column,
                    Catalog.literal("(" + tokens.textSince(start).strip() + ")"),
                    Catalog.literal(name),
                    own));
    return sql;
  }

  /** A datetime2 is stored as ticks of 100 ns, and is rounded to the column's precision. */
  private static String assigned(Expr value, SqlType type) {
    if (value.type().kind() != Kind.DATETIME2 || type.kind() != Kind.DATETIME2) {
      return value.assignTo(type).sql();
    }
    return "round((%s)::numeric, %d)::int8".formatted(value.sql(), type.scale() - 7);
  }

  /** Parses and runs what follows ADD DEFAULT. */
  void addDefault(@Nullable String name, Table table) {
    int start = tokens.position();
    new Expressions(tokens, session, new Scope()).value();
    tokens.expect("FOR");
    Column column = table.column(tokens.name());
    if (column.is(Trait.DEFAULT) || column.is(Trait.IDENTITY)) {
      throw new SqlError(1781, "Column already has a DEFAULT bound to it.");
    }
    int end = tokens.position();
    int number = Integer.parseInt(column.stored().substring(1));
    tokens.moveTo(start);
    session
        .backend()
        .execute(
            "ALTER TABLE t%1$d ALTER c%2$d SET DEFAULT %3$s; UPDATE sys.columns SET default_object_id = 1 WHERE object_id = %1$d AND column_id = %2$d"
                .formatted(id, number, readDefault(name, number, column.type())));
    tokens.moveTo(end);
  }

  /** Parses and runs what follows CHECK. PostgreSQL's constraint is named check:NAME. */
  void addCheck(String name, Table table, boolean checksRows) {
    int start = tokens.position();
    String condition =
        tokens.inParentheses(new Expressions(tokens, session, Scope.within(table))::condition);
    int own = session.catalog().add(new ObjectName(schema, name), "C", id);
    session
        .backend()
        .execute(
            "ALTER TABLE t%d ADD CONSTRAINT %s CHECK (%s)%s; INSERT INTO sys.check_constraints VALUES (%d, %s, %d, %s, %d)"
                .formatted(
                    id,
                    stored(name),
                    condition,
                    checksRows ? "" : " NOT VALID",
                    own,
                    Catalog.literal(name),
                    id,
                    Catalog.literal(tokens.textSince(start).strip()),
                    checksRows ? 0 : 1));
  }

  /** False if the table has no such check. A disabled check cannot be enabled again here. */
  static boolean disableCheck(Backend backend, int table, String name) {
    return endCheck(
        backend,
        table,
        name,
        "UPDATE sys.check_constraints SET is_disabled = 1, is_not_trusted = 1 WHERE parent_object_id = %d AND name = %s RETURNING 1");
  }

  /** Drops a check or a default. False if the table has neither under this name. */
  static boolean drop(Backend backend, int table, String name) {
    String column =
        backend
            .first(
                "SELECT parent_column_id FROM sys.default_constraints WHERE parent_object_id = %d AND name = %s"
                    .formatted(table, Catalog.literal(name)))
            .orElse(null);
    if (column != null) {
      backend.execute(
          "ALTER TABLE t%1$d ALTER c%2$s DROP DEFAULT; UPDATE sys.columns SET default_object_id = 0 WHERE object_id = %1$d AND column_id = %2$s"
              .formatted(table, column));
    }
    return endCheck(
        backend,
        table,
        name,
        "DELETE FROM sys.objects WHERE parent_object_id = %d AND name = %s AND type IN ('C', 'D') RETURNING 1");
  }

  private static boolean endCheck(Backend backend, int table, String name, String catalogChange) {
    boolean found =
        backend.first(catalogChange.formatted(table, Catalog.literal(name))).isPresent();
    if (found) {
      backend.execute("ALTER TABLE t" + table + " DROP CONSTRAINT IF EXISTS " + stored(name));
    }
    return found;
  }

  private static String stored(String name) {
    return "\"check:" + name.replace("\"", "\"\"") + "\"";
  }
}
