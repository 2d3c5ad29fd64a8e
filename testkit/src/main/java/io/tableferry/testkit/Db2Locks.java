package io.tableferry.testkit;

import com.google.common.reflect.Reflection;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds to H2 the two Db2 statements that ask for a table's shared lock without waiting. */
final class Db2Locks {
  private static final String NOT_WAIT = "SET CURRENT LOCK TIMEOUT NOT WAIT";
  private static final Pattern LOCK = Pattern.compile("LOCK TABLE (.+) IN SHARE MODE");

  /** H2 lists a lock on each table that an open transaction has written. */
  private static final String WRITERS =
      "SELECT 1 FROM INFORMATION_SCHEMA.LOCKS WHERE SESSION_ID <> SESSION_ID() AND QUOTE_IDENT(TABLE_SCHEMA) || '.' || QUOTE_IDENT(TABLE_NAME) = ?";

  private final Connection h2;
  private boolean waits = true;

  private Db2Locks(Connection h2) {
    this.h2 = h2;
  }

  static Connection addTo(Connection h2) {
    Db2Locks locks = new Db2Locks(h2);
    return Reflection.newProxy(
        Connection.class,
        (proxy, method, arguments) -> {
          Object result = Db2RangeSeeks.call(h2, method, arguments);
          return method.getName().equals("createStatement") && result instanceof Statement made
              ? locks.watch(made)
              : result;
        });
  }

  private Statement watch(Statement statement) {
    return Reflection.newProxy(
        Statement.class,
        (proxy, method, arguments) ->
            method.getName().equals("execute") && handles((String) arguments[0])
                ? statement.execute("SET @HANDLED = 1")
                : Db2RangeSeeks.call(statement, method, arguments));
  }

  private boolean handles(String sql) throws SQLException {
    if (sql.equals(NOT_WAIT)) {
      waits = false;
      return true;
    }
    Matcher lock = LOCK.matcher(sql);
    if (waits || !lock.matches()) {
      return false;
    }
    try (PreparedStatement writers = h2.prepareStatement(WRITERS)) {
      writers.setString(1, lock.group(1));
      try (ResultSet found = writers.executeQuery()) {
        if (found.next()) {
          throw new SQLException(
              "DB2 SQL Error: SQLCODE=-911, SQLSTATE=40001, SQLERRMC=68", "40001", -911);
        }
      }
    }
    return true;
  }
}
