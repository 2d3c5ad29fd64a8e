package io.tableferry.worker.sync;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a change stream into each table's net changes. Spills to disk to limit memory. */
final class ChangeBuffer implements AutoCloseable {
  private static final long MAX_BYTES_IN_MEMORY =
      Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

  private final ChangeStream stream;

  /** The synced tables of each source table. One source table can feed several targets. */
  private final Map<TableName, List<SyncedTable>> bySource;

  private final Set<SyncedTable> inTransaction = new HashSet<>();
  private final SpillFile spill = new SpillFile();
  private @Nullable LogPosition reached;
  private boolean betweenTransactions = true;
  private long bytesInMemory;
  private long bytes;

  ChangeBuffer(ChangeCapture capture, List<SyncedTable> tables) {
    bySource = tables.stream().collect(Collectors.groupingBy(table -> table.source()));
    stream =
        capture.open(
            tables.stream().map(SyncedTable::captured).toList(),
            tables.stream()
                .map(table -> table.offset.position())
                .min(Comparator.naturalOrder())
                .orElseThrow());
  }

  /** Reads one event. Returns false if none came within the timeout. */
  boolean read(Duration timeout) {
    Change change = stream.next(timeout);
    if (change instanceof Change.Row row) {
      forTablesOf(row.table(), changes -> changes.add(row));
    } else if (change instanceof Change.Truncate truncate) {
      forTablesOf(truncate.table(), NetChanges::truncate);
    } else if (change instanceof Change.Partition partition) {
      forTablesOf(partition.table(), changes -> changes.add(partition));
    } else if (change instanceof Change.Broken broken) {
      forTablesOf(broken.table(), changes -> changes.add(broken.why()));
    } else if (change instanceof Change.Commit commit) {
      end(commit.position());
    }
    if (bytesInMemory > MAX_BYTES_IN_MEMORY) {
      spillLargest();
    }
    return change != null;
  }

  private void forTablesOf(TableName source, Consumer<NetChanges> action) {
    betweenTransactions = false;
    for (SyncedTable table : bySource.getOrDefault(source, List.of())) {
      if (table.streams()) {
        inTransaction.add(table);
        NetChanges changes = table.changes();
        long before = changes.nets().weight();
        action.accept(changes);
        grow(changes.nets().weight() - before);
      }
    }
  }

  /** Ends a transaction, and drops its changes for each table that has already applied it. */
  private void end(LogPosition position) {
    for (SyncedTable table : inTransaction) {
      if (!table.offset.position().isBefore(position)) {
        table.pending().ifPresent(changes -> grow(-changes.nets().weight()));
        table.dropChanges();
      }
    }
    inTransaction.clear();
    betweenTransactions = true;
    reached = position;
  }

  private void grow(long by) {
    bytesInMemory += by;
    bytes += by;
  }

  private void spillLargest() {
    List<NetMap> maps =
        bySource.values().stream()
            .flatMap(List::stream)
            .flatMap(table -> table.pending().stream())
            .map(NetChanges::nets)
            .sorted(Comparator.comparingLong(NetMap::weight).reversed())
            .toList();
    bytesInMemory = maps.stream().mapToLong(NetMap::weight).sum();
    for (NetMap map : maps) {
      if (bytesInMemory > MAX_BYTES_IN_MEMORY / 2) {
        bytesInMemory -= map.weight();
        map.spillTo(spill);
      }
    }
  }

  /** The position of the last commit. Empty while a transaction is only partly read. */
  Optional<LogPosition> reached() {
    return Optional.ofNullable(betweenTransactions ? reached : null);
  }

  /** Whether the changes in memory and on disk reach {@code times * MAX_BYTES_IN_MEMORY}. */
  boolean holds(double times) {
    return bytes >= times * MAX_BYTES_IN_MEMORY;
  }

  /** To be called when all buffered changes have been applied. */
  void clear() {
    spill.close();
    bytes = 0;
    bytesInMemory = 0;
  }

  void acknowledge(LogPosition position) {
    stream.acknowledge(position);
  }

  @Override
  public void close() {
    bySource.values().stream().flatMap(List::stream).forEach(SyncedTable::dropChanges);
    spill.close();
    stream.close();
  }
}
