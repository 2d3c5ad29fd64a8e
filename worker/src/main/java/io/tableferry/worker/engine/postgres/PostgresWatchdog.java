package io.tableferry.worker.engine.postgres;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/**
 * Terminates our reading sessions when DDL waits for their locks, because all users of the table
 * would queue behind that DDL. The step then starts its read again.
 *
 * <p>The watchdog is a loop that runs in the server, in its own session, so it works even while
 * this process is frozen. It needs no special privilege: a login may terminate its own sessions.
 */
public final class PostgresWatchdog implements AutoCloseable {
  private static final Duration LOGIN_BACKOFF = Duration.ofSeconds(2);
  private static final Duration CLOSE_TIMEOUT = Duration.ofMillis(500);
  private static final String INSUFFICIENT_PRIVILEGE = "42501";
  private static final String TOO_MANY_CONNECTIONS = "53300";

  /**
   * The key of a shared advisory lock that marks each of our sessions. application_name cannot mark
   * them, because the URL may set it to the same name that the application uses.
   */
  private static final int MARK = 0x74666572;

  /**
   * Lists our read-only sessions that block someone else's DDL. Unlike pg_blocking_pids, this query
   * also sees when the recovery process of a standby waits.
   */
  private static final String BLOCKING_READERS =
      """
      WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE locktype IN ('relation', 'advisory')
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())),
      ours AS (SELECT pid FROM locks WHERE locktype = 'advisory' AND classid = %1$d AND objid = %1$d AND objsubid = 2)
      SELECT DISTINCT ON (held.pid) held.pid, waiting.pid AS waiter, held.relation::regclass AS relation
      FROM locks waiting JOIN locks held USING (relation) JOIN pg_stat_activity a ON a.pid = held.pid
      WHERE NOT waiting.granted AND waiting.mode = 'AccessExclusiveLock' AND waiting.pid NOT IN (TABLE ours)
        AND held.granted AND held.pid IN (TABLE ours) AND a.usename = session_user AND a.backend_xid IS NULL"""
          .formatted(MARK);

  /**
   * A session is terminated only if it blocks in two rounds in a row, so that a short statement can
   * finish. Each round commits, so that no snapshot holds back vacuum. Some servers do not notice a
   * dead client, so the loop also ends when none of our sessions is left. If maxConnections is not
   * set and the login reaches its connection limit, the loop ends to free its connection for the
   * copy. The costly queries are inside IFs, so that the server plans them only when needed.
   */
  private static final String LOOP =
      """
      DO $$ -- Tableferry's watchdog: ends Tableferry's own reads when DDL waits for them
      DECLARE reader record; earlier int[] := '{}'; latest int[]; most int;
      BEGIN
        LOOP
          FOR round IN 1..40 LOOP
            latest := '{}';
            IF EXISTS (SELECT FROM pg_locks WHERE NOT granted) THEN
              FOR reader IN %s LOOP
                IF reader.pid <> ALL (earlier) THEN
                  latest := latest || reader.pid;
                ELSIF pg_terminate_backend(reader.pid) THEN
                  RAISE INFO 'pid %% waited for a lock on %%', reader.waiter, reader.relation;
                END IF;
              END LOOP;
            END IF;
            earlier := latest;
            SELECT rolconnlimit INTO most FROM pg_roles WHERE %b AND rolname = session_user AND NOT rolsuper;
            IF most > 0 THEN
              IF most <= (SELECT count(pid) FROM pg_stat_activity WHERE usename = session_user) THEN
                RAISE too_many_connections;
              END IF;
            END IF;
            COMMIT;
            BEGIN
              PERFORM pg_sleep(0.25);
            EXCEPTION WHEN query_canceled THEN
              RETURN; -- the usual end, which is no error for the server's log
            END;
          END LOOP;
          EXIT WHEN NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = %d);
        END LOOP;
      END $$""";

  private final ConnectionSpec spec;
  private final Session session;
  private final String loopSql;
  private final Consumer<String> notes;

