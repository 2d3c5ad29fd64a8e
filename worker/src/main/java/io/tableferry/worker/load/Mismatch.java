package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.compare.Difference;
import io.tableferry.worker.compare.WorkTableComparison;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.StepContext;
import java.util.List;

/** Finds where a work table differs from the source, after its verification has failed. */
final class Mismatch {
  private final StepContext context;
  private final TablePlan plan;
  private final List<String> key;

  /** {@code key} has the source's column names, and may be empty. */
  Mismatch(StepContext context, TablePlan plan, List<String> key) {
    this.context = context;
    this.plan = plan;
    this.key = key;
  }

  /**
   * Sentences that name the columns that differ, each after a space, or "" if none is found. The
   * rows' keys go only to the user's terminal.
   *
   * @param read the checksum of the rows that were copied
   */
  String locate(TableName workTable, Checksum read) {
    context
        .listener()
        .note(plan.target() + ": the verification has failed. Comparing again, to find where.");
    WorkTableComparison found;
    try {
      found = WorkTableComparison.of(context, plan, workTable, key);
    } catch (MigrationException e) {
      // The failed verification must be reported, whatever has happened to this comparison.
      context.source().close();
      context.target().close();
      return "";
    }
    Difference difference = found.difference();
    show(difference.changed(), "changed rows");
    show(difference.missing(), "rows only in the source");
    show(difference.extra(), "rows only in the work table");
    show(difference.doubled(), "rows that the work table has too often");
    boolean sameSource = found.source().equals(read);
    List<String> columns = difference.columns();
    // A row whose key was changed is missing under one key, and extra under another.
    if (columns.isEmpty()
        && sameSource
        && difference.missing().count() > 0
        && difference.extra().count() + difference.doubled().count() > 0) {
      columns =
          key.stream().map(name -> plan.mapping().of(name).orElseThrow().target().name()).toList();
    }
    return columns.isEmpty()
        ? ""
        : " Columns that differ: %s.".formatted(PlanFindings.listed(columns))
            + (sameSource
                ? ""
                : " The source has changed since it was read, which may explain some of them.");
  }

  private void show(Difference.Rows rows, String what) {
    if (!rows.keys().isEmpty()) {
      context
          .listener()
          .rowKeys(
              "%s: %s are at %s: %s"
                  .formatted(
                      plan.target(), what, String.join(", ", key), String.join("; ", rows.keys())));
    }
  }
}
