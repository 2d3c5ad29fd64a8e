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
 * How long one connection may be silent. Keep-alives find a peer that is gone, but a proxy answers
 * them for a server that it no longer reaches, and only a limit on silence ends that.
 */
final class IdleTimeout {
  /**
   * A server may be rightly silent in mid-stream, as when a filter passes few rows. Each stall
   * therefore doubles this process's limit, so that some retry gets through.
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

  /** For work that the server may take hours to answer. */
  <R> R allowHours(Connection connection, Session.Call<Connection, R> work) throws SQLException {
    limit(connection, spec.statementTimeout());
    awaitingStatement = true;
    boolean timedOut = false;
    try {
      return work.apply(connection);
    } catch (SQLException e) {
      timedOut = isTimeout(e);
      throw e;
    } finally {
      // After a timeout the connection is closed, and the message must name this limit.
      if (!timedOut && !connection.isClosed()) {
        awaitingStatement = false;
        limit(connection, stall);
      }
    }
  }

  /** Present if the error is that a limit ran out. */
  Optional<String> explain(SQLException error) {
    if (setByUrl || !isTimeout(error)) {
      return Optional.empty();
    }
    if (awaitingStatement) {
      return Optional.of(
          "a statement got no answer for %d s, so the connection was closed. Look for a firewall or proxy that drops quiet connections, or raise timeouts.statementSeconds."
              .formatted(spec.statementTimeout().toSeconds()));
    }
    Duration most = Comparators.max(stall, spec.statementTimeout());
    RAISED.merge(spec, Comparators.min(stall.multipliedBy(2), most), Comparators::max);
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
