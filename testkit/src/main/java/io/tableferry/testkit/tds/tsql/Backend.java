package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** A session's connection to PostgreSQL. It translates errors to SQL Server's error numbers. */
public final class Backend implements AutoCloseable {
  private static final int FETCH_ROWS = 2000;

  /** Receives the rows of a query. */
  public interface Rows {
    void accept(ResultSet rows) throws SQLException, IOException;
  }

  private final Database postgres;
  private final Connection connection;
  private final CatalogCache cache;
  private boolean interruptible;

  /** False after a cancel request, which could arrive late and stop another session's statement. */
  private boolean reusable = true;

  private boolean closed;
  private boolean hasSavepoint;
  private int lockTimeoutMillis = -1;

  public Backend(Database postgres) {
    this.postgres = postgres;
    this.cache = new CatalogCache(postgres);
    try {
      connection = IdleConnections.take(postgres);
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  CatalogCache cache() {
    return cache;
  }

  int pid() {
    return ((PGConnection) connection).getBackendPID();
  }

  /** Sets the timeout for later transactions. No transaction may be open. */
  void setLockTimeout(int millis) {
    if (millis != lockTimeoutMillis) {
      try (PreparedStatement set = connection.prepareStatement("SET lock_timeout = " + millis)) {
        runAlone(set);
      } catch (SQLException e) {
        throw translate(e);
      }
      end(true);
      lockTimeoutMillis = millis;
    }
  }

  /** Sets the savepoint {@code statement}. The same round trip releases the previous one. */
  void startSavepoint(int lockTimeoutMillis) {
    execute(
        (hasSavepoint ? "RELEASE statement; " : "")
            + "SET LOCAL lock_timeout = "
            + lockTimeoutMillis
            + "; SAVEPOINT statement");
    hasSavepoint = true;
    cache.openInTransaction();
  }

  /** Runs SQL in PostgreSQL's dialect, and returns how many rows it changed. */
  public long execute(String sql) {
    cache.see(sql);
    try (Statement statement = statement()) {
      statement.execute(sql);
      return statement.getLargeUpdateCount();
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  public void stream(String sql, Rows consumer) {
    cache.see(sql);
    try (Statement statement = statement()) {
      statement.setFetchSize(FETCH_ROWS);
      consumer.accept(statement.executeQuery(sql));
    } catch (SQLException e) {
      throw translate(e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Like {@link #stream}, but a query that reads only the catalog reuses its plan. */
  void query(String sql, Rows consumer) {
    CatalogQuery query = CatalogQuery.of(sql);
    if (query == null) {
      stream(sql, consumer);
    } else {
      prepared(query.sql(), query.values(), consumer);
    }
  }

  /**
   * Runs a catalog query as a prepared statement, so that PostgreSQL keeps its plan. Parameters are
   * numbers or names.
   */
  void lookUp(String sql, Rows consumer, Object... parameters) {
    List<String> values = new ArrayList<>();
    for (Object value : parameters) {
      values.add(value instanceof String ? Storage.text(value, SqlType.NAME) : value.toString());
    }
    prepared(sql, values, consumer);
  }

  private void prepared(String sql, List<String> values, Rows consumer) {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < values.size(); index++) {
        statement.setObject(index + 1, values.get(index), Types.OTHER);
      }
      runAlone(statement);
      consumer.accept(statement.getResultSet());
    } catch (SQLException e) {
      throw translate(e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Begins no transaction if none is open, which saves the round trip for its commit. */
  private void runAlone(PreparedStatement statement) throws SQLException {
    boolean idle = ((BaseConnection) connection).getTransactionState() == TransactionState.IDLE;
    connection.setAutoCommit(idle);
    try {
      statement.execute();
    } finally {
      if (!connection.isClosed()) {
        connection.setAutoCommit(false);
      }
    }
  }

  /** The first column of the first row of a {@link #lookUp} query. */
  Optional<String> lookUpFirst(String sql, Object... parameters) {
    List<@Nullable String> found = new ArrayList<>();
    lookUp(sql, rows -> found.add(rows.next() ? rows.getString(1) : null), parameters);
    return Optional.ofNullable(found.get(0));
  }

  /** The first column of the first row, as PostgreSQL's text. */
  public Optional<String> first(String sql) {
    List<@Nullable String> found = new ArrayList<>();
    stream(sql, rows -> found.add(rows.next() ? rows.getString(1) : null));
    return Optional.ofNullable(found.get(0));
  }

  void copy(String sql, byte[] data) {
    try {
      connection
          .unwrap(PGConnection.class)
          .getCopyAPI()
          .copyIn(sql, new ByteArrayInputStream(data));
    } catch (SQLException e) {
      throw translate(e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Statement statement() throws SQLException {
    Statement statement = connection.createStatement();
    statement.setEscapeProcessing(false);
    return statement;
  }

  void end(boolean commit) {
    hasSavepoint = false;
    cache.end(() -> endTransaction(commit));
  }

  private void endTransaction(boolean commit) {
    try {
      if (commit) {
        connection.commit();
      } else {
        connection.rollback();
      }
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  /** Off during the commit or rollback after a statement, which must not be cancelled. */
  synchronized void interruptible(boolean on) {
    interruptible = on;
  }

  /** Stops the running statement. Another thread calls this. */
  synchronized void interrupt() {
    try {
      if (interruptible) {
        reusable = false;
        connection.unwrap(PGConnection.class).cancelQuery();
      }
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return; // the connection may be another session's by now
    }
    closed = true;
    try {
      if (reusable) {
        IdleConnections.keep(postgres, connection);
      } else {
        connection.close();
      }
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  /** A duplicate key error quotes the row's values, as it does on a real SQL Server. */
  private static SqlError translate(SQLException e) {
    String message = String.valueOf(e.getMessage());
    return switch (String.valueOf(e.getSQLState())) {
      case "23505" -> {
        if (message.contains("\"name_of_")) {
          yield new SqlError(2714, "There is already an object of that name in the database.");
        } else if (message.contains("\"column_of_")) {
          yield new SqlError(2705, "Column names in each table must be unique.");
        }
        yield new SqlError(
            message.contains("\"index_") ? 2601 : 2627, "Cannot insert duplicate key. " + message);
      }
      case "23502" ->
          new SqlError(515, "Cannot insert the value NULL; column does not allow nulls.");
      case "23514" ->
          new SqlError(
              547,
              "The statement conflicted with the CHECK constraint "
                  + message.replaceFirst("(?s).*?\"check:([^\\n]*\").*", "\"$1")
                  + ".");
      case "23503" -> new SqlError(547, "The statement conflicted with a constraint.");
      case "2BP01" ->
          new SqlError(
              3726, "Could not drop object because it is referenced by a FOREIGN KEY constraint.");
      case "40P01" ->
          new SqlError(
              1205,
              "Transaction was deadlocked on lock resources with another process and has been chosen as the deadlock victim. Rerun the transaction.");
      case "40001" ->
          new SqlError(3960, "Snapshot isolation transaction aborted due to update conflict.");
      case "55P03" -> new SqlError(1222, "Lock request time out period exceeded.");
      case "57014" -> new SqlError(3621, "The statement has been terminated.");
      case "22012" -> new SqlError(8134, "Divide by zero error encountered.");
      case "22003" -> new SqlError(8115, "Arithmetic overflow error.");
      case "21000" -> new SqlError(512, "Subquery returned more than 1 value.");
      case "42P01" -> new SqlError(208, "Invalid object name.");
      case "42803" ->
          new SqlError(
              8120,
              "A column is not contained in either an aggregate function or the GROUP BY clause.");
      default -> new SqlError(50000, "The TDS stand-in's PostgreSQL refused: " + message);
    };
  }
}
