package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.List;

/**
 * Partition functions and schemes, for numbers and dates. They are only recorded in the catalog,
 * and a partitioned table is stored and read like any other.
 */
public final class Partitioning {
  private Partitioning() {}

  static long createFunction(Tokens tokens, Session session) {
    requireRight(session);
    String name = Catalog.literal(tokens.name());
    String type = tokens.inParentheses(() -> TypeNames.parse(tokens)).kind().sqlName();
    tokens.expect("AS RANGE");
    boolean right = "RIGHT".equals(tokens.acceptAny("LEFT", "RIGHT"));
    tokens.expect("FOR VALUES");
    List<String> values = tokens.listInParentheses(() -> tokens.next().text());
    Backend backend = session.backend();
    String id =
        backend
            .first(
                "INSERT INTO sys.partition_functions (name, boundary_value_on_right, fanout) VALUES (%s, %d, %d) RETURNING function_id"
                    .formatted(name, right ? 1 : 0, values.size() + 1))
            .orElseThrow();
    backend.execute(
        "INSERT INTO sys.partition_parameters (function_id, system_type_id) SELECT %s, system_type_id FROM sys.types WHERE name = %s"
            .formatted(id, Catalog.literal(type)));
    for (int at = 0; at < values.size(); at++) {
      backend.execute(
          "INSERT INTO sys.partition_range_values VALUES (%s, %d, %s)"
              .formatted(id, at + 1, Catalog.literal(values.get(at))));
    }
    return Handler.NO_COUNT;
  }

  static long createScheme(Tokens tokens, Session session) {
    requireRight(session);
    String name = tokens.name();
    tokens.expect("AS PARTITION");
    String function = tokens.name();
    tokens.expect("ALL TO");
    if (!tokens.inParentheses(tokens::name).equals("PRIMARY")
        || session
                .backend()
                .execute(
                    "INSERT INTO sys.partition_schemes (name, function_id) SELECT %s, function_id FROM sys.partition_functions WHERE name = %s"
                        .formatted(Catalog.literal(name), Catalog.literal(function)))
            == 0) {
      throw new SqlError(208, "Invalid object name.");
    }
    return Handler.NO_COUNT;
  }

  private static void requireRight(Session session) {
    if (!session.account().may("ALTER ANY DATASPACE")) {
      throw new SqlError(15247, "User does not have permission to perform this action.");
    }
  }

  /** Reads and records the ON clause of CREATE TABLE, if it is there. */
  public static void ofTable(Table table, Tokens tokens, Session session) {
    if (!tokens.accept("ON")) {
      return;
    }
    Backend backend = session.backend();
    String scheme =
        backend
            .first(
                "SELECT data_space_id FROM sys.partition_schemes WHERE name = "
                    + Catalog.literal(tokens.name()))
            .orElseThrow(() -> new SqlError(1921, "Invalid partition scheme specified."));
    if (backend.first("SELECT 1 FROM sys.indexes WHERE object_id = " + table.id()).isPresent()) {
      throw SqlError.unknown("keys inside CREATE TABLE of a partitioned table");
    }
    backend.execute(
        """
        INSERT INTO sys.indexes (object_id, index_id, type, is_unique, is_primary_key, data_space_id) VALUES (%1$d, 0, 0, 0, 0, %2$s);
        INSERT INTO sys.index_columns (object_id, index_id, column_id, key_ordinal, partition_ordinal) VALUES (%1$d, 0, %3$s, 0, 1)"""
            .formatted(
                table.id(),
                scheme,
                table.column(tokens.inParentheses(tokens::name)).stored().substring(1)));
  }

  /** Reads an index's ON clause. Without one, the index is aligned with its table. */
  static boolean readAligned(Tokens tokens) {
    if (!tokens.accept("ON")) {
      return true;
    } else if (!List.of("default", "PRIMARY").contains(tokens.name())) {
      throw SqlError.unknown("an index on this filegroup or scheme");
    }
    return false;
  }

  /** Records where a new index is. A clustered index takes the place of the heap. */
  static void place(Backend backend, Table table, int number, Indexes.Index index) {
    String own = " WHERE object_id = " + table.id() + " AND index_id ";
    String column =
        backend
            .first(
                "SELECT column_id FROM sys.index_columns" + own + "< 2 AND partition_ordinal = 1")
            .orElse(null);
    if (column == null) {
      return;
    }
    if (index.aligned()) {
      boolean inKey =
          backend.execute(
                  "UPDATE sys.index_columns SET partition_ordinal = 1%s= %d AND key_ordinal > 0 AND column_id = %s"
                      .formatted(own, number, column))
              > 0;
      if (!inKey && index.purpose() != Indexes.Purpose.PLAIN) {
        throw new SqlError(
            1908, "Partition columns for a unique index must be a subset of the index key.");
      } else if (!inKey) {
        backend.execute(
            "INSERT INTO sys.index_columns (object_id, index_id, column_id, key_ordinal, partition_ordinal) VALUES (%d, %d, %s, 0, 1)"
                .formatted(table.id(), number, column));
      }
      backend.execute(
          "UPDATE sys.indexes SET data_space_id = (SELECT max(data_space_id) FROM sys.indexes%1$s< 2)%1$s= %2$d"
              .formatted(own, number));
    }
    if (number == 1) {
      backend.execute(
          "DELETE FROM sys.indexes%1$s= 0; DELETE FROM sys.index_columns%1$s= 0".formatted(own));
    }
  }
}
