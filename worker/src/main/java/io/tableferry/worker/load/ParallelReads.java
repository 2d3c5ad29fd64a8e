package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Demand;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.UnitPacker.Part;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lets a publish step read the source's partitions on several connections. */
final class ParallelReads {
  private final StepContext context;
  private final Step step;
  private final ParallelSessions sessions;
  private final int threads;

  /** Work on one partition. {@code snapshot} is the open snapshot of the thread's source. */
  interface Reader {
    void read(StepContext own, Part part, Snapshots.@Nullable Open snapshot);
  }

  /** A copy that has all of its receipts. */
  record Loaded(TableCopy copy, Map<Integer, Receipt> receipts) {
    /** Empty if a partition of the copy has no receipt. */
    static Optional<Loaded> of(Target target, TableCopy copy) {
      return Optional.of(new Loaded(copy, target.partitions(copy).receipts()))
          .filter(table -> table.receipts().size() == copy.plan().partitions().count());
    }

    long rowsRead() {
      return receipts.values().stream().mapToLong(Receipt::rowsRead).sum();
    }
  }

  ParallelReads(StepContext context, Step step, ParallelSessions sessions) {
    this.context = context;
    this.step = step;
    this.sessions = sessions;
    threads = Demand.sourceThreads(context.migration());
  }

  /** Whether the source's limits leave room for several readers. */
  boolean possible() {
    return threads > 1;
  }

  /** Runs the work while a new shared snapshot is held. False if the source refuses one. */
  @SuppressWarnings("try") // the resource only has to be open
  boolean holding(List<TableCopy> copies, Consumer<Snapshots.Held> work) {
    SnapshotHolds holds = new SnapshotHolds(context);
    try (Shutdown delayed = Shutdown.delay()) {
      Snapshots.Held held = null;
      try {
        held =
            context
                .source()
                .snapshots()
                .sharing()
                .orElseThrow()
                .hold(
                    holds.prefix(step),
                    copies.stream().map(copy -> copy.plan().reading().allRows()).toList());
        work.accept(held);
        return true;
      } catch (MigrationException e) {
        if (held != null || e.reason().isTransient()) {
          throw e;
        }
        return false;
      } finally {
        if (held != null) {
          held.close();
        }
        holds.leave(step);
      }
    }
  }

  /**
   * Reads the copies' partitions again, and compares them with their receipts. The source's count
   * shows that the partitions missed no row.
   *
   * @return by a copy's scope, whether it is unchanged. A copy is absent if a read has failed.
   */
  Map<String, Boolean> compare(List<Loaded> tables, Snapshots.@Nullable Held held) {
    Map<String, Loaded> byScope = new HashMap<>();
    Map<String, AtomicInteger> unread = new HashMap<>();
    for (Loaded table : tables) {
      byScope.put(table.copy().runOnceScope(), table);
      unread.put(table.copy().runOnceScope(), new AtomicInteger(table.receipts().size()));
    }
    Set<String> unreadable = ConcurrentHashMap.newKeySet();
    Map<String, Boolean> unchanged = new ConcurrentHashMap<>();
    each(
        tables.stream().map(Loaded::copy).toList(),
        held,
        (own, part, snapshot) -> {
          String scope = part.copy().runOnceScope();
          if (unchanged.containsKey(scope) || unreadable.contains(scope)) {
            return;
          }
          try {
            if (!matches(own, requireNonNull(byScope.get(scope)), part.partition(), snapshot)) {
              unchanged.put(scope, false);
            } else if (requireNonNull(unread.get(scope)).decrementAndGet() == 0) {
              unchanged.put(scope, true);
            }
          } catch (MigrationException e) {
            if (!e.reason().isTransient()) {
              unreadable.add(scope);
            }
            throw e;
          }
        });
    return unchanged;
  }

  private static boolean matches(
      StepContext own, Loaded table, int partition, Snapshots.@Nullable Open snapshot) {
    boolean same =
        new ConsistencyCheck(own, table.copy(), table.receipts().values())
                .readsAs(partition, requireNonNull(table.receipts().get(partition)))
            && (partition > 0
                || table.receipts().size() == 1
                || own.source().count(table.copy().plan().reading().allRows()) == table.rowsRead());
    if (snapshot != null) {
      PartitionLoad.requireOpen(snapshot);
    }
    return same;
  }

  /**
   * Reads every partition of the copies, in the held snapshot if there is one. Some may be left
   * unread: see {@link ParallelSessions}.
   */
  List<ParallelSessions.Failed<Part>> each(
      List<TableCopy> copies, Snapshots.@Nullable Held held, Reader reader) {
    AtomicBoolean lost = new AtomicBoolean();
    return sessions.run(
        threads,
        new UnitPacker.Pack(copies, threads).parts(),
        (own, part) -> {
          if (lost.get()) {
            throw snapshotLost();
          }
          try (Snapshots.Open snapshot = enter(own.source().snapshots(), part, held)) {
            reader.read(own, part, snapshot);
          }
        },
        (one, other) -> false,
        () -> {
          // Like any holder, this one gives way to DDL, and to a disk that is nearly full.
          if (held != null && !lost.get() && !held.worthKeeping()) {
            lost.set(true);
            held.close();
          }
        });
  }

  /** Without a shared snapshot, a transaction's own one keeps the read from blocking writers. */
  private static Snapshots.@Nullable Open enter(
      Snapshots snapshots, Part part, Snapshots.@Nullable Held held) {
    RowSelection all = part.copy().plan().reading().allRows();
    // The reader of the first partition also counts the whole table.
    RowSelection rows =
        part.partition() == 0 ? all : part.copy().plan().reading().partition(part.partition());
    if (held != null) {
      return snapshots
          .sharing()
          .flatMap(sharing -> sharing.join(held.snapshot(), rows))
          .orElseThrow(ParallelReads::snapshotLost);
    }
    return snapshots.isolates(all)
        ? snapshots.transactions().orElseThrow().begin(List.of(rows))
        : null;
  }

  private static MigrationException snapshotLost() {
    return new MigrationException(Reason.ServerBusy, "the source's snapshot has ended.");
  }
}
