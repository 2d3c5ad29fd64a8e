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

/** A snapshot that a session has entered, and that lasts no longer than its present connection. */
public final class SessionSnapshot implements Snapshots.Open {
  private final Session session;
  private final Connection connection;
  private final String id;
  private final SourceTime takenAt;
  private final boolean shared;
  private final BooleanSupplier stillIn;
  private final String leave;

  /**
   * Marks the snapshot that the session has been put in.
   *
   * @param joined null for a snapshot of its own, which is about to be taken
   * @param leave the statement that puts the session back as it was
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
