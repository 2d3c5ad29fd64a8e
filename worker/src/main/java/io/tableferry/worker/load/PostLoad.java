package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.UserScripts;
import io.tableferry.worker.runtime.LockRetries;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What follows a run's last publish: the foreign keys of created tables, then postSql. */
public final class PostLoad {
  private final StepContext context;
  private final Target target;
  private final Ledger ledger;

  public PostLoad(StepContext context) {
    this.context = context;
    this.target = context.target();
    this.ledger = target.ledger();
  }

  /**
   * The copies that created these copies' tables, or are about to, and whose foreign keys have not
   * all been added.
   */
  public List<TableCopy> owingKeys(List<TableCopy> copies) {
    // Changes are applied as deletes and inserts, which foreign keys would refuse or pass on.
    return context.migration().spec().sync() == null ? creatorsOwingKeys(copies) : List.of();
  }

  /** Adds the foreign keys that a sync's tables have done without. */
  public void finishAtCutOver(List<TableCopy> loads) {
    finish(creatorsOwingKeys(loads));
  }

  private List<TableCopy> creatorsOwingKeys(List<TableCopy> copies) {
    return copies.stream()
        .flatMap(copy -> creatorOf(copy).stream())
        .filter(copy -> !owed(copy).isEmpty())
        .toList();
  }

  /**
   * Replacing a table's rows is one way out of a key that did not hold, and must not make it
   * forgotten.
   */
  private Optional<TableCopy> creatorOf(TableCopy copy) {
    if (!copy.plan().intoLiveTable()) {
      return Optional.of(copy);
    }
    return copy.epoch() == 1
        ? Optional.empty()
        : ledger.history(copy.tableKey()).stream()
            .filter(earlier -> earlier.published() && !earlier.plan().intoLiveTable())
            .reduce((older, newer) -> newer);
  }

  /** Every publish step ends here, and the last of a plan finishes. */
  void afterPublishing(Step step) {
    boolean hasWork =
        !context.migration().spec().target().postSql().isEmpty()
            || ledger.units().owesKeys(step.planId());
    if (hasWork && ledger.runOnceLog().sql().orElseThrow().finishesLast(step)) {
      finish(ledger.units().owingKeys(step.planId()));
    }
  }

  /** All of the migration's tables are published. */
  public void finish(List<TableCopy> owingKeys) {
    for (TableCopy copy : owingKeys) {
      if (!copy.published()) {
        throw Ledger.lostRace().about(copy.plan().target());
      }
      owed(copy).forEach(key -> add(copy, key));
    }
    new UserScripts(context).runPostSql();
  }

  /** What {@link #finish} would still do after these publishes, in sentences. */
  public List<String> outstanding(List<TableCopy> published) {
    Stream<String> keys =
        owingKeys(published).stream()
            .flatMap(
                copy ->
                    owed(copy).stream()
                        .filter(key -> target.catalog().exists(key.parent()))
                        .map(
                            key ->
                                "Foreign key "
                                    + key.name()
                                    + " has not been added to "
                                    + copy.plan().target()
                                    + "."));
    return Stream.concat(
            keys,
            new UserScripts(context).hasPostSqlDue()
                ? Stream.of("target.postSql has not run to its end.")
                : Stream.empty())
        .toList();
  }

  private List<ForeignKey> owed(TableCopy copy) {
    List<ForeignKey> keys = copy.plan().foreignKeys();
    Set<String> done = keys.isEmpty() ? Set.of() : ledger.runOnceLog().done(copy.runOnceScope());
    return keys.stream().filter(key -> !done.contains(chore(copy, key).id())).toList();
  }

  private void add(TableCopy copy, ForeignKey key) {
    TableName table = copy.plan().target();
    if (!target.catalog().exists(key.parent())) {
      context
          .listener()
          .note(
              "%s: foreign key %s is left out, since %s has left the migration unpublished."
                  .formatted(table, key.name(), key.parent()));
      return;
    }
    try {
      context.fenceRunOnceWork();
      KeyBuilder keys = target.creator().keys().orElseThrow();
      LockRetries.run(
          context,
          () ->
              keys.addForeignKey(
                  table,
                  key,
                  work -> ledger.runOnceLog().sql().orElseThrow().once(chore(copy, key), work)),
          context::fenceRunOnceWork);
    } catch (MigrationException e) {
      throw e.about(table);
    }
  }

  private static Entry chore(TableCopy copy, ForeignKey key) {
    return new Entry(
        copy.runOnceScope(),
        LedgerKeys.hash(List.of(key.name())),
        "foreign key " + key.name() + " of " + copy.plan().target());
  }
}
