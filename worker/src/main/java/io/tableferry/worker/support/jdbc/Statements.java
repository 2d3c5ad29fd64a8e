package io.tableferry.worker.support.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** Hands SQL and its parameters to the driver. */
final class Statements {
  private Statements() {}

  /** SQL without parameters is sent unchanged, because a user's SQL may use ? or { as operators. */
  static <R> R run(
      Connection open,
      String sql,
      @Nullable Object[] parameters,
      Session.Call<Statement, R> outcome)
      throws SQLException {
    if (parameters.length == 0) {
      try (Statement statement = open.createStatement()) {
        statement.setEscapeProcessing(false);
        statement.execute(sql);
        return outcome.apply(statement);
      }
    }
    try (PreparedStatement statement = open.prepareStatement(sql)) {
      for (int index = 0; index < parameters.length; index++) {
        if (parameters[index] == null) {
          statement.setString(index + 1, null);
        } else {
          statement.setObject(index + 1, parameters[index]);
        }
      }
      statement.execute();
      return outcome.apply(statement);
    }
  }
}
