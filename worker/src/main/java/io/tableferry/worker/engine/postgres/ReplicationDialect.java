package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Login;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The dialect of CDC's connections. It treats some errors differently from a copy's dialect. */
final class ReplicationDialect extends PostgresDialect {
  static final Dialect SQL = new ReplicationDialect(false);
  static final Dialect STREAM = new ReplicationDialect(true);

  private static final String REPLICATION = "replication=database&preferQueryMode=simple";

  /** Whether the connection speaks the replication protocol. Such a connection is read-only. */
  private final boolean replication;

  private ReplicationDialect(boolean replication) {
    super(replication);
    this.replication = replication;
  }

  @Override
  public Connection connect(String url, Login login, Duration stall) throws SQLException {
    Connection connection =
        super.connect(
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

  /** A replication session may hold a slot, which only its end releases. */
  @Override
  public boolean reset(Connection connection) {
    return false;
  }

  @Override
  public Failure diagnose(SQLException error, @Nullable String statement) {
    Failure failure = super.diagnose(error, statement);
    if (failure.reason() == Reason.TargetFull) {
      return new Failure(
          Reason.StatementFailed, failure.message()); // the source is full, not the target
    }
    // Retry these. 55006: another worker is using the replication slot. 42704: the slot or the
    // publication was just dropped, and the next attempt will report the lost changes as a gap.
    return Set.of("55006", "42704").contains(String.valueOf(error.getSQLState()))
        ? new Failure(Reason.ServerBusy, failure.message())
        : failure;
  }
}
