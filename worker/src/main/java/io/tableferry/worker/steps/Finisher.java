package io.tableferry.worker.steps;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.worker.engine.Chores.Chore;
import io.tableferry.worker.engine.KeyMaker;
import io.tableferry.worker.engine.Ledger;
import io.tableferry.worker.engine.Target;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.ForeignKey;
import io.tableferry.worker.plan.Identity;
import io.tableferry.worker.plan.TableName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What follows a run's last publish: the foreign keys of created tables, then postSql. */
final class Finisher {
  private final StepContext context;
  private final Target target;
  private final Ledger ledger;

  Finisher(StepContext context) {
    this.context = context;
    this.target = context.target();
    this.ledger = target.ledger();
  }

  /**
   * The copies that created these copies' tables, or are about to, and whose foreign keys have not
   * all been added.
   */
  List<Copy> owingKeys(List<Copy> copies) {
    // Changes are applied as deletes and inserts, which foreign keys would refuse or pass on.
    return context.migration().spec().sync() == null ? creatorsOwingKeys(copies) : List.of();
  }

  /** Adds the foreign keys that a sync's tables have done without. */
  void finishAtCutOver(List<Copy> loads) {
    finish(creatorsOwingKeys(loads));
  }

  private List<Copy> creatorsOwingKeys(List<Copy> copies) {
    return copies.stream()
        .flatMap(copy -> creatorOf(copy).stream())
        .filter(copy -> !owed(copy).isEmpty())
        .toList();
  }

  /**
   * Replacing a table's rows is one way out of a key that did not hold, and must not make it
   * forgotten.
   */
  private Optional<Copy> creatorOf(Copy copy) {
    if (!copy.plan().intoLiveTable()) {
      return Optional.of(copy);
    }
    return copy.epoch() == 1
        ? Optional.empty()
        : ledger.history(copy.tableKey()).stream()
            .filter(
                earlier ->
                    earlier.state() == Copy.State.Published && !earlier.plan().intoLiveTable())
            .reduce((older, newer) -> newer);
  }

  /** Every publish step ends here, and the last of a plan finishes. */
  void afterPublishing(Step step) {
    boolean hasWork =
        !context.migration().spec().target().postSql().isEmpty()
            || ledger.units().owesKeys(step.planId());
    if (hasWork && ledger.chores().finishesLast(step)) {
      finish(ledger.units().owingKeys(step.planId()));
    }
  }

  /** All of the migration's tables are published. */
  void finish(List<Copy> owingKeys) {
    for (Copy copy : owingKeys) {
      if (copy.state() != Copy.State.Published) {
        throw Ledger.movedOn().about(copy.plan().target());
      }
      owed(copy).forEach(key -> add(copy, key));
    }
    new Scripts(context).runPostSql();
  }

  /** What {@link #finish} would still do after these publishes, in sentences. */
  List<String> outstanding(List<Copy> published) {
    Stream<String> keys =
        owingKeys(published).stream()
            .flatMap(
                copy ->
                    owed(copy).stream()
                        .filter(key -> target.exists(key.parent()))
                        .map(
                            key ->
                                "Foreign key "
                                    + key.name()
                                    + " has not been added to "
                                    + copy.plan().target()
                                    + "."));
    return Stream.concat(
            keys,
            new Scripts(context).hasPostSqlDue()
                ? Stream.of("target.postSql has not run to its end.")
                : Stream.empty())
        .toList();
  }

  private List<ForeignKey> owed(Copy copy) {
    List<ForeignKey> keys = copy.plan().foreignKeys();
    Set<String> done = keys.isEmpty() ? Set.of() : ledger.chores().done(copy.choreScope());
    return keys.stream().filter(key -> !done.contains(chore(copy, key).id())).toList();
  }

  private void add(Copy copy, ForeignKey key) {
    TableName table = copy.plan().target();
    if (!target.exists(key.parent())) {
      context
          .listener()
          .note(
              "%s: foreign key %s is left out, since %s has left the migration unpublished."
                  .formatted(table, key.name(), key.parent()));
      return;
    }
    try {
      context.takeOverChores();
      KeyMaker keys = target.creator().keys().orElseThrow();
      LockRetries.run(
          context,
          () ->
              keys.addForeignKey(table, key, work -> ledger.chores().once(chore(copy, key), work)),
          context::takeOverChores);
    } catch (MigrationException e) {
      throw e.about(table);
    }
  }

  private static Chore chore(Copy copy, ForeignKey key) {
    return new Chore(
        copy.choreScope(),
        Identity.hash(List.of(key.name())),
        "foreign key " + key.name() + " of " + copy.plan().target());
  }
}
