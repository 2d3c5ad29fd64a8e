package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.contract.UnitReport;
import io.tableferry.operator.children.Pods;
import io.tableferry.resource.CopiedIndexes;
import io.tableferry.resource.MigrationRunStatus;
import io.tableferry.resource.Progress;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Adds up a run's progress. A published unit counts as its publish step reported it. For any other
 * unit, the rows of its finished copy pods are added to the latest reports of running ones.
 */
final class Totals {
  private final MigrationRunStatus status;
  private final Observed seen;
  private final Map<String, CopiedIndexes> copied = new TreeMap<>();
  private Tally done;
  private final int allTables;
  private boolean partlyPublished;
  private int allPartitions;
  private long rowsLeft;

  Totals(RunPlan plan, MigrationRunStatus status, Map<Step, Job> jobs, Observed seen) {
    this.status = status;
    this.seen = seen;
    done = plan.alreadyPublished();
    allTables = plan.allTables();
    allPartitions = done.partitions();
    for (Unit unit : plan.units()) {
      Step copy = plan.copy(unit);
      Tally published = status.reportOf(copy).published();
      Tally ofUnit = published != null ? published : copying(unit, copy, jobs.get(copy));
      done = done.plus(ofUnit);
      UnitReport.Failed failed = status.reportOf(copy).failed();
      if (published == null && failed != null && failed.publishedTables() > 0) {
        done = done.plus(new Tally(failed.publishedTables(), 0, 0, 0, 0, 0, null));
        partlyPublished = true;
      }
      // A table that had to be read again in one piece has fewer partitions than were planned.
      allPartitions += published != null ? published.partitions() : unit.partitions();
      if (published == null && ofUnit.partitions() < unit.partitions()) {
        rowsLeft += Math.max(0, unit.estimatedRows() - ofUnit.rows());
      }
    }
  }

  Tally done() {
    return done;
  }

  /** Whether a failed unit has published some of its tables. */
  boolean partlyPublished() {
    return partlyPublished;
  }

  Map<String, CopiedIndexes> copied() {
    return copied;
  }

  Progress progress() {
    Throughput throughput = Throughput.after(status.progress(), done.rows(), seen.now());
    return new Progress(
        done.tables() + "/" + allTables,
        done.partitions() + "/" + allPartitions,
        done.rows(),
        throughput.rowsPerSecond(),
        throughput.eta(rowsLeft),
        throughput.sample());
  }

  private Tally copying(Unit unit, Step step, @Nullable Job job) {
    Map<Integer, Tally> lastReports = new HashMap<>();
    requireNonNullElse(status.reportOf(step).copying(), Map.<String, UnitReport.Copying>of())
        .values()
        .forEach(
            slot -> lastReports.put(slot.index(), Tally.copied(slot.partitions(), slot.rows())));
    CopiedIndexes finished =
        status.copied().getOrDefault(UnitReport.key(step), new CopiedIndexes("", 0));
    if (job != null && job.getStatus().getCompletedIndexes() != null) {
      finished = catchUp(finished, job, lastReports);
    }
    BitSet indexes = parse(finished.indexes());
    if (!indexes.isEmpty()) {
      copied.put(UnitReport.key(step), finished);
    }
    lastReports.keySet().removeIf(indexes::get);
    return lastReports.values().stream()
        .reduce(
            Tally.copied(indexes.stream().map(unit::partitionsOf).sum(), finished.rows()),
            Tally::plus);
  }

  private CopiedIndexes catchUp(CopiedIndexes noted, Job job, Map<Integer, Tally> lastReports) {
    String completed = job.getStatus().getCompletedIndexes();
    BitSet fresh = parse(completed);
    BitSet counted = parse(noted.indexes());
    if (!counted.stream().allMatch(fresh::get)) {
      // The Job was deleted and created again, and has not yet repeated the indexes that we
      // counted.
      return noted;
    }
    fresh.andNot(counted);
    Map<Integer, Tally> reported = new HashMap<>(lastReports);
    for (Pod pod : seen.podsOf(job)) {
      if (Pods.inPhase(pod, "Succeeded") && fresh.get(Pods.index(pod))) {
        Pods.report(pod).ifPresent(report -> reported.put(Pods.index(pod), report.tally()));
      }
    }
    return new CopiedIndexes(
        completed,
        noted.rows()
            + fresh.stream()
                .mapToLong(index -> reported.getOrDefault(index, Tally.NONE).rows())
                .sum());
  }

  /** Reads ranges such as {@code 0-3,7}. */
  private static BitSet parse(String ranges) {
    BitSet indexes = new BitSet();
    for (String range : Splitter.on(',').omitEmptyStrings().split(ranges)) {
      List<String> ends = Splitter.on('-').splitToList(range);
      indexes.set(Integer.parseInt(ends.get(0)), Integer.parseInt(ends.get(ends.size() - 1)) + 1);
    }
    return indexes;
  }
}
