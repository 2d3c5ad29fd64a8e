package io.tableferry.worker.engine.postgres;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.jdbc.Session;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The replication connection: pgoutput's messages from a position on. Only {@link #acknowledge}
 * moves the slot.
 */
final class WalReader implements AutoCloseable {
  /**
   * The server hangs up on a client that is silent for wal_sender_timeout, even one that is not
   * reading.
   */
  private static final Duration STATUS_EVERY = Duration.ofSeconds(1);

  /** Longer than a sync leaves between two marks. */
  private static final Duration SILENCE = Duration.ofSeconds(5);

  private final Session session;
  private final PostgresSlot slot;
  private final long start;
  private final Connection connection;
  private final PGReplicationStream stream;
  private final int sender;
  private final ScheduledExecutorService status =
      Executors.newSingleThreadScheduledExecutor(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("slot-status").build());
  private volatile @Nullable SQLException statusFailure;
  private long acknowledged;
  private long heard = System.nanoTime();

  /** It takes over the session and the slot. */
  @SuppressWarnings("FutureReturnValueIgnored") // a failure is kept for the next read
  WalReader(Session session, PostgresSlot slot, long start) {
    this.session = session;
    this.slot = slot;
    this.start = start;
    try {
      connection = session.call(open -> open);
      sender = (int) session.number("SELECT pg_backend_pid()");
      stream = session.call(open -> start(open, slot.name(), start));
      // Asked now that nobody else can move it: the server starts at a slot that is ahead without a
      // word.
      Optional<String> gap = slot.gaps().apply(LogPositions.of(start));
      if (gap.isPresent()) {
        throw lost(gap.get());
      }
      acknowledged = slot.state().orElseThrow().confirmed();
    } catch (RuntimeException e) {
      session.close();
      throw e;
    } finally {
      slot.disconnect();
    }
    status.scheduleWithFixedDelay(
        this::sendStatus, 0, STATUS_EVERY.toMillis(), TimeUnit.MILLISECONDS);
  }

  static MigrationException lost(String cause) {
    return new MigrationException(
        Reason.ChangesLost, cause + ". Load the table again, with a new reload value.");
  }

  private static PGReplicationStream start(Connection connection, String name, long lsn)
      throws SQLException {
    int stall = connection.getNetworkTimeout();
    PGReplicationStream stream =
        connection
            .unwrap(PGConnection.class)
            .getReplicationAPI()
            .replicationStream()
            .logical()
            .withSlotName(name)
            .withStartPosition(LogSequenceNumber.valueOf(lsn))
            .withAutomaticFlush(false)
            .withSlotOption("proto_version", 1)
            .withSlotOption("publication_names", name)
            .withSlotOption("messages", true)
            .start();
    // The driver has shortened it, and would lose its place in a message that came slowly.
    connection.setNetworkTimeout(Runnable::run, stall);
    return stream;
  }

  String slotName() {
    return slot.name();
  }

  long start() {
    return start;
  }

  @Nullable ByteBuffer poll() throws SQLException {
    ByteBuffer message = stream.readPending();
    SQLException failure = statusFailure;
    if (message != null) {
      heard = System.nanoTime();
    } else if (failure != null) {
      throw failure; // the driver takes a closed socket for a quiet one
    } else if (System.nanoTime() - heard > SILENCE.toNanos()) {
      requireSender();
      heard = System.nanoTime();
    }
    return message;
  }

  /**
   * Silence may be right. But a proxy can also keep a connection open that the server has given up.
   */
  private void requireSender() throws SQLException {
    try {
      if (!slot.isSentBy(sender)) {
        throw new SQLException("the server has ended the replication stream", "08006");
      }
    } finally {
      slot.disconnect();
    }
  }

  private void sendStatus() {
    try {
      stream.forceUpdateStatus();
    } catch (SQLException e) {
      statusFailure = e;
    }
  }

  void acknowledge(long lsn) {
    if (lsn > acknowledged) {
      acknowledged = lsn;
      stream.setFlushedLSN(LogSequenceNumber.valueOf(lsn));
      stream.setAppliedLSN(LogSequenceNumber.valueOf(lsn));
    }
  }

  @Override
  public void close() {
    status.execute(this::sendStatus); // not here, since it waits for a read that may hang
    MoreExecutors.shutdownAndAwaitTermination(status, STATUS_EVERY);
    try {
      connection.abort(
          Runnable::run); // ending the stream politely would read its transaction to the end
      slot.settle(sender, acknowledged);
    } catch (SQLException | MigrationException expected) {
      // The source keeps more log than it must, until the next stream.
    } finally {
      session.close();
      slot.disconnect();
    }
  }
}