  /** One thread runs the loop's statement, and the other reports the loop's notices. */
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(
          2, new ThreadFactoryBuilder().setNameFormat("watchdog-%d").setDaemon(true).build());

  private volatile @Nullable Connection connection;
  private volatile @Nullable Statement loop;
  private String latestNote = "";

  public PostgresWatchdog(ConnectionSpec spec, Secrets secrets, Consumer<String> notes) {
    this.spec = spec;
    this.session = new Session(spec, secrets, new PostgresDialect(true));
    this.loopSql = LOOP.formatted(BLOCKING_READERS, spec.maxConnections() == null, MARK);
    this.notes = notes;
    threads.execute(this::watch);
    var unused =
        threads.scheduleWithFixedDelay(this::reportNotices, 200, 200, TimeUnit.MILLISECONDS);
  }

  /** Marks a new session as ours, so that every watchdog in its database can recognize it. */
  static void mark(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("SELECT pg_try_advisory_lock_shared(%1$d, %1$d)".formatted(MARK));
    } catch (SQLException e) {
      if (!INSUFFICIENT_PRIVILEGE.equals(e.getSQLState())) {
        throw e;
      }
    }
  }

  /** Does one round of the loop, for a worker that has no spare connection for a watchdog. */
  static void endBlockingReaders(Session session) {
    session.strings(
        "SELECT pg_terminate_backend(pid) FROM ("
            + BLOCKING_READERS
            + ") readers WHERE pid <> pg_backend_pid()");
  }

  private void watch() {
    boolean loggedIn = false;
    while (!threads.isShutdown()) {
      try {
        connection = session.call(open -> open);
        loggedIn = true;
        // Leave any role that the URL has set: it could not terminate the login's sessions.
        session.execute("SET ROLE NONE; SELECT pg_advisory_unlock_all()");
        session.callLongRunning(loopSql, this::runLoop);
      } catch (MigrationException e) {
        session.close();
        if (!e.reason().isTransient()) {
          // Do not retry: the steps report a failed login, and more tries could lock the account.
          if (loggedIn) {
            notes.accept(
                "Reads cannot give way to DDL, since their watchdog has stopped: "
                    + e.getMessage());
          }
          return;
        }
        try {
          Thread.sleep(LOGIN_BACKOFF.toMillis());
        } catch (InterruptedException closed) {
          Thread.currentThread().interrupt();
        }
      }
    }
    session.close();
  }

  private boolean runLoop(Connection open) throws SQLException {
    try (Statement statement = open.createStatement()) {
      statement.setEscapeProcessing(false);
      loop = statement;
      return !threads.isShutdown() && statement.execute(loopSql);
    } catch (SQLException e) {
      if (TOO_MANY_CONNECTIONS.equals(e.getSQLState())) {
        // The message is written here, because we never show the text of a PL/pgSQL error.
        throw new MigrationException(
            Reason.InvalidSpec,
            "connection %s: the login has reached its CONNECTION LIMIT. Set maxConnections to that limit."
                .formatted(spec.name()));
      }
      throw e;
    }
  }

  /** Reports the loop's notices, which the driver delivers while the statement is still running. */
  private void reportNotices() {
    Statement running = loop;
    try {
      SQLWarning notice = running == null ? null : running.getWarnings();
      if (running == null || notice == null) {
        return;
      }
      running.clearWarnings();
      String note =
          "connection %s: %s. So that the table's users do not queue behind it, a read of ours was ended, and starts again."
              .formatted(spec.name(), notice.getMessage());
      if (!note.equals(latestNote)) {
        latestNote = note;
        notes.accept(note);
      }
    } catch (SQLException ended) {
      // The statement is closed. The next loop will have a new one.
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    Connection open = connection;
    try {
      if (open != null && !open.isClosed()) {
        open.unwrap(PGConnection.class).cancelQuery();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, CLOSE_TIMEOUT)) {
          open.abort(Runnable::run);
        }
      }
    } catch (SQLException e) {
      // The connection is broken, and the server will notice that by itself.
    }
  }
}
