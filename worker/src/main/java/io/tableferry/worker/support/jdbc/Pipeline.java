package io.tableferry.worker.support.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.spi.Lockstep;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Joins the statements that tasks in {@link Lockstep} send on one session into few requests. */
public final class Pipeline {
  /**
   * The driver reads no answer until it has sent the whole request. A larger request might fill the
   * sockets' buffers in both directions, and then neither side could go on.
   */
  private static final int MAX_REQUEST_CHARS = 60_000;

  /** The column of a result that marks where the results of a text of several statements end. */
  private static final String END = "tableferry_end";

  private final Session session;

  /** Two tasks may change this at once, while {@link Lockstep} ends a deadlock. */
  private final List<Request<?>> waiting = new CopyOnWriteArrayList<>();

  private final Runnable sender = this::sendWaiting;

  /** Whether the session's transaction is the one that the tasks share. */
  private boolean shared;

  Pipeline(Session session) {
    this.session = session;
  }

  /** Empty if the session's engine cannot join statements. */
  public static Optional<Lockstep.Runner> runnerOf(Session session) {
    return session.dialect() instanceof Pipelining dialect
        ? Optional.of(tasks -> session.pipeline().commit(dialect, tasks))
        : Optional.empty();
  }

  private boolean commit(Pipelining dialect, List<Runnable> tasks) {
    List<Runnable> afterwards;
    try {
      afterwards =
          session.inTransaction(
              () -> {
                shared = true;
                session.execute(dialect.endIfFrozen());
                List<Runnable> actions = Lockstep.run(tasks);
                // This fails if a task has ignored an error. COMMIT would roll back silently.
                session.strings("SELECT 1");
                return actions;
              });
    } catch (MigrationException | CancellationException e) {
      return false;
    } catch (RuntimeException | OutOfMemoryError e) {
      session.diagnostics().stack(e);
      return false;
    } finally {
      shared = false;
    }
    afterwards.forEach(Runnable::run);
    return true;
  }

  boolean isShared() {
    return shared;
  }

  /** Runs a task's own transaction as a part of the shared one. If it fails, they all fail. */
  <R> R within(Supplier<R> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /**
   * Sends a statement, together with those of other tasks if it can.
   *
   * @param reads false if the statement may change the session's state, for example by BEGIN
   */
  <R> R send(
      String sql,
      @Nullable Object[] parameters,
      boolean reads,
      Session.Call<Statement, R> outcome) {
    if (!reads && !shared) {
      Lockstep.hold(this); // never released, since the other tasks must not see that state
    }
    boolean joins = session.dialect() instanceof Pipelining;
    // Such a driver takes a statement only after the last stream has ended. Others may mix them.
    boolean streams = Lockstep.release(session) && !joins;
    // Beside parameters, the driver would take a ? or { in a user's SQL for its own syntax.
    boolean plain = parameters.length > 0 || (sql.indexOf('?') < 0 && sql.indexOf('{') < 0);
    if (joins && Lockstep.mayWait() && plain) {
      Request<R> request = new Request<>(sql, parameters, outcome);
      waiting.add(request);
      try {
        Lockstep.await(sender);
      } finally {
        waiting.remove(request);
      }
      return requireNonNull(request.result);
    }
    R result = session.sendAlone(sql, parameters, outcome);
    if (!streams) {
      Lockstep.release(session);
    }
    return result;
  }

  private void sendWaiting() {
    List<Request<?>> some = new ArrayList<>();
    int chars = 0;
    for (Request<?> request : waiting) {
      int more = request.sql.length() + Arrays.toString(request.parameters).length();
      if (chars + more > MAX_REQUEST_CHARS && !some.isEmpty()) {
        sendJoined(some);
        some.clear();
        chars = 0;
      }
      some.add(request);
      chars += more;
    }
    sendJoined(some);
  }

  private void sendJoined(List<Request<?>> requests) {
    session.sendAlone(
        requests.stream().map(Request::text).collect(joining("\n;")),
        requests.stream().flatMap(request -> Arrays.stream(request.parameters)).toArray(),
        statement -> {
          for (Request<?> request : requests) {
            request.take(statement);
          }
          if (hasResult(statement)) {
            throw new IllegalStateException("a request had more results than statements");
          }
          return true;
        });
  }

  private static boolean hasResult(Statement statement) throws SQLException {
    return statement.getResultSet() != null || statement.getLargeUpdateCount() != -1;
  }

  private static final class Request<R> {
    private final String sql;
    private final @Nullable Object[] parameters;
    private final Session.Call<Statement, R> outcome;
    private @Nullable R result;

    Request(String sql, @Nullable Object[] parameters, Session.Call<Statement, R> outcome) {
      this.sql = sql;
      this.parameters = parameters;
      this.outcome = outcome;
    }

    private boolean mayHaveSeveralResults() {
      return sql.contains(";");
    }

    String text() {
      return mayHaveSeveralResults() ? sql + "\n;SELECT 1 AS " + END : sql;
    }

    /** Reads this request's first result, and moves on to that of the next request. */
    void take(Statement statement) throws SQLException {
      requireResult(statement);
      result = outcome.apply(statement);
      while (mayHaveSeveralResults()) {
        statement.getMoreResults();
        requireResult(statement);
        ResultSet rows = statement.getResultSet();
        if (rows != null && rows.getMetaData().getColumnLabel(1).equals(END)) {
          break;
        }
      }
      statement.getMoreResults();
    }

    private static void requireResult(Statement statement) throws SQLException {
      if (!hasResult(statement)) {
        throw new IllegalStateException("a request had fewer results than statements");
      }
    }
  }
}
