package io.tableferry.worker.support.debezium;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** For the JDBC objects that stand between Debezium and a driver. */
public final class Proxies {
  private Proxies() {}

  /** Passes a call on, and what it throws back. */
  public static @Nullable Object forward(
      Object target, Method method, @Nullable Object @Nullable [] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }
}
