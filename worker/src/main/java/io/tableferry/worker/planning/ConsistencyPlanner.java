package io.tableferry.worker.planning;

import static java.util.stream.Collectors.joining;

import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.api.Consistency;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.Snapshots;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Checks how writes to the source will affect a copy, and how the copy will affect the writers. */
final class ConsistencyPlanner {
  private static final Duration WRITE_SAMPLE_TIME = Duration.ofMillis(500);

  private final StepContext context;
  private final PlanFindings findings;
  private final Snapshots snapshots;
  private final String connection;

  ConsistencyPlanner(StepContext context, PlanFindings findings) {
    this.context = context;
    this.findings = findings;
    snapshots = context.source().snapshots();
    connection = "connection " + context.migration().source().name();
  }

  List<Planner.Pending> acrossTables(List<Planner.Pending> tables) {
    if (tables.isEmpty()) {
      return tables;
    }
    noteLag();
    if (context.migration().spec().consistency() == Consistency.Frozen) {
      if (snapshots.plainReadsBlockWriters()) {
        findings.note(
            connection,
            "reads take locks that writers must wait for, and consistency: Frozen uses no snapshot to avoid them. Make sure that no application or maintenance job writes these tables during the copy.");
      }
      return tables;
    }
    noteBlockedWriters(tables);
    noteDatabaseSnapshot(tables);
    noteMissingSnapshots(tables);
    noteRecentWrites(tables);
    Map<String, Long> writes = writes(those(tables, table -> needsNoWrites(table.plan())));
    if (!writes.isEmpty()) {
      Uninterruptibles.sleepUninterruptibly(WRITE_SAMPLE_TIME);
    }
    Map<String, Long> later =
        writes(tables.stream().filter(table -> writes.containsKey(table.tableKey())).toList());
    List<Planner.Pending> planned = new ArrayList<>();
    for (Planner.Pending table : tables) {
      Long before = writes.get(table.tableKey());
      boolean unchanged =
          before == null || before.equals(later.getOrDefault(table.tableKey(), before));
      planned.add(unchanged ? table : beingWritten(table));
    }
    return planned;
  }

  /** The source's count of each table's writes, by table key, where it has one. */
  private Map<String, Long> writes(List<Planner.Pending> tables) {
    Map<String, Long> writes = new HashMap<>();
    ReadAhead.forEach(
        tables,
        table -> snapshots.writes(rows(table)),
        table ->
            snapshots.writes(rows(table)).ifPresent(count -> writes.put(table.tableKey(), count)));
    return writes;
  }

  private static List<Planner.Pending> those(
      List<Planner.Pending> tables, Predicate<Planner.Pending> test) {
    return ReadAhead.map(tables, table -> Optional.of(table).filter(test)).stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private void noteLag() {
    SourceTime time = snapshots.now();
    if (time.lag() != null) {
      findings.note(
          connection,
          "the source is %s. What its primary has committed after %s may be missing."
              .formatted(time.lag().describe(), time.at()));
    }
  }

  private boolean needsNoWrites(TablePlan plan) {
    RowSelection rows = plan.reading().allRows();
    return context.consistencyOf(plan) == Consistency.Snapshot
        && !snapshots.shares(rows)
        && (plan.partitions().count() > 1 || !snapshots.isolates(rows));
  }

  private Planner.Pending beingWritten(Planner.Pending table) {
    if (!snapshots.isolates(rows(table))) {
      String message =
          "the table is being written, and the source has no snapshot to read it in. Stop the writes, %sor accept rows from different points in time with consistency: PerPartition."
              .formatted(otherWays());
      // With a row filter, the writes may not touch the selected rows, so this is only a note.
      if (rows(table).whole()) {
        findings.add(Reason.SourceChanging, table.plan().source(), message);
      } else {
        findings.note(table.plan().source(), message);
      }
      return table;
    }
    findings.note(
        table.plan().source(),
        "the table is being written, and partitions cannot share a snapshot on this source, so it is read as one partition, in one snapshot transaction.");
    return table.with(table.plan().whole());
  }

  private void noteDatabaseSnapshot(List<Planner.Pending> tables) {
    if (context.migration().source().allowsDatabaseSnapshots()
        && Demand.hasRoomToHold(context.migration())
        && tables.stream().anyMatch(this::readsSharedSnapshot)) {
      findings.note(
          connection,
          "the run creates one database snapshot, as databaseSnapshots allows, and drops it when the rows are copied. Until then it takes disk space beside the data files, and slows writes. If the server refuses it and has no snapshot isolation, a write will stop the copy.");
    }
  }

  /**
   * Planning cannot see every write, and none that is still to come. So this note is always given.
   */
  private void noteMissingSnapshots(List<Planner.Pending> tables) {
    List<String> names =
        those(tables, this::hasNoSnapshot).stream()
            .map(table -> table.plan().source().toString())
            .toList();
    if (!names.isEmpty()) {
      findings.note(
          connection,
          "the source gives no snapshot of %s, so a write will stop the copy. That may be found only after the last row, and the table is then not published. Stop the writes first, or read a restored copy, %sor accept rows from different points in time with consistency: PerPartition."
              .formatted(PlanFindings.listed(names), otherWays()));
    }
  }

  /** Only a note, because the user may have stopped the writers a moment ago. */
  private void noteRecentWrites(List<Planner.Pending> tables) {
    List<String> names =
        those(tables, table -> hasNoSnapshot(table) && wasWrittenInTheLastHour(table)).stream()
            .map(table -> table.plan().source().toString())
            .toList();
    if (!names.isEmpty()) {
      findings.note(
          connection,
          "the source has had writes to %s in the last hour. Make sure that they have stopped."
              .formatted(PlanFindings.listed(names)));
    }
  }

  private boolean wasWrittenInTheLastHour(Planner.Pending table) {
    return snapshots.sinceLastWrite(rows(table)).filter(age -> age.toHours() == 0).isPresent();
  }

  /** Files need none, because only the versions that the plan lists are read. */
  private boolean hasNoSnapshot(Planner.Pending table) {
    return context.consistencyOf(table.plan()) == Consistency.Snapshot
        && table.plan().reading().relation().files() == null
        && !snapshots.isolates(rows(table))
        && !(Demand.hasRoomToHold(context.migration()) && readsSharedSnapshot(table));
  }

  private String otherWays() {
    return snapshots.waysToSnapshots().stream().map(way -> "or " + way + ", ").collect(joining());
  }

  private void noteBlockedWriters(List<Planner.Pending> tables) {
    Optional<String> fix = snapshots.wayToUnblockWriters();
    if (fix.isPresent() && !tables.stream().allMatch(this::readsSharedSnapshot)) {
      findings.note(
          connection,
          "reads take locks that writers must wait for. To avoid that, %s.".formatted(fix.get()));
    }
  }

  private boolean readsSharedSnapshot(Planner.Pending table) {
    return context.consistencyOf(table.plan()) == Consistency.Snapshot
        && (table.plan().partitions().count() > 1
            || context.migration().source().allowsDatabaseSnapshots())
        && snapshots.shares(rows(table));
  }

  private static RowSelection rows(Planner.Pending table) {
    return table.plan().reading().allRows();
  }
}
