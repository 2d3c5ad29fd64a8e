package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Login;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The dialect of CDC's connections. It differs from the plain one in how it classifies errors.
 *
 * @param replication whether the connection speaks the replication protocol
 */
record ReplicationDialect(Dialect plain, boolean replication) implements Dialect {
  static final Dialect SQL = new ReplicationDialect(new PostgresDialect(false), false);
  static final Dialect STREAM = new ReplicationDialect(new PostgresDialect(true), true);

  private static final String REPLICATION = "replication=database&preferQueryMode=simple";

  @Override
  public Connection connect(String url, Login login, Duration stall) throws SQLException {
    Connection connection =
        plain.connect(
            replication ? url + (url.contains("?") ? "&" : "?") + REPLICATION : url, login, stall);
    if (!replication) {
      try (Statement statement = connection.createStatement()) {
        // A source is often made read-only for its cut-over, and the publication must still be
        // dropped then.
        statement.execute("SET default_transaction_read_only = off");
      }
    }
    return connection;
  }

  @Override
  public Failure diagnose(SQLException error, @Nullable String statement) {
    Failure failure = plain.diagnose(error, statement);
    if (failure.reason() == Reason.TargetFull) {
      return new Failure(Reason.StatementFailed, failure.message()); // this server is the source
    }
    // 55006: another worker holds the slot. 42704: the slot or the publication has just been
    // dropped, which the retry reports as a gap.
    return Set.of("55006", "42704").contains(String.valueOf(error.getSQLState()))
        ? new Failure(Reason.ServerBusy, failure.message())
        : failure;
  }

  @Override
  public String literal(KeyAxis axis, String text) {
    return plain.literal(axis, text);
  }

  @Override
  public LockWaits lockWaits(Session session) {
    return plain.lockWaits(session);
  }

  @Override
  public String countAll() {
    return plain.countAll();
  }
}
