package io.tableferry.worker.support.changetable;

import static io.tableferry.worker.support.debezium.Proxies.forward;
import static java.util.stream.Collectors.joining;

import com.google.common.reflect.Reflection;
import io.tableferry.worker.support.jdbc.read.ResultSetReader;
import io.tableferry.worker.support.jdbc.read.SelectedColumn;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The connection that Debezium gets. By themselves the connectors read with getObject, which moves
 * times through the JVM's zone and the Julian calendar, cuts them at nanoseconds and replaces text
 * that does not decode, before any converter sees them. So their queries of change tables are given
 * the expressions and getters of a copy.
 */
public final class ExactConnection {
  /**
   * How many columns both connectors expect before a table's own. SQL Server's expects a time after
   * them.
   */
  private static final int LEADING = 4;

  private static final int FETCH_ROWS = 500;
  private static final int FETCH_LARGE_ROWS = 32;

  private final Connection real;
  private final Queries queries;
  private final Cells cells = new Cells();

  /** What one connector's statements become. */
  public interface Queries {
    /** Present if the statement reads a change table. */
    Optional<ChangeQuery> ofChanges(String sql);

    /** Any other statement. */
    String other(String sql);
  }

  /**
   * A query of a change table, less its values.
   *
   * @param leading four expressions that give the LSNs as bytes and the operation as an integer
   * @param from the rest of the statement, with the connector's own parameters
   * @param cursor a type of result set that stays on the server while other statements run
   */
  public record ChangeQuery(ChangeTable table, String leading, String from, int cursor) {}

  private ExactConnection(Connection real, Queries queries) {
    this.real = real;
    this.queries = queries;
  }

  public static Connection around(Connection real, Queries queries) {
    ExactConnection exact = new ExactConnection(real, queries);
    return Reflection.newProxy(
        Connection.class,
        (proxy, method, arguments) ->
            method.getName().equals("prepareStatement") && arguments.length == 1
                ? exact.prepare((String) arguments[0])
                : forward(real, method, arguments));
  }

  private PreparedStatement prepare(String sql) throws SQLException {
    ChangeQuery query = queries.ofChanges(sql).orElse(null);
    if (query == null) {
      return real.prepareStatement(queries.other(sql));
    }
    ChangeTable table = query.table();
    String values = table.values().stream().map(SelectedColumn::expression).collect(joining(", "));
    PreparedStatement statement =
        real.prepareStatement(
            "SELECT " + query.leading() + ", " + values + " " + query.from(),
            query.cursor(),
            ResultSet.CONCUR_READ_ONLY);
    boolean large = table.source().columns().stream().anyMatch(column -> column.type().isLarge());
    return Reflection.newProxy(
        PreparedStatement.class,
        (proxy, method, arguments) -> {
          if (!method.getName().equals("executeQuery")) {
            return forward(statement, method, arguments);
          }
          statement.setFetchSize(large ? FETCH_LARGE_ROWS : FETCH_ROWS);
          return rows(statement.executeQuery(), table);
        });
  }

  /**
   * It answers only what the connectors are known to ask, so that one that reads in a new way
   * fails.
   */
  private ResultSet rows(ResultSet result, ChangeTable table) {
    @Nullable Object[] row = new Object[LEADING + table.layout().size() + 1];
    row[row.length - 1] = new Timestamp(0); // events must have a time, which nothing reads
    int[] places =
        table.source().columns().stream()
            .mapToInt(column -> table.layout().indexOf(column.name()))
            .toArray();
    ResultSetMetaData shape =
        Reflection.newProxy(
            ResultSetMetaData.class,
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "getColumnCount" -> row.length;
                  case "getColumnName" -> table.layout().get((int) arguments[0] - LEADING - 1);
                  case "getColumnType" -> Types.VARBINARY;
                  default -> throw new UnsupportedOperationException(method.getName());
                });
    return Reflection.newProxy(
        ResultSet.class,
        (proxy, method, arguments) ->
            switch (method.getName()) {
              case "next" -> advance(result, table, places, row);
              case "getInt", "getBytes", "getObject", "getTimestamp" -> row[(int) arguments[0] - 1];
              case "getMetaData" -> shape;
              case "close", "toString" -> forward(result, method, arguments);
              default -> throw new UnsupportedOperationException(method.getName());
            });
  }

  private boolean advance(ResultSet result, ChangeTable table, int[] places, @Nullable Object[] row)
      throws SQLException {
    if (!result.next()) {
      return false;
    }
    int field = 1;
    for (; field <= LEADING; field++) {
      row[field - 1] = result.getObject(field);
    }
    for (int index = 0; index < places.length; index++) {
      ResultSetReader.Getter getter = table.values().get(index).getter();
      row[LEADING + places[index]] = cells.read(result, field, getter, index);
      field += getter.width();
    }
    return true;
  }
}
