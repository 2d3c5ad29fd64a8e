package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.support.debezium.Proxies.forward;
import static java.util.Objects.requireNonNull;

import com.google.common.reflect.Reflection;
import java.sql.Connection;
import java.sql.Statement;
import org.postgresql.core.BaseConnection;

/**
 * Keeps a database's own types from Debezium, which needs none since it sees every column as text.
 * It would load them all, two for each table, and fail at any domain over an enum or enum without
 * labels.
 */
final class BuiltInTypes {
  private static final String ALL_TYPES = "WHERE n.nspname != 'pg_toast'";

  private BuiltInTypes() {}

  static Connection only(Connection real) {
    return Reflection.newProxy(
        BaseConnection.class,
        (proxy, method, arguments) ->
            method.getName().equals("createStatement")
                ? only((Statement) requireNonNull(forward(real, method, arguments)))
                : forward(real, method, arguments));
  }

  private static Statement only(Statement real) {
    return Reflection.newProxy(
        Statement.class,
        (proxy, method, arguments) ->
            method.getName().equals("executeQuery")
                ? real.executeQuery(
                    ((String) arguments[0]).replace(ALL_TYPES, "WHERE n.nspname = 'pg_catalog'"))
                : forward(real, method, arguments));
  }
}
