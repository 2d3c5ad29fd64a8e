package io.tableferry.worker.support.jdbc;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import io.tableferry.api.ConnectionSpec;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Limits how long a connection may send and receive nothing. TCP keep-alives detect a dead peer,
 * but a proxy answers them even when the server behind it is gone.
 */
final class IdleTimeout {
  /**
   * Idle timeouts that expired and were then doubled. A healthy server can be silent for long, as
   * when a filter matches few rows, so each retry in this process waits longer.
   */
  private static final Map<ConnectionSpec, Duration> RAISED = new ConcurrentHashMap<>();

  private final ConnectionSpec spec;
  private final Duration stall;
  private boolean setByUrl;
  private boolean awaitingStatement;

  IdleTimeout(ConnectionSpec spec) {
    this.spec = spec;
    this.stall = RAISED.getOrDefault(spec, spec.stallTimeout());
  }

  Duration stall() {
    return stall;
  }

  void watch(Connection connection) throws SQLException {
    int given = connection.getNetworkTimeout();
    setByUrl = given != 0 && given != stall.toMillis();
    limit(connection, stall);
  }

  /** Runs the work under timeouts.statementSeconds, in place of the far shorter stallSeconds. */
  <R> R withStatementTimeout(Connection connection, Session.Call<Connection, R> work)
      throws SQLException {
    limit(connection, spec.statementTimeout());
    awaitingStatement = true;
    boolean timedOut = false;
    try {
      return work.apply(connection);
    } catch (SQLException e) {
      timedOut = isTimeout(e);
      throw e;
    } finally {
      // After a timeout the flag stays set, so that explain() names the statement timeout.
      if (!timedOut && !connection.isClosed()) {
        awaitingStatement = false;
        limit(connection, stall);
      }
    }
  }

  /** Returns a message if a timeout caused the error. If it was stallSeconds, doubles it. */
  Optional<String> explain(SQLException error) {
    if (setByUrl || !isTimeout(error)) {
      return Optional.empty();
    }
    if (awaitingStatement) {
      return Optional.of(
          "a statement got no answer for %d s, so the connection was closed. Look for a firewall or proxy that drops quiet connections, or raise timeouts.statementSeconds."
              .formatted(spec.statementTimeout().toSeconds()));
    }
    Duration longest = Comparators.max(stall, spec.statementTimeout());
    RAISED.merge(spec, Comparators.min(stall.multipliedBy(2), longest), Comparators::max);
    return Optional.of(
        "nothing moved for %d s, so the connection was closed. Check the network and the server's load, or raise timeouts.stallSeconds."
            .formatted(stall.toSeconds()));
  }

  private void limit(Connection connection, Duration limit) throws SQLException {
    if (!setByUrl) {
      connection.setNetworkTimeout(Runnable::run, Math.toIntExact(limit.toMillis()));
    }
  }

  private static boolean isTimeout(SQLException error) {
    return Throwables.getCausalChain(error).stream()
        .anyMatch(SocketTimeoutException.class::isInstance);
  }
}
