package io.tableferry.worker.support.jdbc;

import com.google.common.reflect.Reflection;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The values that a mapper got from a row, so that it can map the row again after the result is
 * closed. Unlike a CachedRowSet, it keeps the driver's own conversions.
 */
final class RecordedRow {
  /** What each call returned. An array or the metadata is kept as its interface. */
  private final List<@Nullable Object> values = new ArrayList<>();

  private final Calls recorded = new Calls();

  /** A sequence of calls, as their number and a hash. */
  private static final class Calls {
    private int count;
    private int hash;

    void add(Method method, Object @Nullable [] arguments) {
      count++;
      hash = 31 * (31 * hash + method.getName().hashCode()) + Arrays.hashCode(arguments);
    }
  }

  RecordedRow(ResultSet row, Session.Call<ResultSet, ?> mapper) throws SQLException {
    try {
      mapper.apply(recording(ResultSet.class, row));
    } catch (RuntimeException e) {
      // The mapper fails in the same way when it gets these values again.
    }
  }

  private <T> T recording(Class<T> type, Object real) {
    return Reflection.newProxy(
        type,
        (proxy, method, arguments) -> {
          Object value;
          try {
            value = method.invoke(real, arguments);
          } catch (InvocationTargetException e) {
            throw e.getTargetException();
          }
          Class<?> nested =
              value instanceof Array
                  ? Array.class
                  : value instanceof ResultSetMetaData ? ResultSetMetaData.class : null;
          recorded.add(method, arguments);
          values.add(nested == null ? value : nested);
          return nested == null ? value : recording(nested, value);
        });
  }

  /** The mapper must make the same calls as the one that was recorded. */
  <R> R map(Session.Call<ResultSet, R> mapper) throws SQLException {
    Calls calls = new Calls();
    R result = mapper.apply(replaying(ResultSet.class, calls));
    if (calls.count != recorded.count || calls.hash != recorded.hash) {
      throw new IllegalStateException("a mapper read other columns than were read ahead for it");
    }
    return result;
  }

  private <T> T replaying(Class<T> type, Calls calls) {
    return Reflection.newProxy(
        type,
        (proxy, method, arguments) -> {
          Object value = values.get(calls.count);
          calls.add(method, arguments);
          return value instanceof Class<?> nested ? replaying(nested, calls) : value;
        });
  }
}
