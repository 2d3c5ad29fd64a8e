package io.tableferry.worker.support.tsql;

import io.tableferry.worker.support.jdbc.Batching.Query;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Sends many queries in one request. Each goes through sp_executesql, so that the server finds its
 * plan in the cache. Written out one after another, each would be compiled anew.
 */
final class TSqlBatch {
  /** Only limits memory, since the server reads a whole request before it answers. */
  static final int MAX_CHARACTERS = 500_000;

  private static final int LONGEST_NVARCHAR = 4000;

  private TSqlBatch() {}

  static Statement send(Connection connection, List<Query> queries) throws SQLException {
    StringJoiner script = new StringJoiner("; ");
    List<Object> arguments = new ArrayList<>();
    for (Query query : queries) {
      int before = arguments.size();
      arguments.add(query.numbered("@Q"));
      if (!query.parameters().isEmpty()) {
        arguments.add(declarations(query.parameters()));
        arguments.addAll(query.parameters());
      }
      script.add("EXEC sp_executesql ?" + ", ?".repeat(arguments.size() - before - 1));
    }
    PreparedStatement statement = connection.prepareStatement(script.toString());
    try {
      for (int index = 0; index < arguments.size(); index++) {
        statement.setObject(index + 1, arguments.get(index));
      }
      statement.execute();
      return statement;
    } catch (SQLException e) {
      statement.close();
      throw e;
    }
  }

  private static String declarations(List<Object> parameters) {
    StringJoiner list = new StringJoiner(", ");
    for (int index = 0; index < parameters.size(); index++) {
      list.add("@Q" + (index + 1) + " " + type(parameters.get(index)));
    }
    return list.toString();
  }

  /** The type that the driver gives such a parameter. */
  private static String type(Object value) {
    if (value instanceof String text) {
      return text.length() > LONGEST_NVARCHAR ? "nvarchar(max)" : "nvarchar(4000)";
    }
    return value instanceof Boolean ? "bit" : value instanceof Long ? "bigint" : "int";
  }
}
