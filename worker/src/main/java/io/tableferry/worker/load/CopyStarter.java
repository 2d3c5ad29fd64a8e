package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Starts a planned table's copy: records it in the ledger, and creates its work table or folder.
 */
public final class CopyStarter {
  private final StepContext context;
  private final Target target;

  public CopyStarter(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  /**
   * Resumes the table's unfinished copy if it fits the plan and {@code mayResume}. Otherwise begins
   * a new one.
   */
  public TableCopy start(Planner.Pending table, Predicate<TableCopy> mayResume) {
    try {
      TableCopy copy =
          resumable(table, table.history()).filter(mayResume).orElseGet(() -> begin(table));
      try {
        return prepare(table, copy);
      } catch (MigrationException e) {
        if (copy.plan().formulas().isEmpty() || !CreatedParts.isRefusal(e)) {
          throw e;
        }
        return startWithoutFormulas(table);
      }
    } catch (MigrationException e) {
      throw e.about(table.plan().target());
    }
  }

  /**
   * Starts the first copies of small tables in batches. The caller starts each table that the
   * result lacks, and so meets its error.
   */
  public Map<Planner.Pending, TableCopy> startSmall(List<Planner.Pending> tables) {
    // Tables may share a new type, which only one of them must create.
    return new SmallTables<>(context, Planner.Pending::plan)
        .run(
            tables.stream()
                .filter(
                    table -> table.history().isEmpty() && UserType.allOf(table.plan()).isEmpty())
                .toList(),
            table -> start(table, earlier -> true));
  }

  /** The target has refused to create the work table, perhaps because of a formula. */
  private TableCopy startWithoutFormulas(Planner.Pending refused) {
    Planner.Pending table =
        new Planner.Pending(
            refused.tableKey(),
            refused.identity(),
            refused.plan().withoutFormulas("the target refused a formula of this table"),
            target.ledger().history(refused.tableKey()));
    // Another planner may have come this far, and even have published the table.
    if (table.history().stream().filter(TableCopy::published).count()
        != refused.history().stream().filter(TableCopy::published).count()) {
      throw Ledger.lostRace();
    }
    TableCopy copy = resumable(table, table.history()).orElseGet(() -> begin(table));
    try {
      prepare(table, copy);
    } catch (MigrationException e) {
      // The formulas were not the cause, so a retry must not resume this copy without them.
      throw CreatedParts.isRefusal(e)
          ? context.abandon(copy, e.reason(), e.failure().message())
          : e;
    }
    context
        .listener()
        .note(
            table.plan().target()
                + ": the target refused its formulas, so its computed columns are copied as ordinary columns.");
    return copy;
  }

  private TableCopy prepare(Planner.Pending table, TableCopy copy) {
    target.partitions(copy).prepare();
    for (TableCopy earlier : table.history()) {
      // The last publish may have died before it dropped its work table.
      boolean mayHaveWork = !earlier.published() || earlier.epoch() == copy.epoch() - 1;
      if (earlier.epoch() < copy.epoch() && mayHaveWork) {
        context.discard(earlier);
      }
    }
    return copy;
  }

  private Optional<TableCopy> resumable(Planner.Pending table, List<TableCopy> history) {
    return history.stream()
        .filter(
            copy ->
                copy.state() == TableCopy.State.Copying
                    && copy.identity().equals(table.identity())
                    && copy.plan().serves(table.plan()))
        .filter(
            copy -> context.source().statistics().hasStorageOf(copy.plan().reading().partition(0)))
        .filter(copy -> target.partitions(copy).intact())
        .findFirst();
  }

  private TableCopy begin(Planner.Pending table) {
    Migration migration = context.migration();
    long epoch = 1 + table.history().stream().mapToLong(TableCopy::epoch).max().orElse(0);
    TableCopy copy =
        new TableCopy(
            table.tableKey(),
            epoch,
            TableCopy.State.Copying,
            migration.qualifiedName(),
            migration.spec().runId(),
            table.identity(),
            table.plan(),
            null,
            null);
    // Fence first: a frozen publisher of the old copy would keep its ledger row locked.
    table.history().stream()
        .filter(TableCopy::unfinished)
        .forEach(old -> context.fence(old, SessionTag.Role.Discard, 0));
    context.fence(copy, SessionTag.Role.Plan, 0);
    if (target.ledger().begin(copy, table.history())) {
      return copy;
    }
    // Another planner was faster. Use its copy if it has the same plan, and otherwise plan again.
    return resumable(table, target.ledger().history(table.tableKey()))
        .orElseThrow(Ledger::lostRace);
  }

  /**
   * Abandons this migration's later copies of the table. After a revert to a published spec, a
   * worker of the newer spec must not publish.
   */
  public void abandonSuccessors(TableCopy published) {
    Failure reverted =
        new Failure(
            Reason.Superseded,
            "the migration went back to a definition that is published already.");
    for (TableCopy later : target.ledger().history(published.tableKey())) {
      if (later.epoch() > published.epoch()
          && !later.published()
          && later.owner().equals(context.migration().qualifiedName())) {
        context.fence(later, SessionTag.Role.Discard, 0);
        if (later.state() == TableCopy.State.Verified
            || (later.unfinished() && !target.ledger().abandon(later, reverted))) {
          throw Ledger.lostRace();
        }
        target.partitions(later).discard();
      }
    }
  }
}
