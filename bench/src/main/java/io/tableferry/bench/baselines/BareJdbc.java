package io.tableferry.bench.baselines;

import com.microsoft.sqlserver.jdbc.SQLServerBulkCopy;
import com.microsoft.sqlserver.jdbc.SQLServerBulkCopyOptions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/**
 * The least work that JDBC needs: reads queries, two at a time, and optionally passes each result
 * to SQLServerBulkCopy. The arguments are the table to load, or an empty string; the statement that
 * indexes it; and the queries.
 */
public final class BareJdbc {
  public static final String SOURCE = "SOURCE_URL";
  public static final String TARGET = "TARGET_URL";

  private BareJdbc() {}

  public static void main(String[] arguments)
      throws InterruptedException, ExecutionException, SQLException {
    ExecutorService threads = Executors.newFixedThreadPool(2);
    try {
      long rows = 0;
      for (Future<Long> read :
          threads.invokeAll(
              Stream.of(arguments)
                  .skip(2)
                  .<Callable<Long>>map(query -> () -> run(query, arguments[0]))
                  .toList())) {
        rows += read.get();
      }
      if (!arguments[0].isEmpty()) {
        execute(System.getenv(TARGET), arguments[1]);
      }
      System.out.println(rows);
    } finally {
      threads.shutdown();
    }
  }

  static void execute(String url, String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static long run(String query, String table) throws SQLException {
    try (Connection source = DriverManager.getConnection(System.getenv(SOURCE));
        Statement statement = source.createStatement()) {
      source.setAutoCommit(false); // or the driver would fetch all rows at once
      statement.setFetchSize(10_000);
      ResultSet rows = statement.executeQuery(query);
      return table.isEmpty() ? read(rows) : load(rows, table);
    }
  }

  private static long read(ResultSet rows) throws SQLException {
    int width = rows.getMetaData().getColumnCount();
    long count = 0;
    for (; rows.next(); count++) {
      for (int column = 1; column <= width; column++) {
        rows.getObject(column);
      }
    }
    return count;
  }

  private static long load(ResultSet rows, String table) throws SQLException {
    SQLServerBulkCopyOptions options = new SQLServerBulkCopyOptions();
    options.setBulkCopyTimeout(0);
    options.setTableLock(true);
    try (Connection target = DriverManager.getConnection(System.getenv(TARGET));
        SQLServerBulkCopy copy = new SQLServerBulkCopy(target)) {
      copy.setBulkCopyOptions(options);
      copy.setDestinationTableName(table);
      copy.writeToServer(rows);
    }
    return 0;
  }
}
