package io.tableferry.worker.support.jdbc;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.spi.ConnectionPool;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Opens and closes the connections of one {@link Session}, through its step's pool. */
final class Connector {
  /** A firewall may have dropped the connection silently, and a new one costs little. */
  private static final int ANSWER_WITHIN_MILLIS = 5000;

  private final Session session;
  private final ConnectionPool.Lease lease;

  /** Describes the latest connection. Null before the first. */
  private @Nullable Key key;

  private boolean reusable = true;
  private @Nullable Duration roundTrip;

  private record Key(ConnectionSpec spec, Class<?> dialect, Login login, Duration stall) {}

  /** Not a record, since each idle period of a connection must differ from the others. */
  private static final class Idle implements ConnectionPool.Idle {
    private final Key key;
    private final Connection connection;

    Idle(Key key, Connection connection) {
      this.key = key;
      this.connection = connection;
    }

    @Override
    public String name() {
      return key.spec().name();
    }

    @Override
    public Object key() {
      return key;
    }

    @Override
    public void close() {
      disconnect(connection);
    }
  }

  Connector(Session session, ConnectionPool.Lease lease) {
    this.session = session;
    this.lease = lease;
  }

  /**
   * Only a session's first connection may be a used one. A later one follows an error, or a user's
   * script that may have changed the settings of new sessions.
   */
  Connection open(Login login, Duration stall) throws SQLException {
    ConnectionSpec spec = session.spec();
    Dialect dialect = session.dialect();
    boolean first = key == null;
    key = new Key(spec, dialect.getClass(), login, stall);
    Optional<ConnectionPool.Idle> taken = lease.take(spec.name(), first ? key : null);
    if (taken.orElse(null) instanceof Idle idle && dialect instanceof Reuse reuse) {
      Session.Call<Connection, Boolean> resume =
          open -> {
            reuse.resume(open);
            return true;
          };
      if (succeeds("resume session", idle.connection, resume)) {
        return idle.connection;
      }
      idle.close();
    }
    Session.Call<Login, Connection> connect = as -> dialect.connect(spec.url(), as, stall);
    return session.timed("login", connect).apply(login);
  }

  /** Makes a statement count for {@link #roundTrip}. */
  <R> Session.Call<Connection, R> clocked(Session.Call<Connection, R> statement) {
    return open -> {
      Stopwatch clock = Stopwatch.createStarted();
      R result = statement.apply(open);
      roundTrip = roundTrip == null ? clock.elapsed() : Comparators.min(roundTrip, clock.elapsed());
      return result;
    };
  }

  Duration roundTrip() {
    return roundTrip == null ? Duration.ZERO : roundTrip;
  }

  void preventReuse() {
    reusable = false;
  }

  void close(Connection connection) {
    if (reusable
        && key != null
        && lease.accepts()
        && session.dialect() instanceof Reuse reuse
        && succeeds(
            "reset session", connection, open -> open.getAutoCommit() && reuse.reset(open))) {
      lease.give(new Idle(key, connection));
    } else {
      disconnect(connection);
    }
  }

  private boolean succeeds(
      String what, Connection connection, Session.Call<Connection, Boolean> work) {
    try {
      int usual = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, ANSWER_WITHIN_MILLIS);
      boolean result = session.timed(what, work).apply(connection);
      connection.setNetworkTimeout(Runnable::run, usual);
      return result;
    } catch (SQLException e) {
      return false;
    }
  }

  private static void disconnect(Connection connection) {
    try {
      // Db2 refuses to close a connection that is in a transaction.
      if (connection.getAutoCommit()) {
        connection.close();
      } else {
        connection.abort(Runnable::run);
      }
    } catch (SQLException e) {
      // The connection was already broken, and the server rolls back its transaction.
    }
  }
}
