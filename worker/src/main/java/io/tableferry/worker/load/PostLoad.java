package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Demand;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.UserScripts;
import io.tableferry.worker.runtime.LockRetries;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.RunOnceLog;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import io.tableferry.worker.spi.Target;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The work after a run's last publish: adds the foreign keys and the inheritance of created tables,
 * then runs postSql.
 */
public final class PostLoad {
  private final StepContext context;
  private final Target target;
  private final Ledger ledger;
  private final InheritanceLinks inheritance;

  public PostLoad(StepContext context) {
    this.context = context;
    this.target = context.target();
    this.ledger = target.ledger();
    inheritance = new InheritanceLinks(context);
  }

  /** The copies that created these tables, if they still have foreign keys or parents to add. */
  public List<TableCopy> owingKeys(List<TableCopy> copies) {
    // A synced table gets its foreign keys at the cut-over. Before that, they would refuse or
    // cascade the sync's deletes and inserts.
    return context.migration().spec().sync() == null ? creatorsOwingKeys(copies) : List.of();
  }

  /** Adds the foreign keys that were left out while the tables were in sync. */
  public void finishAtCutOver(List<TableCopy> loads, @Nullable ParallelSessions sessions) {
    List<TableCopy> owingKeys = creatorsOwingKeys(loads);
    // Only a sync that is told to finish has been given the connections for threads.
    if (sessions != null && Demand.finishing(context.migration())) {
      addInParallel(owingKeys, sessions);
    }
    finish(owingKeys);
  }

  private List<TableCopy> creatorsOwingKeys(List<TableCopy> copies) {
    if (!buildsKeys()) {
      return List.of();
    }
    return copies.stream()
        .flatMap(copy -> creatorOf(copy).stream())
        .filter(copy -> !owed(copy).isEmpty() || !inheritance.owed(copy).isEmpty())
        .toList();
  }

  /**
   * The copy that created the table. It may be an earlier copy, whose foreign key failed and must
   * still be added.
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

  /** Called after every publish step. Only the plan's last one adds keys and runs postSql. */
  void afterPublishing(Step step, ParallelSessions sessions) {
    boolean hasWork =
        !context.migration().spec().target().postSql().isEmpty()
            || (buildsKeys() && ledger.units().owesKeys(step.planId()));
    if (hasWork && ledger.runOnceLog().sql().orElseThrow().finishesLast(step)) {
      List<TableCopy> owingKeys = ledger.units().owingKeys(step.planId());
      addInParallel(owingKeys, sessions);
      finish(owingKeys, addKeysOfSmallTables(owingKeys));
    }
  }

  /** Returns the copies whose keys have been added in batches. */
  private Set<TableCopy> addKeysOfSmallTables(List<TableCopy> owing) {
    if (!owing.stream().allMatch(TableCopy::published)) {
      return Set.of();
    }
    return new SmallTables<>(context, TableCopy::plan)
        .run(
            SmallKeys.among(context, owing),
            copy -> {
              owed(copy).forEach(key -> add(copy, key));
              return true;
            })
        .keySet();
  }

  /** Adds the foreign keys of large tables, as many at once as their locks allow. */
  private void addInParallel(List<TableCopy> owingKeys, ParallelSessions sessions) {
    int threads = Demand.readBackThreads(context.migration());
    List<TableCopy> large =
        owingKeys.stream()
            .filter(copy -> ParallelChecks.isLarge(copy) && !copy.plan().foreignKeys().isEmpty())
            .sorted(Comparator.comparingLong(ParallelChecks::work).reversed())
            .toList();
    if (threads == 1 || large.size() < 2 || !owingKeys.stream().allMatch(TableCopy::published)) {
      return;
    }
    List<ParallelSessions.Failed<OwedKey>> failed =
        sessions.run(
            threads,
            large.stream()
                .flatMap(copy -> owed(copy).stream().map(key -> new OwedKey(copy, key)))
                .toList(),
            (own, owed) -> new PostLoad(own).add(owed.copy(), owed.key()),
            (one, other) -> locksOut(one, other) || locksOut(other, one),
            () -> {});
    if (!failed.isEmpty()) {
      throw failed.get(0).error();
    }
  }

