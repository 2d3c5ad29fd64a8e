package io.tableferry.testkit;

import com.google.common.reflect.Reflection;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a query that H2 would answer by scanning a whole change table of {@link AsnStandIn}.
 * Change tables are large in production but small in tests, so no test would otherwise notice the
 * scan.
 */
final class Db2RangeSeeks {
  private static final Set<String> TAKE_SQL = Set.of("prepareStatement", "execute", "executeQuery");

  /**
   * H2's plan has a comment after each table, with the index and the conditions that it seeks by.
   */
  private static final Pattern ACCESS =
      Pattern.compile("\"ASNCDC\"\\.\"CDC_[^/]*/\\*(.*?)\\*/", Pattern.DOTALL);

  private static final Pattern BOUNDED = Pattern.compile("IBMSNAP_COMMITSEQ (>|>=|=) |: FALSE");

  private Db2RangeSeeks() {}

  static Connection addTo(Connection h2) {
    return watch(Connection.class, h2, h2);
  }

  private static <T> T watch(Class<T> type, T target, Connection h2) {
    return Reflection.newProxy(
        type,
        (proxy, method, arguments) -> {
          if (TAKE_SQL.contains(method.getName()) && arguments[0] instanceof String sql) {
            requireSeeks(h2, sql);
          }
          Object result = call(target, method, arguments);
          return method.getName().equals("createStatement") && result instanceof Statement made
              ? watch(Statement.class, made, h2)
              : result;
        });
  }

  private static void requireSeeks(Connection h2, String sql) throws SQLException {
    if (!sql.startsWith("SELECT") || !sql.contains("CDC_")) {
      return; // EXPLAIN would double the work of all other statements
    }
    try (PreparedStatement explain = h2.prepareStatement("EXPLAIN " + sql);
        ResultSet plan = explain.executeQuery()) {
      plan.next();
      for (Matcher access = ACCESS.matcher(plan.getString(1)); access.find(); ) {
        if (!BOUNDED.matcher(access.group(1)).find()) {
          throw new SQLException(
              "The Db2 stand-in refuses a query with no lower bound on IBMSNAP_COMMITSEQ", "42000");
        }
      }
    }
  }

  static @Nullable Object call(Object target, Method method, Object @Nullable [] arguments)
      throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
