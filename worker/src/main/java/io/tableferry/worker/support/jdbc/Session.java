package io.tableferry.worker.support.jdbc;

import static com.google.common.base.Strings.nullToEmpty;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.Diagnostics;
import io.tableferry.worker.spi.IgnoredErrors;
import io.tableferry.worker.spi.Lockstep;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.tls.TlsErrors;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One JDBC connection, opened when first needed. Its errors are thrown as {@link
 * MigrationException}s that name the connection and say what to do next.
 */
public final class Session implements AutoCloseable {
  private final ConnectionSpec spec;
  private final Secrets secrets;
  private final Dialect dialect;
  private final Connector connector;
  private final Pipeline pipeline = new Pipeline(this);
  private @Nullable Connection connection;
  private @Nullable Login login;
  private IdleTimeout idleTimeout;
  private boolean inTransaction;

  /** The latest statement, if known. An error message may quote only names that occur in it. */
  private @Nullable String latestStatement;

  private @Nullable SQLException latestError;
  private @Nullable LockWaits lockWaits;

  /** A function that may throw SQLException. */
  public interface Call<A, R> {
    R apply(A argument) throws SQLException;
  }

  public Session(ConnectionSpec spec, Secrets secrets, Dialect dialect) {
    this.spec = spec;
    this.secrets = secrets;
    this.dialect = dialect;
    this.idleTimeout = new IdleTimeout(spec);
    this.connector = new Connector(this, secrets.lease());
  }

  /** A second session to the same database. */
  public Session sibling() {
    return new Session(spec, secrets, dialect);
  }

  Pipeline pipeline() {
    return pipeline;
  }

  public Dialect dialect() {
    return dialect;
  }

  /** This session's helper for transactions that lock tables which an application uses. */
  public LockWaits lockWaits() {
    if (lockWaits == null) {
      lockWaits = dialect.lockWaits(this);
    }
    return lockWaits;
  }

  /** The driver's error behind the latest failure. */
  public Optional<SQLException> latestError() {
    return Optional.ofNullable(latestError);
  }

  public void forgetError() {
    latestError = null;
  }

  /** The shortest time that a statement has taken so far. Zero before the first. */
  public Duration roundTrip() {
    return connector.roundTrip();
  }

  public String url() {
    return spec.url();
  }

  public ConnectionSpec spec() {
    return spec;
  }

