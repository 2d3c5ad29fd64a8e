package io.tableferry.worker.load;

import io.tableferry.api.TargetLoss;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.TableSearch;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Target;
import java.util.Optional;

/**
 * Keeps a source without any rows from emptying the target. Such a source is usually the wrong
 * database, or a failed export.
 */
final class EmptySource {
  private final StepContext context;
  private final Target target;
  private boolean sourceHasRows;

  EmptySource(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  /**
   * Checks a Replace that has read no rows.
   *
   * @return false if the source table has rows now, and must be read again
   */
  boolean confirm(TableCopy copy) {
    TablePlan plan = copy.plan();
    if (!target.catalog().hasRows(plan.target())) {
      return true;
    }
    if (!context.migration().spec().target().allows(TargetLoss.EmptySource)) {
      // The source table may have been empty only while someone reloaded it, so look again.
      if (!plan.readsAgain() && plan.following() == null && hasRows(plan)) {
        if (context.source().snapshots().isolates(plan.reading().allRows())) {
          return false;
        }
        throw context.refuse(
            copy,
            Reason.SourceChanged,
            "the source table was empty when it was read, and has rows now. Retry to copy them.");
      }
      sourceHasRows = sourceHasRows || anyTableHasRows();
      if (!sourceHasRows) {
        throw context.refuse(
            copy,
            Reason.TargetNotEmpty,
            "the source gives no rows, for this table or any other, so the target's rows were left as they were. Check the source and any where. To empty the target, set target.allow: [EmptySource].");
      }
    }
    context
        .listener()
        .note(
            plan.target()
                + ": the source table has no rows, so all rows of the target table are removed.");
    return true;
  }

  /** Refuses a transform that leaves no rows, if publishing it would empty the target table. */
  void checkTransform(TableCopy copy, VerificationResult proof) {
    MergeSpec merging = copy.plan().merging();
    if (proof.publishedRows() == 0
        && proof.checksum().rows() > 0
        && merging != null
        && merging.mode() == WriteMode.Replace
        && !context.migration().spec().target().allows(TargetLoss.EmptySource)
        && target.catalog().hasRows(copy.plan().target())) {
      throw context.refuse(
          copy,
          Reason.TargetNotEmpty,
          "the transform gives no rows, so the target's rows were left as they were. Check it. To empty the target, set target.allow: [EmptySource].");
    }
  }

  /** Asks the source, not the ledger, since other workers may not have read their tables yet. */
  private boolean anyTableHasRows() {
    return new TableSearch(context, new PlanFindings())
        .find().stream().flatMap(table -> latestPlan(table).stream()).anyMatch(this::hasRows);
  }

  private Optional<TablePlan> latestPlan(TableSearch.Wanted table) {
    return target
        .ledger()
        .history(LedgerKeys.ofTable(target.catalog().canonical(table.target())))
        .stream()
        .filter(copy -> copy.owner().equals(context.migration().qualifiedName()))
        .map(TableCopy::plan)
        .reduce((older, newer) -> newer);
  }

  /**
   * Whether the source table has a row that can be copied. False if it can no longer be read as
   * planned.
   */
  private boolean hasRows(TablePlan plan) {
    try (SourceRows rows = SourceRows.read(context, plan, plan.reading().allRows().within(null))) {
      return rows.read(new Batch(plan.mapping().columns().size()));
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return false;
    }
  }
}
