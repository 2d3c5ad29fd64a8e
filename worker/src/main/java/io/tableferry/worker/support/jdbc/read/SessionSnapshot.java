package io.tableferry.worker.support.jdbc.read;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A snapshot that one session reads from. It is lost when the session's connection closes. */
public final class SessionSnapshot implements Snapshots.Open {
  private final Session session;
  private final Connection connection;
  private final String id;
  private final SourceTime takenAt;
  private final boolean shared;
  private final BooleanSupplier stillIn;
  private final String leave;

  /**
   * Records the snapshot that the caller has just put the session in.
   *
   * @param joined the shared snapshot; null if the session takes its own
   * @param leave the statement that takes the session out of the snapshot
   */
  public SessionSnapshot(
      Session session,
      @Nullable SharedSnapshot joined,
      SourceTime takenAt,
      BooleanSupplier stillIn,
      String leave) {
    this.session = session;
    this.connection = session.call(open -> open);
    id = joined == null ? UUID.randomUUID().toString() : joined.id();
    this.takenAt = takenAt;
    shared = joined != null;
    this.stillIn = stillIn;
    this.leave = leave;
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public SourceTime takenAt() {
    return takenAt;
  }

  @Override
  public boolean shared() {
    return shared;
  }

  @Override
  public boolean stands() {
    return connected() && stillIn.getAsBoolean();
  }

  @Override
  public void close() {
    try {
      if (connected()) {
        session.execute(leave);
      }
    } catch (MigrationException e) {
      session.close();
    }
  }

  private boolean connected() {
    try {
      return !connection.isClosed();
    } catch (SQLException e) {
      return false;
    }
  }
}
