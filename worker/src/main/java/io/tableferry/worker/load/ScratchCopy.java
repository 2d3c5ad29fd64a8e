package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * Loads rows into a work table just as a run does, and then discards them. Such a copy has a key
 * and an owner of its own in the ledger, so a real run is not disturbed.
 */
public final class ScratchCopy {
  private static final Failure OVER =
      new Failure(Reason.Superseded, "another rehearsal of this table has started. Let it finish.");

  /** The ledger keeps this many earlier copies of a key, whose frozen workers may still wake. */
  private static final int KEPT = 3;

  private ScratchCopy() {}

  /** The owner under which the ledger records a migration's scratch copies. */
  public static String owner(Migration migration) {
    return "rehearsal of " + migration.qualifiedName();
  }

  /**
   * Loads the rows, and returns what {@code inspect} finds in the work table.
   *
   * @param key the copy's key in the ledger, which must not be a real table's
   * @param plan a plan with one partition
   */
  public static <R> R load(
      StepContext context,
      String key,
      TablePlan plan,
      Supplier<RowReader> source,
      BiFunction<TableName, Receipt, R> inspect) {
    Target target = context.target();
    TableCopy copy = begin(context, key, plan);
    try {
      target.partitions(copy).prepare();
      Receipt receipt;
      PartitionClock clock = PartitionClock.start();
      try (SourceRows rows =
          new SourceRows(context, plan, clock.reading(source.get()), read -> {})) {
        TargetSum.hashForCopy(context, plan).ifPresent(rows::alsoSum);
        receipt =
            target
                .partitions(copy)
                .load(0, clock.loading(rows), () -> rows.receipt().timed(clock.timing()));
      }
      Publisher.Attempt attempt = target.publisher().attempt(copy, Optional::empty);
      try {
        return inspect.apply(attempt.gather(), receipt);
      } catch (MigrationException e) {
        throw attempt.failed(e);
      }
    } catch (MigrationException e) {
      // A second worker on the same key abandons this copy, and drops its work table.
      throw target.ledger().reload(copy).unfinished() ? e : Ledger.lostRace();
    } finally {
      target.ledger().abandon(copy, OVER);
      context.discard(copy);
    }
  }

  /**
   * Removes what the copies of this key have left. The latest is not enough: a worker may write
   * after a successor has cleaned up, and then be killed.
   */
  static void discardEarlier(StepContext context, String key) {
    Ledger ledger = context.target().ledger();
    for (TableCopy copy : ledger.history(key)) {
      if (copy.unfinished()) {
        context.fence(copy, SessionTag.Role.Discard, 0);
        ledger.abandon(copy, OVER);
      }
      context.discard(copy);
    }
  }

  private static TableCopy begin(StepContext context, String key, TablePlan plan) {
    Ledger ledger = context.target().ledger();
    List<TableCopy> history = ledger.history(key);
    if (history.size() >= 2 * KEPT) {
      ledger.forget(history.subList(0, history.size() - KEPT), List.of());
      history = ledger.history(key);
    }
    long epoch = 1 + history.stream().mapToLong(TableCopy::epoch).max().orElse(0);
    String owner = owner(context.migration());
    TableCopy copy =
        new TableCopy(key, epoch, TableCopy.State.Copying, owner, "", "", plan, null, null);
    history.stream()
        .filter(TableCopy::unfinished)
        .forEach(old -> context.fence(old, SessionTag.Role.Discard, 0));
    context.fence(copy, SessionTag.Role.Plan, 0);
    if (!ledger.begin(copy, history)) {
      throw Ledger.lostRace();
    }
    if (!history.isEmpty()) {
      history.forEach(context::discard); // their workers may have been killed
      context.fence(copy, SessionTag.Role.Plan, 0);
    }
    return copy;
  }
}
