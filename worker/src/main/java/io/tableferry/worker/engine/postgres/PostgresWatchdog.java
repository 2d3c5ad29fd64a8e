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
 * Ends our reading sessions when DDL waits for their locks, since all users of the table would
 * queue behind that DDL. The step then starts its read again.
 *
 * <p>It is a loop in the server, in a session of its own, so it also works while this process is
 * frozen. It needs no special right: a user may end the sessions of its own login.
 */
public final class PostgresWatchdog implements AutoCloseable {
  private static final Duration BETWEEN_LOGINS = Duration.ofSeconds(2);
  private static final Duration CLOSING = Duration.ofMillis(500);
  private static final String INSUFFICIENT_PRIVILEGE = "42501";
  private static final String TOO_MANY_CONNECTIONS = "53300";

  /**
   * Every session of ours holds this shared advisory lock. An application_name would not do, since
   * the url may give us the application's own.
   */
  private static final int MARK = 0x74666572;

  /**
   * Our sessions that only read, and that somebody else's DDL waits for. Unlike pg_blocking_pids,
   * this also sees the recovery process of a standby.
   */
  private static final String IN_THE_WAY =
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
   * A session must be in the way twice running, so that a short statement can finish. Each round
   * commits, so no snapshot keeps vacuum back. Not every server notices a client that has died, so
   * the loop also ends once no session of ours is left. Unless maxConnections has kept room for it,
   * it leaves its connection to the work when the login has no more.
   */
  private static final String LOOP =
      """
      DO $$ -- Tableferry's watchdog: ends Tableferry's own reads when DDL waits for them
      DECLARE reader record; earlier int[] := '{}'; latest int[];
      BEGIN
        LOOP
          FOR round IN 1..40 LOOP
            latest := '{}';
            FOR reader IN %s LOOP
              IF reader.pid <> ALL (earlier) THEN
                latest := latest || reader.pid;
              ELSIF pg_terminate_backend(reader.pid) THEN
                RAISE INFO 'pid %% waited for a lock on %%', reader.waiter, reader.relation;
              END IF;
            END LOOP;
            earlier := latest;
            IF %b AND (SELECT NOT rolsuper AND rolconnlimit BETWEEN 1 AND (SELECT count(pid) FROM pg_stat_activity WHERE usename = rolname)
              FROM pg_roles WHERE rolname = session_user)
            THEN
              RAISE too_many_connections;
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

  /** One thread waits for the loop, and the other passes on what the loop says. */
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(
          2, new ThreadFactoryBuilder().setNameFormat("watchdog-%d").setDaemon(true).build());

  private volatile @Nullable Connection connection;
  private volatile @Nullable Statement loop;
  private String latestNote = "";

  public PostgresWatchdog(ConnectionSpec spec, Secrets secrets, Consumer<String> notes) {
    this.spec = spec;
    this.session = new Session(spec, secrets, new PostgresDialect(true));
    this.loopSql = LOOP.formatted(IN_THE_WAY, spec.maxConnections() == null, MARK);
    this.notes = notes;
    threads.execute(this::watch);
    var unused = threads.scheduleWithFixedDelay(this::tell, 200, 200, TimeUnit.MILLISECONDS);
  }

  /** Makes a new session known to every watchdog of its database. */
  static void mark(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("SELECT pg_try_advisory_lock_shared(%1$d, %1$d)".formatted(MARK));
    } catch (SQLException e) {
      if (!INSUFFICIENT_PRIVILEGE.equals(e.getSQLState())) {
        throw e;
      }
    }
  }

  /** What a round of the loop does, for a worker that has no connection to spare for one. */
  static void endReadersInTheWay(Session session) {
    session.strings(
        "SELECT pg_terminate_backend(pid) FROM ("
            + IN_THE_WAY
            + ") readers WHERE pid <> pg_backend_pid()");
  }

  private void watch() {
    boolean loggedIn = false;
    while (!threads.isShutdown()) {
      try {
        connection = session.call(open -> open);
        loggedIn = true;
        // Under a role that the url sets, it could not end the sessions of the login.
        session.execute("SET ROLE NONE; SELECT pg_advisory_unlock_all()");
        session.callPatiently(loopSql, this::runLoop);
      } catch (MigrationException e) {
        session.close();
        if (!e.reason().isTransient()) {
          // The steps report a login that fails, and more tries could lock the account.
          if (loggedIn) {
            notes.accept(
                "Reads cannot give way to DDL, since their watchdog has stopped: "
                    + e.getMessage());
          }
          return;
        }
        pause();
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
        // Worded here, since the text of an error that PL/pgSQL raises is never shown.
        throw new MigrationException(
            Reason.InvalidSpec,
            "connection %s: the login has reached its CONNECTION LIMIT. Set maxConnections to that limit."
                .formatted(spec.name()));
      }
      throw e;
    }
  }

  private static void pause() {
    try {
      Thread.sleep(BETWEEN_LOGINS.toMillis());
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  /** The driver hands over a statement's messages while it runs. */
  private void tell() {
    Statement running = loop;
    try {
      SQLWarning said = running == null ? null : running.getWarnings();
      if (running == null || said == null) {
        return;
      }
      running.clearWarnings();
      String note =
          "connection %s: %s. So that the table's users do not queue behind it, a read of ours was ended, and starts again."
              .formatted(spec.name(), said.getMessage());
      if (!note.equals(latestNote)) {
        latestNote = note;
        notes.accept(note);
      }
    } catch (SQLException ended) {
      // The next loop has a statement of its own.
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    Connection open = connection;
    try {
      if (open != null && !open.isClosed()) {
        open.unwrap(PGConnection.class).cancelQuery();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, CLOSING)) {
          open.abort(Runnable::run);
        }
      }
    } catch (SQLException e) {
      // The server notices by itself that its client has gone.
    }
  }
}
