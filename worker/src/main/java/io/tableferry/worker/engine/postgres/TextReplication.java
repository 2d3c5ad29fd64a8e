package io.tableferry.worker.engine.postgres;

import io.debezium.connector.postgresql.TypeRegistry;
import io.debezium.connector.postgresql.connection.Lsn;
import io.debezium.connector.postgresql.connection.MessageDecoder;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.connector.postgresql.connection.ReplicationStream;
import io.debezium.connector.postgresql.connection.WalPositionLocator;
import io.debezium.connector.postgresql.spi.SlotCreationResult;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;

/**
 * Passes a slot's messages to Debezium's decoder, but describes each table as a keyless one of text
 * columns, under an alias. Debezium then converts no value, fills in no default, splits no update
 * and parses no name. Its own connection would also make a missing slot anew.
 */
final class TextReplication implements ReplicationConnection, ReplicationStream {
  private final WalReader wal;
  private final PostgresStream feed;
  private final MessageDecoder decoder;
  private final TypeRegistry types;
  private final Map<Long, RelationMessage> described = new HashMap<>();
  private long transaction;
  private int transactionId;
  private boolean metStart;

  TextReplication(WalReader wal, PostgresStream feed, MessageDecoder decoder, TypeRegistry types) {
    this.wal = wal;
    this.feed = feed;
    this.decoder = decoder;
    this.types = types;
  }

  @Override
  public boolean readPending(ReplicationMessageProcessor processor)
      throws SQLException, InterruptedException {
    ByteBuffer message = wal.poll();
    if (message == null) {
      return false;
    }
    int at = message.position();
    switch (message.get(at)) {
      case 'R' -> describe(RelationMessage.parse(message), processor);
      case 'B' -> {
        begin(message.getLong(at + 1));
        transactionId = message.getInt(at + 17);
        decoder.processMessage(message, processor, types);
      }
      case 'I', 'U', 'D' -> {
        if (transaction > wal.start()
            && feed.wants(Integer.toUnsignedLong(message.getInt(at + 1)))) {
          decoder.processMessage(message, processor, types);
        }
      }
      case 'T' -> {
        if (transaction > wal.start()) {
          decoder.processMessage(message, processor, types);
        }
      }
      case 'M' -> mark(message.getLong(at + 2), RelationMessage.string(message.position(at + 10)));
      case 'Y', 'O' -> {} // types and origins
      default -> decoder.processMessage(message, processor, types);
    }
    return true;
  }

  private void begin(long commit) {
    transaction = commit;
    if (LogPositions.isCommit(wal.start())) {
      meet(commit);
    }
  }

  private void mark(long end, String prefix) {
    long lsn = LogPositions.lsn(LogPositions.mark(end));
    if (!LogPositions.isCommit(wal.start())
        && lsn >= wal.start()
        && prefix.equals(wal.slotName())) {
      meet(lsn);
    }
  }

  /**
   * A stream meets the commit or mark that it starts at before any later one, unless the log has
   * been written anew.
   */
  private void meet(long lsn) {
    if (!metStart && lsn != wal.start()) {
      feed.diverged();
    }
    metStart = true;
  }

  private void describe(RelationMessage relation, ReplicationMessageProcessor processor)
      throws SQLException, InterruptedException {
    // A table is described again once it has been attached.
    if (feed.adopts(relation.oid(), transactionId)) {
      described.remove(relation.oid());
    }
    // The server repeats itself after each ANALYZE, and Debezium would ask the catalog each time.
    if (feed.wants(relation.oid()) && !relation.equals(described.put(relation.oid(), relation))) {
      decoder.processMessage(relation.asText(feed.alias(relation)), processor, types);
    }
  }

  /** Debezium puts it into each record's offset. */
  @Override
  public Lsn lastReceivedLsn() {
    return Lsn.valueOf(transaction);
  }

  @Override
  public Lsn startLsn() {
    return Lsn.valueOf(wal.start());
  }

  @Override
  public ReplicationStream startStreaming(WalPositionLocator locator) {
    return this;
  }

  @Override
  public ReplicationStream startStreaming(Lsn offset, WalPositionLocator locator) {
    return this;
  }

  @Override
  public Optional<SlotCreationResult> createReplicationSlot() {
    return Optional.empty();
  }

  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public void read(ReplicationMessageProcessor processor) {
    throw new UnsupportedOperationException("the connector polls");
  }

  @Override
  public void reconnect() {
    throw new UnsupportedOperationException("the connector has no offset to search for");
  }

  // The rest is the WalReader's business.

  @Override
  public void initConnection() {}

  @Override
  public void flushLsn(Lsn lsn) {}

  @Override
  public void startKeepAlive(ExecutorService unused) {
    unused.shutdown();
  }

  @Override
  public void stopKeepAlive() {}

  @Override
  public void close() {}
}