  private record OwedKey(TableCopy copy, ForeignKey key) {}

  /** Whether the validation of one key holds a lock that is needed to add the other. */
  private boolean locksOut(OwedKey validated, OwedKey added) {
    List<TableName> needed = List.of(added.copy().plan().target(), added.key().parent());
    TablePlan plan = validated.copy().plan();
    boolean locksParent =
        target.publisher().validationLocksParent() || TablePartition.isCreatedBy(plan);
    return needed.contains(plan.target())
        || (locksParent && needed.contains(validated.key().parent()));
  }

  /** Call this only when all of the migration's tables are published. */
  public void finish(List<TableCopy> owingKeys) {
    finish(owingKeys, Set.of());
  }

  private void finish(List<TableCopy> owingKeys, Set<TableCopy> haveKeys) {
    for (TableCopy copy : owingKeys) {
      if (!copy.published()) {
        throw Ledger.lostRace().about(copy.plan().target());
      }
      if (!haveKeys.contains(copy)) {
        owed(copy).forEach(key -> add(copy, key));
      }
      inheritance.add(copy);
    }
    new UserScripts(context).runPostSql();
  }

  /** What {@link #finish} would still do after these publishes, in sentences. */
  public List<String> outstanding(List<TableCopy> published) {
    List<TableCopy> owing = owingKeys(published);
    Stream<String> keys =
        owing.stream()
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
            Stream.concat(keys, owing.stream().flatMap(inheritance::outstanding)),
            new UserScripts(context).hasPostSqlDue()
                ? Stream.of("target.postSql has not run to its end.")
                : Stream.empty())
        .toList();
  }

  private boolean buildsKeys() {
    return target.creator().keys().isPresent();
  }

  private List<ForeignKey> owed(TableCopy copy) {
    List<ForeignKey> keys = copy.plan().foreignKeys();
    // A table gets its keys only after its publish.
    Set<String> done =
        keys.isEmpty() || copy.unfinished()
            ? Set.of()
            : ledger.runOnceLog().done(copy.runOnceScope());
    return keys.stream().filter(key -> !done.contains(entry(copy, key).id())).toList();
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
      Optional<TablePart> comment =
          requireNonNull(copy.plan().creation()).partsOf(Comments.FOREIGN_KEYS).stream()
              .filter(part -> part.name().equals(key.name()))
              .findFirst();
      if (comment.isEmpty() || !addWithComment(copy, key, comment.get())) {
        add(copy, key, () -> {});
      }
    } catch (MigrationException e) {
      throw e.about(table);
    }
  }

  /** Commits the key and its comment together. False if the target refuses only the comment. */
  private boolean addWithComment(TableCopy copy, ForeignKey key, TablePart comment) {
    TableName table = copy.plan().target();
    AtomicBoolean commenting = new AtomicBoolean();
    try {
      add(
          copy,
          key,
          () -> {
            commenting.set(true);
            target.creator().commentOnForeignKey(table, comment);
            commenting.set(false);
          });
      return true;
    } catch (MigrationException e) {
      if (!commenting.get() || e.reason().isTransient()) {
        throw e;
      }
      ledger.runOnceLog().record(CreatedParts.Loss.Refused.of(copy, comment));
      context
          .listener()
          .note(
              "%s: the comment on foreign key %s is left behind, since the target refused it."
                  .formatted(table, key.name()));
      return false;
    }
  }

  private void add(TableCopy copy, ForeignKey key, Runnable afterwards) {
    KeyBuilder keys = target.creator().keys().orElseThrow();
    RunOnceLog.SqlRunner runner = ledger.runOnceLog().sql().orElseThrow();
    LockRetries.run(
        context,
        () ->
            keys.addForeignKey(
                copy.plan().target(),
                key,
                work ->
                    runner.once(
                        entry(copy, key),
                        () -> {
                          work.run();
                          afterwards.run();
                        })),
        context::fenceRunOnceWork);
  }

  private static Entry entry(TableCopy copy, ForeignKey key) {
    return new Entry(
        copy.runOnceScope(),
        LedgerKeys.hash(List.of(key.name())),
        "foreign key " + key.name() + " of " + copy.plan().target());
  }
}
