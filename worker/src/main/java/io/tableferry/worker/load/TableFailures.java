package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.FailedCopies;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Lets a task go on with the other tables of its unit after one has failed. In a unit of one table
 * the task itself fails, which stops the table's other workers.
 */
final class TableFailures {
  private final StepContext context;
  private final List<String> tableKeys;
  private final FailedCopies stored;

  TableFailures(StepContext context, Step step, UnitPacker.Pack unit) {
    this.context = context;
    tableKeys = unit.copies().stream().map(TableCopy::tableKey).toList();
    stored = context.target().ledger().units().failures(step);
  }

  /** Does work for a table. Returns the table's own failure, and throws any other. */
  Optional<Failure> attempt(StepRunner runner, TableCopy copy, Runnable work) {
    if (tableKeys.size() == 1) {
      work.run();
      return Optional.empty();
    }
    try {
      runner.guard(work);
      return Optional.empty();
    } catch (MigrationException e) {
      if (!e.reason().canConcernOneTable()) {
        throw e;
      }
      // The failure may have left a statement or a transaction open, so connect again.
      context.source().close();
      context.target().close();
      boolean namesNoTable = e.reason() == Reason.OutOfMemory || e.reason() == Reason.InternalError;
      Failure failure = (namesNoTable ? e.about(copy.plan().source()) : e).failure();
      context.listener().note("Failed: " + failure.describe());
      return Optional.of(failure);
    }
  }

  /** Tells the unit's other steps that the table's copy has failed. */
  void record(TableCopy copy, Failure failure) {
    stored.add(tableKeys.indexOf(copy.tableKey()), failure);
  }

  /** The failures that the unit's copy tasks have recorded, by table key. */
  Map<String, Failure> recorded() {
    Map<String, Failure> byTable = new HashMap<>();
    if (tableKeys.size() > 1) {
      stored.byPlace().forEach((place, failure) -> byTable.put(tableKeys.get(place), failure));
    }
    return byTable;
  }
}
