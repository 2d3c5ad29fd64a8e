package io.tableferry.worker.load;

import static java.util.stream.Collectors.partitioningBy;

import io.tableferry.contract.Demand;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.load.ParallelReads.Loaded;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Snapshots;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/**
 * Does the long parts of verifying a unit's large tables on several connections: second reads,
 * counts, read-backs and index builds. The {@link Verifier} then judges each table by the results,
 * and does by itself whatever is missing.
 */
final class ParallelChecks {
  /** The least work, in rows, that is worth more connections and a few more requests. */
  private static final long MIN_WORK = 5_000;

  /** A table of this size is read back in at least two slices. */
  private static final long MIN_SLICED_ROWS = 200_000;

  private final StepContext context;
  private final ParallelSessions sessions;
  private final ParallelReads reads;
  private final Set<String> begun = new HashSet<>();

  /** The results, by a copy's scope. A point in time is empty if the source has changed. */
  private final Map<String, Optional<PointInTime>> pointsInTime = new ConcurrentHashMap<>();

  private final Map<String, WorkTableRows> rows = new ConcurrentHashMap<>();
  private final Map<String, MigrationException> errors = new ConcurrentHashMap<>();

  ParallelChecks(StepContext context, ParallelSessions sessions, ParallelReads reads) {
    this.context = context;
    this.sessions = sessions;
    this.reads = reads;
  }

  static boolean isLarge(TableCopy copy) {
    return work(copy) >= MIN_WORK;
  }

  static long work(TableCopy copy) {
    return copy.plan().reading().size().work();
  }

  /** Throws the error that a thread has met with this copy, if there was one. */
  void throwErrorOf(TableCopy copy) {
    MigrationException error = errors.get(copy.runOnceScope());
    if (error != null) {
      throw error;
    }
  }

  Optional<PointInTime> pointInTime(TableCopy copy, Supplier<Optional<PointInTime>> otherwise) {
    String scope = copy.runOnceScope();
    return pointsInTime.containsKey(scope)
        ? pointsInTime.getOrDefault(scope, Optional.empty())
        : otherwise.get();
  }

  WorkTableRows rows(TableCopy copy, Supplier<WorkTableRows> otherwise) {
    return Optional.ofNullable(rows.get(copy.runOnceScope())).orElseGet(otherwise);
  }

  /** Records that the copy's rows are those that the source had at this time. */
  void shows(TableCopy copy, PointInTime time) {
    pointsInTime.put(copy.runOnceScope(), Optional.of(time));
  }

  /** Checks those of the copies that are large, and that it has not been given before. */
  void run(List<TableCopy> copies, List<PartialChecksum> shares) {
    int threads = Demand.readBackThreads(context.migration());
    List<TableCopy> large =
        copies.stream()
            .filter(copy -> copy.state() == TableCopy.State.Copying && isLarge(copy))
            .filter(copy -> begun.add(copy.runOnceScope()))
            .sorted(Comparator.comparingLong(ParallelChecks::work).reversed())
            .toList();
    if (threads == 1 || (large.size() == 1 && large.get(0).plan().partitions().count() == 1)) {
      return;
    }
    List<Loaded> tables =
        large.stream().flatMap(copy -> Loaded.of(context.target(), copy).stream()).toList();
    try {
      readSourceAgain(tables, shares);
    } catch (MigrationException e) {
      if (!e.reason().canConcernOneTable()) {
        throw e;
      }
      context.source().close(); // the table's Verifier meets the same error, and reports it
    }
    if (tables.size() > 1) {
      establishTimes(tables, shares);
      checkWorkTables(threads, tables, shares);
    }
  }