  /** Runs work that fails if the server is silent for longer than timeouts.stallSeconds. */
  public <R> R call(Call<Connection, R> work) {
    ReadAhead.stop();
    Lockstep.hold(this); // the work may leave a stream open
    latestStatement = null;
    try {
      if (connection == null) {
        if (inTransaction) {
          // On a new connection, the rest of the transaction would commit without its start.
          throw new IllegalStateException("the transaction's connection was closed");
        }
        login = Login.of(spec, secrets, dialect);
        idleTimeout = new IdleTimeout(spec);
        connection = connector.open(login, idleTimeout.stall());
        idleTimeout.watch(connection);
      }
      return work.apply(connection);
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  /** Runs work under timeouts.statementSeconds, which allows the server hours to answer. */
  public <R> R callLongRunning(Call<Connection, R> work) {
    return call(open -> idleTimeout.withStatementTimeout(open, work));
  }

  /** Runs long work that sends {@code sql}. Error messages may then quote names from that SQL. */
  public <R> R callLongRunning(String sql, Call<Connection, R> work) {
    return callLongRunning(
        open -> {
          latestStatement = sql;
          return work.apply(open);
        });
  }

  public Diagnostics diagnostics() {
    return secrets.diagnostics();
  }

  /** Makes work that sends {@code sql} log the statement's shape and time, under --debug. */
  public <A, R> Call<A, R> timed(String sql, Call<A, R> work) {
    return argument -> {
      Diagnostics.Timer timer = startTimer(sql);
      String outcome = "failed";
      try {
        R result = work.apply(argument);
        outcome = "done";
        return result;
      } finally {
        timer.stop(outcome);
      }
    };
  }

  /** Like {@link #timed}, for a result whose rows are read by later calls. */
  public Diagnostics.Timer startTimer(String sql) {
    return diagnostics().start(spec, () -> StatementShape.of(sql, dialect));
  }

  /** Runs a statement, and returns how many rows it changed. */
  public long execute(String sql, @Nullable Object... parameters) {
    return pipeline.send(sql, parameters, /* reads= */ false, Statement::getLargeUpdateCount);
  }

  /** Runs several statements as one request, and returns the row counts that they report. */
  public List<Long> executeAll(String sql, @Nullable Object... parameters) {
    return callLongRunning(statement(sql, parameters, Session::updateCounts));
  }

  private static List<Long> updateCounts(Statement statement) throws SQLException {
    List<Long> counts = new ArrayList<>();
    for (long count; (count = statement.getLargeUpdateCount()) != -1; statement.getMoreResults()) {
      counts.add(count);
    }
    return counts;
  }

  public <R> List<R> query(String sql, Call<ResultSet, R> mapper, @Nullable Object... parameters) {
    Call<Statement, List<R>> rows = statement -> all(statement.getResultSet(), mapper);
    Supplier<List<R>> ask = () -> pipeline.send(sql, parameters, /* reads= */ true, rows);
    boolean idle = connection != null && !inTransaction;
    return idle ? new QueryBatches(this).rows(sql, mapper, parameters).orElseGet(ask) : ask.get();
  }

  public List<String> strings(String sql, @Nullable Object... parameters) {
    return query(sql, row -> row.getString(1), parameters);
  }

  /** The first row of a query's result, if it has any. */
  public <R> Optional<R> first(
      String sql, Call<ResultSet, R> mapper, @Nullable Object... parameters) {
    return query(sql, mapper, parameters).stream().findFirst();
  }

  /** The first row of a query that always returns one. */
  public <R> R one(String sql, Call<ResultSet, R> mapper, @Nullable Object... parameters) {
    return query(sql, mapper, parameters).get(0);
  }

  public boolean exists(String sql, @Nullable Object... parameters) {
    return !strings(sql, parameters).isEmpty();
  }

  /**
   * Maps the first column of a result to the second, with NULL as an empty string. Of rows with
   * equal keys, the first is kept.
   */
  public Map<String, String> pairs(String sql, @Nullable Object... parameters) {
    Map<String, String> pairs = new LinkedHashMap<>();
    query(sql, row -> Map.entry(row.getString(1), nullToEmpty(row.getString(2))), parameters)
        .forEach(pair -> pairs.putIfAbsent(pair.getKey(), pair.getValue()));
    return pairs;
  }

  /** Runs a query, and returns false if the user lacks a privilege that the query needs. */
  public boolean mayRun(String sql) {
    try {
      strings(sql);
      return true;
    } catch (MigrationException e) {
      if (e.reason() != Reason.PermissionDenied) {
        throw e;
      }
      return false;
    }
  }

  /**
   * Reads something that Tableferry can do without. The result is empty after a permanent error,
   * such as a missing privilege. A transient error is thrown, so that the step is retried.
   */
  public static <R> Optional<R> ifAvailable(Supplier<R> read) {
    try {
      return Optional.of(read.get());
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      IgnoredErrors.add(e);
      return Optional.empty();
    }
  }

  public String string(String sql, @Nullable Object... parameters) {
    return strings(sql, parameters).get(0);
  }

  public long number(String sql, @Nullable Object... parameters) {
    return query(sql, row -> row.getLong(1), parameters).get(0);
  }

  /** Reads a result to its end, and closes it. */
  public static <R> List<R> all(ResultSet result, Call<ResultSet, R> mapper) throws SQLException {
    try (result) {
      List<R> rows = new ArrayList<>();
      while (result.next()) {
        rows.add(mapper.apply(result));
      }
      return rows;
    }
  }

  /**
   * Runs the work and commits. On failure it closes the connection, because a rollback does not
   * work in the middle of a bulk load. The next call connects again.
   */
  public <R> R inTransaction(Supplier<R> work) {
    ReadAhead.stop();
    if (pipeline.isShared()) {
      return pipeline.within(work);
    }
    Lockstep.hold(pipeline);
    boolean committed = false;
    try {
      call(
          open -> {
            open.setAutoCommit(false);
            return true;
          });
      inTransaction = true;
      R result = work.get();
      call(
          timed(
              "COMMIT",
              open -> {
                open.commit();
                open.setAutoCommit(true);
                return true;
              }));
      committed = true;
      return result;
    } finally {
      inTransaction = false;
      if (!committed) {
        close();
      }
    }
  }

  /** Like {@link #inTransaction}, for work that has no result. */
  public void runInTransaction(Runnable work) {
    inTransaction(
        () -> {
          work.run();
          return true;
        });
  }

  public MigrationException translate(SQLException error) {
    latestError = error;
    if (diagnostics().showsServerMessages()) {
      String text = withoutToken(ServerMessages.whole(error));
      diagnostics()
          .serverMessage(spec, WarehouseCredential.redact(text, nullToEmpty(latestStatement)));
    }
    Optional<String> timedOut = connection == null ? Optional.empty() : idleTimeout.explain(error);
    if (timedOut.isPresent()) {
      return new MigrationException(
          Reason.ConnectionFailed, "connection " + spec.name() + ": " + timedOut.get());
    }
    Failure failure =
        TlsErrors.explain(error)
            .map(text -> new Failure(Reason.InvalidSpec, text))
            .or(() -> Kerberos.diagnose(error))
            .orElseGet(() -> dialect.diagnose(error, latestStatement));
    String nextStep = NextSteps.after(failure.reason(), spec, secrets, dialect, connection != null);
    String cause = withoutToken(failure.message().strip().replaceFirst("\\.?\\z", "."));
    return new MigrationException(
        failure.reason(),
        "connection "
            + spec.name()
            + ": "
            + cause
            + nextStep
            + ServerMessages.advice(failure, error));
  }

  private String withoutToken(String text) {
    return login != null && login.isToken() ? text.replace(login.secret(), "***") : text;
  }

  @Override
  public void close() {
    Connection open = connection;
    connection = null;
    if (open != null) {
      connector.close(open);
    }
  }

  /** Call this before the session gets state that {@link Reuse#reset} may not remove. */
  public void preventReuse() {
    connector.preventReuse();
  }

  /**
   * Chooses the timeout. Statements with parameters touch only the ledger or the catalog, so they
   * get the short one. Any other statement may work on a whole table, and gets the long one.
   */
  <R> R sendAlone(String sql, @Nullable Object[] parameters, Call<Statement, R> outcome) {
    Call<Connection, R> statement = statement(sql, parameters, outcome);
    return parameters.length == 0 || dialect.mayQueue()
        ? callLongRunning(connector.clocked(statement))
        : call(connector.clocked(statement));
  }

  private <R> Call<Connection, R> statement(
      String sql, @Nullable Object[] parameters, Call<Statement, R> outcome) {
    return timed(
        sql,
        open -> {
          // The parameters are included so that an error may quote a name that was one of them.
          latestStatement = parameters.length == 0 ? sql : sql + " " + Arrays.toString(parameters);
          return Statements.run(open, sql, parameters, outcome);
        });
  }
}
