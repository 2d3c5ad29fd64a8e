package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.support.jdbc.Batching.Query;
import io.tableferry.worker.support.jdbc.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * Sends many queries in one request. It uses PREPARE and EXECUTE, because the server takes longer
 * to plan a catalog query than to run it.
 */
final class PostgresBatch {
  /**
   * The driver reads no result until it has sent the whole request. If that did not fit in the
   * sockets' buffers, driver and server could wait for each other forever.
   */
  static final int MAX_CHARACTERS = 24_000;

  /** A request that fails leaves its prepared statements in the session, so no name is reused. */
  private static final AtomicLong NAMES = new AtomicLong();

  private PostgresBatch() {}

  static boolean isIdle(Connection connection) throws SQLException {
    return connection.unwrap(BaseConnection.class).getTransactionState() == TransactionState.IDLE;
  }

  static Statement send(Connection connection, List<Query> queries) throws SQLException {
    Statement statement = connection.createStatement();
    try {
      statement.setEscapeProcessing(false);
      statement.execute(script(queries));
      return statement;
    } catch (SQLException e) {
      try (statement) {
        if (!connection.isClosed() && !isIdle(connection)) {
          statement.execute("ROLLBACK");
        }
      }
      throw e;
    }
  }

  private static String script(List<Query> queries) {
    Map<String, String> names = new HashMap<>();
    // The line break ends a comment that a query may have at its end.
    StringJoiner script = new StringJoiner("\n;COMMIT AND CHAIN;", "BEGIN READ ONLY;", "\n;COMMIT");
    for (Query query : queries) {
      if (query.parameters().isEmpty()) {
        script.add(query.sql());
        continue;
      }
      String definition =
          query.parameters().stream().map(PostgresBatch::type).collect(joining(", ", "(", ") AS "))
              + query.numbered("$");
      String prepare = "";
      if (!names.containsKey(definition)) {
        names.put(definition, "tableferry_" + NAMES.incrementAndGet());
        prepare = "PREPARE " + names.get(definition) + definition + "\n;";
      }
      script.add(
          prepare + "EXECUTE " + names.get(definition) + literals(query.parameters(), "(", ")"));
    }
    return script + names.values().stream().map(name -> ";DEALLOCATE " + name).collect(joining());
  }

  /** The type that the driver gives such a parameter. */
  private static String type(Object value) {
    if (value instanceof Number) {
      return value instanceof Long ? "int8" : "int4";
    }
    return value instanceof Boolean ? "bool" : value instanceof List ? "varchar[]" : "varchar";
  }

  private static String literals(List<?> values, String start, String end) {
    return values.stream().map(PostgresBatch::literal).collect(joining(", ", start, end));
  }

  private static String literal(Object value) {
    return value instanceof List<?> texts
        ? literals(texts, "ARRAY[", "]::varchar[]")
        : "E" + Dialect.string(value.toString().replace("\\", "\\\\"));
  }
}
