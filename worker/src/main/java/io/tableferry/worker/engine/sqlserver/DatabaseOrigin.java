package io.tableferry.worker.engine.sqlserver;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSetMetaData;
import java.util.HashMap;
import java.util.Map;

/**
 * Identifies a database, to tell whether source and target show the same tables.
 *
 * @param fields its row of sys.databases, plus the server's name and whether it can be written
 */
record DatabaseOrigin(Map<String, String> fields) {

  static DatabaseOrigin of(Session session) {
    return session.one(
        """
            SELECT d.*, CAST(SERVERPROPERTY('ServerName') AS nvarchar(128)) AS server_name,
              CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128)) AS updateability
            FROM sys.databases d WHERE name = DB_NAME()""",
        row -> {
          Map<String, String> fields = new HashMap<>();
          ResultSetMetaData columns = row.getMetaData();
          for (int column = 1; column <= columns.getColumnCount(); column++) {
            fields.put(
                columns.getColumnLabel(column), requireNonNullElse(row.getString(column), ""));
          }
          return new DatabaseOrigin(fields);
        });
  }

  String server() {
    return get("server_name");
  }

  String name() {
    return get("name");
  }

  /** Whether this is the other database, or its snapshot or replica. A restored backup is not. */
  boolean mirrors(DatabaseOrigin other) {
    boolean sameServer = shares("server_name", other);
    boolean sameDatabase = sameServer && shares("name", other);
    boolean snapshot =
        !get("source_database_id").isEmpty()
            && get("source_database_id").equals(other.get("database_id"));
    // A log shipping standby, or a secondary replica (read-only without is_read_only being set).
    boolean follows =
        get("is_in_standby").equals("1")
            || (get("updateability").equals("READ_ONLY") && !get("is_read_only").equals("1"));
    return (sameDatabase && (follows || shares("create_date", other)))
        || (sameServer && snapshot)
        || shares("group_database_id", other)
        || (follows && shares("service_broker_guid", other));
  }

  /** Whether both have the same value in a field. An empty field or all-zero GUID never matches. */
  private boolean shares(String field, DatabaseOrigin other) {
    return !get(field).matches("[0-]*") && get(field).equals(other.get(field));
  }

  private String get(String field) {
    return fields.getOrDefault(field, "");
  }
}
