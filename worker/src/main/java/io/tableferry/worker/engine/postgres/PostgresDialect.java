package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Failure;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.support.jdbc.Batching;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.jdbc.Pipelining;
import io.tableferry.worker.support.jdbc.Reuse;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.WatchedSockets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/** Connects to PostgreSQL, writes its SQL literals, and classifies its errors. */
public class PostgresDialect implements Dialect, Pipelining, Reuse, Batching {
  private final boolean readOnly;

  public PostgresDialect(boolean readOnly) {
    this.readOnly = readOnly;
  }

  @Override
  public Connection connect(String url, Login login, Duration stall) throws SQLException {
    Properties properties = PostgresLogin.properties(url, login);
    properties.setProperty("ApplicationName", "tableferry");
    properties.setProperty("tcpKeepAlive", "true");
    properties.setProperty("loginTimeout", "30");
    properties.setProperty("socketTimeout", String.valueOf(stall.toSeconds()));
    if (!url.contains("socketFactory=")) {
      properties.setProperty("socketFactory", WatchedSockets.class.getName());
      properties.setProperty("socketFactoryArg", String.valueOf(stall.toSeconds()));
    }
    Connection connection;
    try {
      connection = requireNonNull(new Driver().connect(PostgresSettings.addTo(url), properties));
    } catch (SQLException e) {
      throw PostgresSettings.explain(e);
    }
    try {
      PostgresSettings.complete(connection, readOnly);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
    return connection;
  }

  /** DISCARD ALL fails in a transaction, so it also shows that none is open. */
  @Override
  public boolean reset(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("DISCARD ALL");
    }
    return true;
  }

  @Override
  public void resume(Connection connection) throws SQLException {
    PostgresSettings.restore(connection, readOnly);
  }

  @Override
  public int maxCharacters(Connection connection) throws SQLException {
    return PostgresBatch.isIdle(connection) ? PostgresBatch.MAX_CHARACTERS : 0;
  }

  @Override
  public Statement send(Connection connection, List<Query> queries) throws SQLException {
    return PostgresBatch.send(connection, queries);
  }

  @Override
  public Optional<String> entraService() {
    return Optional.of("ossrdbms-aad.database");
  }

  @Override
  public Failure diagnose(SQLException error, @Nullable String statement) {
    return PostgresErrors.diagnose(error, statement, readOnly);
  }

  @Override
  public String endIfFrozen() {
    return "SET LOCAL idle_in_transaction_session_timeout = '45s'";
  }

  @Override
  public LockWaits lockWaits(Session session) {
    return new PostgresLockWaits(session);
  }

  @Override
  public String literal(KeyAxis axis, String text) {
    return switch (axis) {
      case WHOLE_NUMBER, NUMBER -> text;
      case DATE -> "DATE '" + text + "'";
      case TIMESTAMP -> "TIMESTAMP '" + text + "'";
      case INSTANT -> "TIMESTAMPTZ '" + text + "+00'";
    };
  }

  @Override
  public String countAll() {
    return "count(*)";
  }
}
