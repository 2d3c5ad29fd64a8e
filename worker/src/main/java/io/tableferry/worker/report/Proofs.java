package io.tableferry.worker.report;

import io.tableferry.api.Verify;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.compare.Difference;
import io.tableferry.worker.compare.LiveComparison;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.KeyRange;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.report.SignOff.Basis;
import io.tableferry.worker.report.SignOff.Evidence;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.runtime.Numbers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Turns the result of a verification or a comparison into what the report says about a table. */
final class Proofs {
  private Proofs() {}

  static Evidence ofPublish(TablePlan plan, VerificationResult proof) {
    return new Evidence(
        proof.checksum().rows(),
        plan.partitions().count(),
        proof.verify(),
        proof.verify() == Verify.Checksum ? proof.checksum().digest() : null,
        proof.summedInTarget(),
        proof.verifiedAt(),
        proof.pointInTime(),
        allowedLosses(plan, proof.losses()),
        proof.losses().alteredValues(),
        proof.losses().rejectedRows(),
        proof.transformedRows(),
        Basis.Publish);
  }

  /** A comparison of live tables covers every value, whatever spec.verify says. */
  static Evidence ofComparison(
      TablePlan plan, LiveComparison.Figures figures, PointInTime moment, Basis basis) {
    return new Evidence(
        figures.checksum().rows(),
        plan.partitions().count(),
        Verify.Checksum,
        figures.checksum().digest(),
        figures.summedInTarget(),
        moment.asOf(),
        moment,
        allowedLosses(plan, figures.losses()),
        figures.losses().alteredValues(),
        figures.losses().rejectedRows(),
        null,
        basis);
  }

  private static Map<String, Long> allowedLosses(TablePlan plan, Losses found) {
    Map<String, Long> losses = new TreeMap<>();
    for (var pair : plan.mapping().columns()) {
      pair.allowed().forEach(loss -> losses.put(loss + " in " + pair.source().name(), 0L));
    }
    losses.putAll(found.byColumn());
    return losses;
  }

  /** Which rows and columns are read. SQL is not quoted, as it may contain row values. */
  static List<String> selection(TablePlan plan, List<String> leftOut) {
    List<String> scope = new ArrayList<>();
    RowSelection rows = plan.reading().allRows();
    if (rows.relation().query() != null) {
      scope.add("the result of a query");
    }
    if (rows.where() != null) {
      scope.add("only rows that meet its where");
    }
    if (rows.range() instanceof KeyRange range) {
      scope.add("only a range of " + range.column().name());
    }
    if (!leftOut.isEmpty()) {
      scope.add("columns not copied: " + String.join(", ", leftOut));
    }
    new TreeSet<>(rows.relation().expressions().keySet())
        .forEach(column -> scope.add(column + " is computed"));
    return scope;
  }

  /** What an incremental copy may lack. */
  static List<String> increment(TablePlan plan, boolean hadRejects) {
    List<String> scope = new ArrayList<>();
    IncrementSpec increment = plan.reading().increment();
    if (increment != null) {
      scope.add(
          (increment.window().skipsOldRows()
                  ? "only the last run's rows, new or changed by "
                  : "incremental by ")
              + increment.window().column().name()
              + "; deletes are not carried");
      if (increment.window().closed() && !increment.pending().isEmpty()) {
        scope.add("the newest rows wait for open transactions");
      }
      if (increment.window().skipsOldRows() && hadRejects) {
        scope.add("rows were rejected since its last full copy, and may still be missing");
      }
    }
    return scope;
  }

  /** How the published table differs from the verified rows. */
  static List<String> writing(TablePlan plan, @Nullable Evidence proof) {
    List<String> scope = new ArrayList<>();
    if (plan.merging() != null && !plan.merging().mirrorsSource()) {
      scope.add("by " + plan.merging().mode() + ", beside the table's other rows");
    }
    if (proof != null && proof.transformedRows() != null) {
      String published = Numbers.count(proof.transformedRows(), "row");
      scope.add("transformed into %s after it was verified".formatted(published));
    }
    return scope;
  }

  /** How a table differs. It names no key, since a report holds no values from rows. */
  static String difference(LiveComparison.Table table) {
    List<String> parts = new ArrayList<>();
    parts.add(
        "The source has %s, the target %s"
            .formatted(
                Numbers.count(table.sourceRows() + table.unfitRows(), "row"),
                Numbers.number(table.targetRows())));
    add(parts, "", table.unfitRows(), "of the source would not fit the target");
    Difference found = table.difference();
    if (found != null) {
      String atLeast = found.complete() ? "" : "at least ";
      add(parts, atLeast, found.missing().count(), "only in the source");
      add(parts, atLeast, found.extra().count(), "only in the target");
      add(parts, atLeast, found.changed().count(), "changed");
      add(parts, atLeast, found.doubled().count(), "too many in the target");
      if (!found.columns().isEmpty()) {
        parts.add("columns that differ: " + String.join(", ", found.columns()));
      }
    }
    return String.join("; ", parts) + ". Run tableferry verify to see which rows.";
  }

  private static void add(List<String> parts, String atLeast, long rows, String what) {
    if (rows > 0) {
      parts.add(atLeast + Numbers.count(rows, "row") + " " + what);
    }
  }
}
