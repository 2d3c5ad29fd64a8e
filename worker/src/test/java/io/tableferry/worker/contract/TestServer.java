package io.tableferry.worker.contract;

import com.google.common.collect.Lists;
import io.tableferry.testkit.Database;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A database that the contract suite runs against, and the little SQL that differs between engines.
 * Each test works in schemas of its own, so any server can be given by URL.
 */
public interface TestServer {

  Database database();

  /**
   * The server that TABLEFERRY_TEST_[NAME]_URL, _USERNAME and _PASSWORD point at, if they are set.
   */
  static Optional<Database> fromEnvironment(String name, String type) {
    String prefix = "TABLEFERRY_TEST_" + name;
    return Optional.ofNullable(System.getenv(prefix + "_URL"))
        .map(
            url ->
                new Database(
                    type,
                    url,
                    System.getenv(prefix + "_USERNAME"),
                    System.getenv(prefix + "_PASSWORD")));
  }

  default String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  /** The type for Unicode text of up to {@code length} characters. */
  default String textType(int length) {
    return "varchar(" + length + ")";
  }

  default String timestampType() {
    return "timestamp";
  }

  /** The declared type of a column that Tableferry does not copy. */
  String unsupportedType();

  default String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  default void createSchema(String schema) {
    database().execute("CREATE SCHEMA " + quote(schema));
  }

  /** The table's name must already be quoted. */
  default void createTable(String table, String columns) {
    database().execute("CREATE TABLE " + table + " (" + columns + ")");
  }

  /** A view of one column of a table. The names are quoted already. */
  default void createView(String view, String column, String table) {
    database().execute("CREATE VIEW " + view + " AS SELECT " + column + " FROM " + table);
  }

  /** Each row is SQL, without its parentheses. */
  default void insert(String table, List<String> rows) {
    database()
        .execute(
            Lists.partition(rows, 500).stream()
                .map(some -> "INSERT INTO " + table + " VALUES (" + String.join("), (", some) + ")")
                .toArray(String[]::new));
  }

  /** The names of a schema's tables, from the catalog. */
  List<String> tables(String schema);

  /** Empty unless the target loads through Blob storage. */
  default Optional<Staging> staging() {
    return Optional.empty();
  }

  /** An AzureBlob connection's URL and Secret. */
  record Staging(String url, Map<String, String> secret) {}
}
