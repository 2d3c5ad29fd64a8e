package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.WriteMode;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.ClearedColumns;
import io.tableferry.worker.planning.OtherLedgers;
import io.tableferry.worker.planning.OwnRows;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps a publish from removing, clearing or doubling target rows unless the spec allows it. */
final class LiveRowGuard {
  private final StepContext context;
  private final Target target;
  private final TableCopy copy;
  private final TablePlan plan;
  private final MergeSpec merging;
  private final TableName workTable;

  /** Present if mode Create writes over a table that this migration published earlier. */
  private final Optional<OwnRows> ownRows;

  private long rowsBeforeIncrement;

  LiveRowGuard(StepContext context, TableCopy copy, TableName workTable) {
    this.context = context;
    this.target = context.target();
    this.copy = copy;
    this.plan = copy.plan();
    this.merging = requireNonNull(plan.merging());
    this.workTable = workTable;
    ownRows =
        context.migration().spec().target().mode() == WriteMode.Create
                && merging.mode() != WriteMode.Create
            ? TableCopy.lastPublished(target.ledger().history(copy.tableKey()))
                .map(previous -> new OwnRows(target, previous))
            : Optional.empty();
  }

  /**
   * Checks the verified rows against the live table. Returns the table's row count after an Append
   * or Upsert, if that is known.
   */
  @Nullable Long check(Checksum read, OtherLedgers otherLedgers) {
    if (merging.mode() == WriteMode.Upsert && ownRows.isPresent()) {
      rowsBeforeIncrement = ownRows.get().requireNoMoreRows();
      return rowsBeforeIncrement
          + target
              .catalog()
              .inventory()
              .rowsMissingFrom(
                  plan.target(), workTable, plan.published().targetColumns(merging.keys()));
    } else if (merging.mode() == WriteMode.Append) {
      if (!target.catalog().hasRows(plan.target())) {
        return read.rows();
      }
      refuseRepeat(read, otherLedgers);
    }
    return null;
  }

  private void refuseRepeat(Checksum read, OtherLedgers otherLedgers) {
    if (!read.hasDigest()) {
      return;
    }
    List<TableCopy> history =
        Stream.concat(
                otherLedgers.copies(copy.tableKey()).stream(),
                target.ledger().history(copy.tableKey()).stream())
            .toList();
    Optional<TableCopy> earlier = RepeatedAppend.find(target, copy, read, history);
    if (earlier.isPresent()) {
      throw context.refuse(
          copy,
          Reason.NewRunIdNeeded,
          "the target table has these very rows already, from migration %s, so they were not appended. To append all rows again, to every table of this migration, set spec.runId (or --run-id) to a value never used before."
              .formatted(earlier.get().owner()));
    }
  }

  /**
   * Checks the live table again just before the publish, since others may have written it
   * meanwhile.
   */
  void recheck(LiveTable live) {
    if (merging.mode() == WriteMode.Upsert && ownRows.isPresent()) {
      OwnRows.requireAtMost(rowsBeforeIncrement, target.catalog().count(plan.target()));
    } else if (merging.mode() == WriteMode.Replace) {
      ownRows.ifPresent(own -> own.requireReplaceable(live, plan, workTable));
      if (live.keepsColumns()) {
        PlanFindings findings = new PlanFindings();
        new ClearedColumns(context, findings, plan.target(), live).recheck(plan);
        findings.throwIfAny();
      }
    }
  }
}
