package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.Inherits;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.LockRetries;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.RunOnceLog;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Makes created tables inherit from their parents. Like a foreign key, that waits until all tables
 * are published, so a parent never shows the rows of a work table.
 */
final class InheritanceLinks {
  private final StepContext context;
  private final Target target;

  InheritanceLinks(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  /** The parents from which the table that this copy created does not inherit yet. */
  List<TableName> owed(TableCopy creator) {
    List<TableName> parents = Inherits.parents(creator.plan());
    Set<String> done =
        parents.isEmpty() ? Set.of() : target.ledger().runOnceLog().done(creator.runOnceScope());
    return parents.stream().filter(parent -> !done.contains(entry(creator, parent).id())).toList();
  }

  Stream<String> outstanding(TableCopy creator) {
    return owed(creator).stream()
        .map(
            parent ->
                "%s does not inherit from %s yet.".formatted(creator.plan().target(), parent));
  }

  /** A refusal is only noted, since the tables have all their rows. The next run tries again. */
  void add(TableCopy creator) {
    TableName child = creator.plan().target();
    for (TableName parent : owed(creator)) {
      context.fenceRunOnceWork();
      RunOnceLog.SqlRunner log = target.ledger().runOnceLog().sql().orElseThrow();
      run(
          () -> trees().inherit(child, parent, work -> log.once(entry(creator, parent), work)),
          "%s: it does not inherit from %s, so queries of that table lack its rows."
              .formatted(child, parent));
    }
  }

  /**
   * After a Replace, ends the inheritance that Tableferry added and the source no longer has. The
   * table would otherwise go on showing rows that its source does not show.
   */
  void afterPublishing(TableCopy published) {
    TablePlan plan = published.plan();
    if (!plan.intoLiveTable()
        || !plan.mirrorsSource()
        || !context.migration().withinOneEngine()
        || plan.reading().relation().query() != null
        || target.creator().trees().isEmpty()) {
      return;
    }
    for (TableName child : trees().children(plan.target())) {
      if (TableTrees.creatorOf(target, child)
          .filter(creator -> Inherits.parents(creator.plan()).contains(plan.target()))
          .filter(creator -> !inheritsInSource(latestSource(creator), plan.source()))
          .isPresent()) {
        run(
            () -> {
              trees().stopInheriting(child, plan.target());
              context
                  .listener()
                  .note(
                      "%s: as in the source, it no longer inherits from %s. It keeps its rows."
                          .formatted(child, plan.target()));
            },
            "%s: unlike in the source, it still inherits from %s.".formatted(child, plan.target()));
      }
    }
  }

  /** The spec may have pointed a target table at another source table since its creation. */
  private TableName latestSource(TableCopy creator) {
    List<TableCopy> history = target.ledger().history(creator.tableKey());
    return history.get(history.size() - 1).plan().source();
  }

  private boolean inheritsInSource(TableName child, TableName parent) {
    return context
        .source()
        .catalog()
        .definitions()
        .orElseThrow()
        .layouts()
        .parents(child)
        .contains(parent);
  }

  private void run(Runnable change, String ifRefused) {
    try {
      LockRetries.run(context, change, context::fenceRunOnceWork);
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      context.listener().note(ifRefused + " " + e.getMessage());
    }
  }

  private TableTrees trees() {
    return target.creator().trees().orElseThrow();
  }

  private static RunOnceLog.Entry entry(TableCopy creator, TableName parent) {
    return new RunOnceLog.Entry(
        creator.runOnceScope(),
        LedgerKeys.hash(List.of("inherit", parent.schema(), parent.name())),
        "inheritance of " + creator.plan().target() + " from " + parent);
  }
}
