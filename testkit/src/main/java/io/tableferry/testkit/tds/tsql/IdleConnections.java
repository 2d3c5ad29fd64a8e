package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * The PostgreSQL connections of ended sessions, for the next sessions to use. A new connection must
 * load ICU and plan every catalog query again, which costs more than most sessions' statements. A
 * rollback resets a connection, except for its lock timeout, which each session sets first.
 */
public final class IdleConnections {
  /** The limit for all databases together, since many tests create their own database. */
  private static final int MAX_IDLE = 16;

  /** A prepared statement is planned once, and its results are text, as those of the others are. */
  private static final String OPTIONS =
      "?prepareThreshold=1&binaryTransfer=false"
          + "&options=-c%20jit=off%20-c%20plan_cache_mode=force_generic_plan";

  private record Idle(Database postgres, Connection connection) {}

  private static final Deque<Idle> NEWEST_FIRST = new ConcurrentLinkedDeque<>();

  private IdleConnections() {}

  static Connection take(Database postgres) throws SQLException {
    for (Idle idle : List.copyOf(NEWEST_FIRST)) {
      if (idle.postgres().equals(postgres) && NEWEST_FIRST.remove(idle)) {
        if (idle.connection().isValid(0)) { // its server may have crashed
          return idle.connection();
        }
        idle.connection().close();
      }
    }
    Connection connection = postgres.withUrl(postgres.url() + OPTIONS).connect();
    connection.setAutoCommit(false);
    return connection;
  }

  /** Afterwards, every connection that the stand-in has open belongs to a client's session. */
  public static void closeAll() throws SQLException {
    for (Idle idle; (idle = NEWEST_FIRST.pollFirst()) != null; ) {
      idle.connection().close();
    }
  }

  static void keep(Database postgres, Connection connection) throws SQLException {
    try {
      connection.rollback();
    } catch (SQLException broken) {
      connection.close();
      return;
    }
    NEWEST_FIRST.addFirst(new Idle(postgres, connection));
    Idle oldest = NEWEST_FIRST.size() > MAX_IDLE ? NEWEST_FIRST.pollLast() : null;
    if (oldest != null) {
      oldest.connection().close();
    }
  }
}