  private void readSourceAgain(List<Loaded> tables, List<PartialChecksum> shares) {
    if (!reads.possible()) {
      return;
    }
    Snapshots snapshots = context.source().snapshots();
    Map<Boolean, List<Loaded>> byShared =
        tables.stream()
            .filter(table -> !hasResult(table))
            .filter(table -> check(context, table).needsSecondRead(sharesOf(table, shares)))
            .collect(
                partitioningBy(
                    table -> {
                      RowSelection all = table.copy().plan().reading().allRows();
                      return snapshots.isolates(all) && snapshots.shares(all);
                    }));
    List<Loaded> shared = byShared.getOrDefault(true, List.of());
    List<Loaded> others = new ArrayList<>(byShared.getOrDefault(false, List.of()));
    if (!shared.isEmpty()
        && !reads.holding(
            shared.stream().map(Loaded::copy).toList(),
            held ->
                keep(
                    held.snapshot().time().with(Guarantee.Snapshot),
                    reads.compare(shared, held)))) {
      others.addAll(shared);
    }
    if (!others.isEmpty()) {
      PointInTime beforeReading = snapshots.now().with(Guarantee.Unchanged);
      keep(beforeReading, reads.compare(others, null));
    }
  }

  private void keep(PointInTime time, Map<String, Boolean> unchanged) {
    unchanged.forEach(
        (scope, same) -> pointsInTime.put(scope, same ? Optional.of(time) : Optional.empty()));
  }

  /** This counts the source's rows where that is needed. A counted snapshot takes no connection. */
  private void establishTimes(List<Loaded> tables, List<PartialChecksum> shares) {
    if (!reads.possible()) {
      context.source().close(); // so that the one thread stays within the source's limit
    }
    each(
        Demand.sourceThreads(context.migration()),
        tables.stream().filter(table -> !hasResult(table)).toList(),
        (own, table) -> {
          ConsistencyCheck check = check(own, table);
          List<PartialChecksum> ofTable = sharesOf(table, shares);
          if (check.needsSecondRead(ofTable)) {
            Verifier.requireSameColumns(own, table.copy());
          }
          pointsInTime.put(table.copy().runOnceScope(), check.establish(ofTable));
        });
  }

  private void checkWorkTables(int threads, List<Loaded> all, List<PartialChecksum> shares) {
    List<Loaded> tables =
        all.stream()
            .filter(table -> pointInTime(table.copy(), Optional::empty).isPresent())
            .filter(table -> context.target().partitions(table.copy()).loadedTable().isPresent())
            .toList();
    long total = tables.stream().mapToLong(Loaded::rowsRead).sum();
    for (Loaded table : tables) {
      // One thread would still be reading such a table after the others have ended.
      if (table.rowsRead() > total / threads && table.rowsRead() >= MIN_SLICED_ROWS) {
        try {
          readWorkTable(context, table, shares);
        } catch (MigrationException e) {
          if (!e.reason().canConcernOneTable()) {
            throw e;
          }
          errors.put(table.copy().runOnceScope(), e);
          context.target().close();
        }
      }
    }
    each(
        threads,
        tables.stream().filter(table -> !errors.containsKey(table.copy().runOnceScope())).toList(),
        (own, table) -> {
          // An index build would blame the source for rows that the work table alone has.
          if (readWorkTable(own, table, shares)) {
            own.target().publisher().buildKeys(table.copy());
          }
        });
  }

  /** Whether the work table has the rows that the receipts describe. */
  private boolean readWorkTable(StepContext own, Loaded table, List<PartialChecksum> shares) {
    TableCopy copy = table.copy();
    own.fence(copy, SessionTag.Role.Publish, 0);
    TableName workTable = own.target().partitions(copy).loadedTable().orElseThrow();
    WorkTableRows found =
        rows(
            copy,
            () ->
                WorkTableRows.of(
                    own, copy, workTable, table.receipts().values(), sharesOf(table, shares)));
    rows.put(copy.runOnceScope(), found);
    return found.match();
  }

  private void each(int threads, List<Loaded> tables, BiConsumer<StepContext, Loaded> work) {
    sessions
        .run(threads, tables, work)
        .forEach(failed -> errors.put(failed.item().copy().runOnceScope(), failed.error()));
  }

  private boolean hasResult(Loaded table) {
    return pointsInTime.containsKey(table.copy().runOnceScope());
  }

  private static ConsistencyCheck check(StepContext own, Loaded table) {
    return new ConsistencyCheck(own, table.copy(), table.receipts().values());
  }

  private static List<PartialChecksum> sharesOf(Loaded table, List<PartialChecksum> shares) {
    return shares.stream().filter(share -> share.isOf(table.copy())).toList();
  }
}
