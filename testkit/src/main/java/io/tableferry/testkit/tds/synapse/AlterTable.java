package io.tableferry.testkit.tds.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.testkit.tds.tsql.Backend;
import io.tableferry.testkit.tds.tsql.Handler;
import io.tableferry.testkit.tds.tsql.ObjectName;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Statements;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.values.SqlError;
import java.io.IOException;
import java.util.Map;

/**
 * ALTER TABLE in Synapse: SWITCH of whole tables, keys that are not enforced, and column changes.
 */
final class AlterTable {
  /**
   * Queries whose results must be equal for both tables of a SWITCH, by the error number for a
   * difference.
   */
  private static final Map<Integer, String> DEFINITION =
      Map.of(
          4944,
              "name, column_id, user_type_id, max_length, precision, scale, collation_name, is_nullable FROM sys.columns",
          4913, "index_id, type FROM sys.indexes",
          4947,
              "index_id, column_id, key_ordinal, is_descending_key, column_store_order_ordinal FROM sys.index_columns",
          104381, "distribution_policy_desc FROM sys.pdw_table_distribution_properties",
          104382, "column_id, distribution_ordinal FROM sys.pdw_column_distribution_properties");

  private AlterTable() {}

  static long run(Tokens tokens, Session session) throws IOException {
    int start = tokens.position();
    ObjectName name = tokens.objectName();
    if (tokens.accept("SWITCH TO")) {
      ObjectName target = tokens.objectName();
      boolean truncate = tokens.accept("WITH ( TRUNCATE_TARGET = ON )");
      switchRows(session, name, target, truncate);
    } else if (tokens.accept("ADD CONSTRAINT")) {
      ObjectName key = new ObjectName(name.schema(), tokens.name());
      String kind = tokens.acceptAny("PRIMARY KEY NONCLUSTERED", "UNIQUE");
      tokens.skip();
      if (kind == null || !tokens.accept("NOT ENFORCED")) {
        throw Synapse.unsupported("enforced keys, foreign keys or checks");
      }
      session
          .catalog()
          .add(key, kind.equals("UNIQUE") ? "UQ" : "PK", session.catalog().table(name).id());
    } else {
      if (tokens.accept("ALTER COLUMN") || tokens.accept("DROP COLUMN")) {
        requireFree(session, session.catalog().table(name), tokens.name());
      }
      tokens.moveTo(start);
      return requireNonNull(Statements.COMMON.get("ALTER TABLE")).run(tokens, session);
    }
    return Handler.NO_COUNT;
  }

  private static void requireFree(Session session, Table table, String column) {
    String which =
        " WHERE object_id = %d AND column_id = %s"
            .formatted(table.id(), table.column(column).stored().substring(1));
    if (session
        .backend()
        .first(
            "SELECT 1 FROM sys.stats_columns"
                + which
                + " UNION ALL SELECT 1 FROM sys.pdw_column_distribution_properties"
                + which
                + " AND distribution_ordinal > 0")
        .isPresent()) {
      throw new SqlError(5074, "Statistics or the distribution depend on column '" + column + "'.");
    }
  }

  private static void switchRows(
      Session session, ObjectName fromName, ObjectName toName, boolean truncate) {
    Backend backend = session.backend();
    backend.execute(
        "LOCK TABLE "
            + session.catalog().table(fromName).stored()
            + ", "
            + session.catalog().table(toName).stored());
    // Looked up again, since a name may have changed during the wait for the locks.
    Table from = session.catalog().writableTable(fromName);
    Table to = session.catalog().writableTable(toName);
    DEFINITION.forEach(
        (error, rows) -> {
          String query =
              "SELECT array_agg(d ORDER BY d) FROM (SELECT " + rows + " WHERE object_id = %d) d";
          if (!backend
              .first(query.formatted(from.id()))
              .equals(backend.first(query.formatted(to.id())))) {
            throw failed(
                error, "The definitions of '" + fromName + "' and '" + toName + "' differ.");
          }
        });
    String both = " IN (" + from.id() + ", " + to.id() + ")";
    if (backend
        .first("SELECT 1 FROM sys.partitions WHERE partition_number > 1 AND object_id" + both)
        .isPresent()) {
      throw failed(4911, "A partition number must be given for a partitioned table.");
    } else if (backend
        .first(
            "SELECT 1 FROM sys.sql_expression_dependencies JOIN sys.indexes ON object_id = referencing_id WHERE referenced_id"
                + both)
        .isPresent()) {
      throw failed(106104, "A table is referenced by a materialized view.");
    } else if (!truncate
        && backend.first("SELECT 1 FROM " + to.stored() + " LIMIT 1").isPresent()) {
      throw failed(4905, "The target table '" + toName + "' must be empty.");
    }
    backend.execute(
        "TRUNCATE %2$s; INSERT INTO %2$s SELECT * FROM %1$s; TRUNCATE %1$s"
            .formatted(from.stored(), to.stored()));
  }

  private static SqlError failed(int number, String why) {
    return new SqlError(number, "ALTER TABLE SWITCH statement failed. " + why);
  }
}
