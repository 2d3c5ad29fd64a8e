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
import io.tableferry.worker.spi.Snapshots;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Foresees what writes to the source will do to a copy, and what a copy will do to its writers. */
final class ConsistencyPlanner {
  private static final Duration WATCH = Duration.ofMillis(500);

  private final StepContext context;
  private final PlanFindings findings;
  private final Snapshots snapshots;

  ConsistencyPlanner(StepContext context, PlanFindings findings) {
    this.context = context;
    this.findings = findings;
    snapshots = context.source().snapshots();
  }

  List<Planner.Pending> acrossTables(List<Planner.Pending> tables) {
    if (!tables.isEmpty()) {
      noteLag();
    }
    if (tables.isEmpty() || context.migration().spec().consistency() == Consistency.Frozen) {
      return tables;
    }
    noteBlockedWriters(tables);
    noteSnapshots(tables);
    Map<String, Long> writes = new HashMap<>();
    for (Planner.Pending table : tables) {
      if (needsQuiet(table.plan())) {
        snapshots.writes(rows(table)).ifPresent(count -> writes.put(table.tableKey(), count));
      }
    }
    if (!writes.isEmpty()) {
      Uninterruptibles.sleepUninterruptibly(WATCH);
    }
    return tables.stream()
        .map(
            table -> {
              Long before = writes.get(table.tableKey());
              return before == null || snapshots.writes(rows(table)).orElse(before) == before
                  ? table
                  : beingWritten(table);
            })
        .toList();
  }

  private void noteLag() {
    SourceTime time = snapshots.now();
    if (time.lag() != null) {
      findings.note(
          "connection " + context.migration().source().name(),
          "is %s. What its primary has committed after %s may be missing."
              .formatted(time.lag().describe(), time.at()));
    }
  }

  private boolean needsQuiet(TablePlan plan) {
    RowSelection rows = plan.reading().allRows();
    return context.consistencyOf(plan) == Consistency.Snapshot
        && !snapshots.shares(rows)
        && (plan.partitions().count() > 1 || !snapshots.isolates(rows));
  }

  private Planner.Pending beingWritten(Planner.Pending table) {
    if (!snapshots.isolates(rows(table))) {
      String message =
          "is being written, and the source has no snapshot to read it in. Stop the writes, "
              + snapshots.waysToSnapshots().stream()
                  .map(way -> "or " + way + ", ")
                  .collect(joining())
              + "or accept rows of different moments with consistency: PerPartition.";
      // The writes may be to other rows than those that are asked for.
      if (rows(table).whole()) {
        findings.add(Reason.SourceChanging, table.plan().source(), message);
      } else {
        findings.note(table.plan().source(), message);
      }
      return table;
    }
    findings.note(
        table.plan().source(),
        "is being written, and partitions cannot share a snapshot on this source, so it is read as one partition, in one snapshot transaction.");
    return table.with(table.plan().whole());
  }

  private void noteSnapshots(List<Planner.Pending> tables) {
    String connection = "connection " + context.migration().source().name();
    if (context.migration().source().allowsDatabaseSnapshots()
        && Demand.hasRoomToHold(context.migration())
        && tables.stream().anyMatch(this::readsSharedSnapshot)) {
      findings.note(
          connection,
          "the run creates one database snapshot, as databaseSnapshots allows, and drops it when the rows are copied. Until then it takes disk space beside the data files, and slows writes.");
    } else if (tables.stream().anyMatch(table -> needsQuiet(table.plan()))) {
      List<String> ways = snapshots.waysToSnapshots();
      if (!ways.isEmpty()) {
        findings.note(
            connection,
            "has no snapshot to read in, so tables are read twice, and one that changes meanwhile is not published. To avoid that, "
                + String.join(", or ", ways)
                + ".");
      }
    }
  }

  private void noteBlockedWriters(List<Planner.Pending> tables) {
    snapshots
        .statementToUnblockWriters()
        .filter(statement -> !tables.stream().allMatch(this::readsSharedSnapshot))
        .ifPresent(
            statement ->
                findings.note(
                    "connection " + context.migration().source().name(),
                    "reads take locks that writers must wait for. To avoid that, run: "
                        + statement));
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
