package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.List;
import java.util.Set;

/**
 * ALTER TABLE's DROP COLUMN and ALTER COLUMN. As on a real server, a view that uses the column does
 * not prevent the change.
 */
final class ColumnChanges {
  private ColumnChanges() {}

  static long drop(Tokens tokens, Session session, Table table) {
    Column column = table.column(tokens.name());
    if (table.columns().size() == 1) {
      throw new SqlError(
          4923,
          "ALTER TABLE DROP COLUMN failed because '"
              + column.name()
              + "' is the only data column.");
    }
    requireUnused(session, table, column, false);
    session
        .backend()
        .execute(
            "ALTER TABLE %s DROP %s; %s"
                .formatted(table.stored(), column.stored(), forget(table, column)));
    return Handler.NO_COUNT;
  }

  static long alter(Tokens tokens, Session session, Table table) {
    Column old = table.column(tokens.name());
    SqlType type = TypeNames.parse(tokens);
    if (tokens.accept("COLLATE")) {
      type = type.collate(Collation.named(tokens.name()));
    }
    boolean nullable = tokens.expect("NOT NULL", "NULL").equals("NULL");
    if (old.isGenerated() || old.is(Column.Trait.IDENTITY)) {
      throw SqlError.unknown("how to alter a generated column");
    }
    requireUnused(session, table, old, type.kind() == old.type().kind());
    // Some conversions have no SQL in PostgreSQL, so they work only on an empty table.
    Expr conversion = Expr.of(old.stored(), old.type()).assignTo(type);
    String converted =
        session.backend().first("SELECT 1 FROM " + table.stored() + " LIMIT 1").isEmpty()
            ? "NULL"
            : conversion.sql();
    session
        .backend()
        .execute(
            "ALTER TABLE %1$s ALTER %2$s TYPE %3$s%4$s USING %5$s, ALTER %2$s %6$s NOT NULL; %7$s"
                .formatted(
                    table.stored(),
                    old.stored(),
                    type.kind().stored,
                    type.family() == Kind.Family.TEXT
                        ? " COLLATE " + type.collation().stored()
                        : "",
                    converted,
                    nullable ? "DROP" : "SET",
                    forget(table, old)));
    session
        .catalog()
        .addColumns(
            table.id(),
            List.of(
                new Column(
                    old.name(),
                    type,
                    old.stored(),
                    nullable ? Set.of() : Set.of(Column.Trait.NOT_NULL))));
    return Handler.NO_COUNT;
  }

  /** Stricter than the real server, which lets an indexed varchar grow. */
  private static void requireUnused(
      Session session, Table table, Column column, boolean onlyLength) {
    String users =
        """
        SELECT 1 FROM sys.index_columns WHERE object_id = %1$d AND column_id = %2$s AND key_ordinal > 0
        UNION ALL SELECT 1 FROM sys.foreign_key_columns WHERE parent_object_id = %1$d AND parent_column_id = %2$s
        UNION ALL SELECT 1 FROM sys.default_constraints WHERE parent_object_id = %1$d AND parent_column_id = %2$s
        UNION ALL SELECT 1 FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
          WHERE conrelid = 't%1$d'::regclass AND contype = 'c' AND attname = 'c%2$s' AND NOT %3$s""";
    if (session
        .backend()
        .first(users.formatted(table.id(), column.stored().substring(1), onlyLength))
        .isPresent()) {
      throw new SqlError(5074, "An object is dependent on column '" + column.name() + "'.");
    }
  }

  private static String forget(Table table, Column column) {
    return "DELETE FROM sys.columns WHERE object_id = %d AND column_id = %s"
        .formatted(table.id(), column.stored().substring(1));
  }
}
