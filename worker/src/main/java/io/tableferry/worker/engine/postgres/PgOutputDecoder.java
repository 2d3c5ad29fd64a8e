package io.tableferry.worker.engine.postgres;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.spi.cdc.Change;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Turns pgoutput's messages into changes. It knows version 1 of the protocol, which PostgreSQL's
 * manual describes under "Logical Replication Message Formats". In that version the server sends
 * only committed transactions, each whole, in the order of their commits.
 */
final class PgOutputDecoder {
  private static final long NO_TRANSACTION = -1;

  private final String slotName;
  private final long startLsn;
  private final PartitionAncestry ancestry;
  private final List<TableDecoder> tables;

  /** Decoders by relation OID. A partition has several if both it and its parent are captured. */
  private final SetMultimap<Long, TableDecoder> tablesByHeap = LinkedHashMultimap.create();

  /** By relation OID, from its latest Relation message. The list is empty if it is not captured. */
  private final Map<Long, List<TableDecoder.Layout>> layoutsByHeap = new HashMap<>();

  private final Set<TableDecoder> changedInTransaction = new LinkedHashSet<>();
  private final TupleData oldRow = new TupleData();
  private final TupleData newRow = new TupleData();
  private List<TableDecoder.Layout> holdingRows = List.of();
  private long commitLsn = NO_TRANSACTION;
  private int transactionId;
  private boolean startChecked;
  private boolean restored;

  /**
   * @param startLsn the rows of transactions that commit at or before it are left out
   */
  PgOutputDecoder(
      String slotName, long startLsn, PartitionAncestry ancestry, List<TableDecoder> tables) {
    this.slotName = slotName;
    this.startLsn = startLsn;
    this.ancestry = ancestry;
    this.tables = tables;
    tables.forEach(table -> table.heaps().forEach(oid -> tablesByHeap.put(oid, table)));
  }

  /**
   * A Relation message may describe a partition that its transaction has created. So it must wait
   * until the catalog shows that transaction.
   */
  boolean isReadyFor(ByteBuffer message) {
    return message.get(message.position()) != 'R' || ancestry.catchUpTo(transactionId);
  }

  /** Decodes one message. Use its rows, and then call {@link #releaseRows} before the next one. */
  void decode(ByteBuffer message, Consumer<Change> out) {
    byte type = message.get();
    switch (type) {
      case 'B' -> begin(message);
      case 'C' -> commit(message, out);
      case 'R' -> relation(RelationMessage.parse(message));
      case 'I', 'U', 'D' -> row(type, message, out);
      case 'T' -> truncate(message, out);
      case 'M' -> logicalMessage(message);
      // Type and Origin change no row. Types are compared by OID, and every origin is captured.
      case 'Y', 'O' -> {}
      default -> throw protocolError("message type 0x%02X is unknown".formatted(type));
    }
  }

  /** Frees the last row, which may be large, before the next message is read. */
  void releaseRows() {
    holdingRows.forEach(layout -> layout.table().release());
    holdingRows = List.of();
    oldRow.clear();
    newRow.clear();
  }

  static MigrationException protocolError(String detail) {
    return new MigrationException(
        Reason.InternalError,
        "the source sent a replication message that Tableferry cannot read (%s). The sync stops so that no change is skipped. Please report this, with the version of PostgreSQL."
            .formatted(detail));
  }

  private void begin(ByteBuffer message) {
    if (commitLsn != NO_TRANSACTION) {
      throw protocolError("Begin came inside a transaction");
    }
    commitLsn = message.getLong();
    message.getLong(); // time of the commit
    transactionId = message.getInt();
    if (LogPositions.isCommit(startLsn)) {
      checkStart(commitLsn);
    }
  }

  private void logicalMessage(ByteBuffer message) {
    message.get(); // flags
    long lsn = LogPositions.lsn(LogPositions.marker(message.getLong()));
    if (!LogPositions.isCommit(startLsn)
        && lsn >= startLsn
        && RelationMessage.string(message).equals(slotName)) {
      checkStart(lsn);
    }
  }

  /**
   * The server sends the commit or marker at the start position before any later one. If another
   * comes first, the server was restored to an earlier point and has written different WAL since.
   */
  private void checkStart(long lsn) {
    restored |= !startChecked && lsn != startLsn;
    startChecked = true;
  }

  /** The server sends this before the first change of a table or partition, and again after DDL. */
  private void relation(RelationMessage relation) {
    long heap = relation.oid();
    Set<Long> roots = ancestry.rootsOf(heap);
    if (!roots.isEmpty()) {
      tablesByHeap.putAll(
          heap, tables.stream().filter(table -> roots.contains(table.root())).toList());
    }
    layoutsByHeap.put(
        heap, tablesByHeap.get(heap).stream().map(table -> table.layout(relation)).toList());
  }

  private void row(byte type, ByteBuffer message, Consumer<Change> out) {
    List<TableDecoder.Layout> layouts = layoutsOf(message.getInt());
    if (layouts.isEmpty()) {
      return;
    }
    // An update has the old row (O) under REPLICA IDENTITY FULL. Otherwise it has the old key (K),
    // but only if the key has changed or is stored out of line.
    boolean hasOld = type == 'D' || (type == 'U' && message.get(message.position()) != 'N');
    boolean hasNew = type != 'D';
    int columns = layouts.get(0).width();
    if (hasOld) {
      oldRow.read(message, "KO", columns);
    }
    if (hasNew) {
      newRow.read(message, "N", columns);
    }
    if (message.hasRemaining()) {
      throw protocolError("a change has bytes after its last row");
    }
    if (hasOld && hasNew) {
      newRow.fillUnchangedFrom(oldRow);
    }
    holdingRows = layouts;
    for (TableDecoder.Layout layout : layouts) {
      changedInTransaction.add(layout.table());
      layout.table().row(layout, hasOld ? oldRow : null, hasNew ? newRow : null, out);
    }
  }

  private void truncate(ByteBuffer message, Consumer<Change> out) {
    int heaps = message.getInt();
    message.get(); // options; the tables that CASCADE has reached are listed too
    for (int index = 0; index < heaps; index++) {
      for (TableDecoder.Layout layout : layoutsOf(message.getInt())) {
        changedInTransaction.add(layout.table());
        layout.table().truncate(layout.heap(), out);
      }
    }
  }

  /** Empty if the change is not wanted: its table is not captured, or it precedes the start LSN. */
  private List<TableDecoder.Layout> layoutsOf(int heap) {
    List<TableDecoder.Layout> layouts = layoutsByHeap.get(Integer.toUnsignedLong(heap));
    if (layouts == null || commitLsn == NO_TRANSACTION) {
      throw protocolError("a change came before its Begin or Relation message");
    }
    return commitLsn > startLsn ? layouts : List.of();
  }

  private void commit(ByteBuffer message, Consumer<Change> out) {
    if (message.get() != 0 || message.getLong() != commitLsn) {
      throw protocolError("Commit has unknown flags, or does not match Begin");
    }
    LogPosition position = LogPositions.of(commitLsn);
    commitLsn = NO_TRANSACTION;
    changedInTransaction.forEach(table -> table.endTransaction(position, out));
    changedInTransaction.clear();
    if (restored) {
      for (TableDecoder table : tables) {
        out.accept(
            new Change.Broken(table.name(), WalReader.lost(PostgresSlot.RESTORED).failure()));
      }
    }
    out.accept(new Change.Commit(position));
  }
}
