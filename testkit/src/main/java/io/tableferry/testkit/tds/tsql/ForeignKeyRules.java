package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.List;

/** Refuses the foreign keys that SQL Server refuses but PostgreSQL would accept. */
final class ForeignKeyRules {
  private ForeignKeyRules() {}

  static void requireAlike(List<Column> own, List<Column> referenced, boolean setsNull) {
    for (int place = 0; place < own.size(); place++) {
      SqlType type = own.get(place).type();
      SqlType other = referenced.get(place).type();
      String column = "Column '" + own.get(place).name() + "' ";
      if (type.kind() != other.kind()) {
        throw new SqlError(
            1778, column + "is not the same data type as the column that it references.");
      } else if (type.size() != other.size() || type.scale() != other.scale()) {
        throw new SqlError(
            1753, column + "is not the same length or scale as the column that it references.");
      } else if (!type.collation().equals(other.collation())) {
        throw new SqlError(
            1757, column + "is not of the same collation as the column that it references.");
      } else if (setsNull && own.get(place).is(Trait.NOT_NULL)) {
        throw new SqlError(
            1761, column + "is not nullable, so the key cannot have the SET NULL action.");
      }
    }
  }

  /** Refuses cycles and multiple cascade paths. The new key must already be in the catalog. */
  static void requireSinglePaths(Backend backend) {
    for (String event : List.of("delete", "update")) {
      String query =
          """
          WITH RECURSIVE edges AS (SELECT referenced_object_id AS a, parent_object_id AS b FROM sys.foreign_keys WHERE %s_referential_action > 0),
          paths AS (SELECT a, b FROM edges UNION ALL SELECT p.a, e.b FROM paths p JOIN edges e ON e.a = p.b) CYCLE a, b SET looped USING trail
          SELECT 1 FROM paths GROUP BY a, b HAVING a = b OR count(*) > 1""";
      if (backend.first(query.formatted(event)).isPresent()) {
        throw new SqlError(
            1785,
            "Introducing the FOREIGN KEY constraint may cause cycles or multiple cascade paths.");
      }
    }
  }

  /** Runs ALTER TABLE … DROP CONSTRAINT. The caller has already read those words. */
  static long drop(Tokens tokens, Backend backend, int table) {
    boolean ifExists = tokens.accept("IF EXISTS");
    String name = tokens.name();
    if (ColumnRules.drop(backend, table, name)) {
      return Handler.NO_COUNT;
    }
    String own =
        "DELETE FROM sys.objects WHERE parent_object_id = %d AND name = %s AND type = "
            .formatted(table, Catalog.literal(name));
    if (backend.first(own + "'UQ' RETURNING object_id").isPresent()) {
      Indexes.remove(backend, table, name);
      return Handler.NO_COUNT;
    }
    String id = backend.first(own + "'F' RETURNING object_id").orElse(null);
    if (id == null && ifExists) {
      return Handler.NO_COUNT;
    } else if (id == null) {
      throw SqlError.unknown("how to drop anything but an existing foreign or unique key");
    }
    backend.execute("ALTER TABLE t" + table + " DROP CONSTRAINT IF EXISTS f" + id);
    return Handler.NO_COUNT;
  }
}
