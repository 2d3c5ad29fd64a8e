package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy.State;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.spi.Publisher.Verified;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.LockWaits.Mode;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One transaction that publishes some tables. See
 * docs/internals/publish-protocols.md#direct-publish.
 */
final class DirectPublish {
  private final DirectTarget target;
  private final Session session;
  private final LiveWriter writer;
  private final LockWaits waits;
  private final List<Verified> tables;

  /** The tables of this publish that already exist in the target, by canonical name. */
  private final Map<TableName, Verified> liveTables = new LinkedHashMap<>();

  /** If the running statement fails, the error is reported for these tables. */
  private List<Verified> suspects = List.of();

  /** The write or the foreign key at which the last attempt failed, if any. */
  private @Nullable LiveTableWrite failedWrite;

  private LiveTable.@Nullable ForeignKey brokenKey;

  private final KeyRemovals removals;
  private final CheckRemovals checks;

  /** By the plan's table name, for the live tables that have computed columns. */
  private final Map<TableName, FormulaRemovals> formulas = new HashMap<>();

  /** Ends an attempt, so that a table's formulas are proved while nothing is locked. */
  private static final class HasFormulas extends RuntimeException {
    final transient Verified table;
    final transient LiveTable live;

    HasFormulas(Verified table, LiveTable live) {
      this.table = table;
      this.live = live;
    }
  }

  /** Tables whose rows swap unique values, and so are updated by DELETE and INSERT. */
  private final Set<TableName> reinserted = new HashSet<>();

  DirectPublish(DirectTarget target, LiveWriter writer, List<Verified> tables) {
    this.target = target;
    this.session = target.session;
    this.writer = writer;
    this.waits = session.lockWaits();
    this.tables = tables;
    removals = new KeyRemovals(target, writer, tables);
    checks = new CheckRemovals(target);
  }

  void run() {
    while (true) {
      try {
        attempt();
        return;
      } catch (HasFormulas e) {
        TablePlan plan = e.table.copy().plan();
        formulas.put(
            plan.target(),
            new FormulaRemovals(target, writer, plan, e.table.proof().workTable(), e.live));
      } catch (MigrationException e) {
        if (failedWrite != null && target.addMissingDefault(failedWrite.table())) {
          continue;
        }
        boolean rowsAtFault = e.reason() == Reason.ValueDoesNotFit;
        LiveTableWrite duplicates =
            rowsAtFault && session.latestError().filter(writer::isDuplicateKey).isPresent()
                ? failedWrite
                : null;
        boolean tryAgain =
            duplicates != null
                ? avoidDuplicates(duplicates)
                : rowsAtFault && removeBrokenConstraint(e);
        if (!tryAgain) {
          throw giveUp(
              duplicates == null || duplicates.merging().mirrorsSource() ? e : withAdvice(e));
        }
      }
    }
  }

  private boolean removeBrokenConstraint(MigrationException failure) {
    return brokenKey != null
        ? removals.addForeignKey(brokenKey)
        : failedWrite != null
            && checks.add(suspects.get(0).copy().plan().target(), session.latestError(), failure);
  }

  private void attempt() {
    failedWrite = null;
    brokenKey = null;
    session.forgetError();
    Map<TableName, Mode> locks = locks();
    waits.attempt(locks, () -> session.runInTransaction(() -> publish(locks)));
  }

  /** After a duplicate key, plans a key drop or DELETE and INSERT. True if a retry may now work. */
  private boolean avoidDuplicates(LiveTableWrite write) {
    Verified table = requireNonNull(liveTables.get(write.table()));
    return removals.addUniqueKeys(table, write)
        || (writer.reinsert(write, table.proof().workTable()).isPresent()
            && write.reinserting().hasRights()
            && reinserted.add(write.table()));
  }

  private static MigrationException withAdvice(MigrationException duplicateKey) {
    return new MigrationException(
        duplicateKey.reason(),
        duplicateKey.getMessage()
            + " Deletes are not carried, so a row that the source no longer has may still hold the value. If so, delete that row from the target (tableferry verify lists such rows), or drop the unique key; then retry.");
  }

  private MigrationException giveUp(MigrationException e) {
    suspects.forEach(table -> target.ledger().abandonIfRowsAreAtFault(table.copy(), e));
    return suspects.isEmpty() ? e : e.about(suspects.get(0).copy().plan().target());
  }

  /** Takes each table's strongest lock at once, because upgrading a lock later can deadlock. */
  private Map<TableName, Mode> locks() {
    Map<TableName, Mode> locks = new LinkedHashMap<>();
    for (Verified table : tables) {
      TablePlan plan = table.copy().plan();
      if (plan.merging() == null) {
        locks.put(table.proof().workTable(), Mode.ACCESS_EXCLUSIVE);
      } else {
        locks.put(
            plan.target(),
            JdbcTarget.alterationOf(plan).isPresent()
                    || formulasOf(plan).filter(FormulaRemovals::altersTable).isPresent()
                ? Mode.ACCESS_EXCLUSIVE
                : Mode.EXCLUSIVE);
      }
    }
    List<TablePlan> intoLiveTables =
        tables.stream().map(table -> table.copy().plan()).filter(TablePlan::intoLiveTable).toList();
    if (!intoLiveTables.isEmpty()) {
      // Limit the lock wait here too, because even reading a table's catalog entry can block.
      List<LiveTableWrite> writes = waits.attempt(locks, () -> writesToLockFor(intoLiveTables));
      Stream.concat(
              LiveTableWrite.keysToDisable(writes).stream().map(held -> held.key().pause()),
              writes.stream().flatMap(write -> write.triggersToDisable().stream()))
          .flatMap(pause -> pause.closedToReaders().stream())
          .forEach(table -> locks.put(table, Mode.ACCESS_EXCLUSIVE));
    }
    removals.alteredTables().forEach(table -> locks.put(table, Mode.ACCESS_EXCLUSIVE));
    checks.tables().forEach(table -> locks.put(table, Mode.ACCESS_EXCLUSIVE));
    return locks;
  }

  private void publish(Map<TableName, Mode> locks) {
    writer.begin();
    // All publishers update the ledger in the same order, so that they cannot deadlock.
    for (Verified table :
        tables.stream().sorted(Comparator.comparing(each -> each.copy().tableKey())).toList()) {
      target.ledger.move(table.copy(), State.Copying, State.Published, table.proof());
    }
    waits.lock(locks);
    removals.execute();
    checks.drop();
    List<LiveTableWrite> writes = new ArrayList<>();
    for (Verified table : tables) {
      suspects = List.of(table);
      renameOrDescribe(table).ifPresent(writes::add);
    }
    suspects = List.of();

    List<LiveTableWrite.HeldKey> keys = LiveTableWrite.keysToDisable(writes);
    List<LiveTable.Pause> triggers =
        writes.stream().flatMap(write -> write.triggersToDisable().stream()).toList();
    keys.forEach(held -> session.execute(held.key().pause().disable()));
    triggers.forEach(trigger -> session.execute(trigger.disable()));
    for (LiveTableWrite write : writes) {
      Verified table = suspect(write.table());
      TablePlan plan = table.copy().plan();
      failedWrite = write;
      writer.write(plan.target(), write, table.proof(), alterations(plan));
      failedWrite = null;
    }
    checks.finish();
    formulas.values().forEach(FormulaRemovals::record);
    keys.forEach(held -> restore(held.key()));
    suspects = List.of();
    triggers.forEach(trigger -> trigger.restore().forEach(session::execute));
  }

  /** Gives a new table its final name, or describes an existing table now that it is locked. */
  private Optional<LiveTableWrite> renameOrDescribe(Verified table) {
    TablePlan plan = table.copy().plan();
    Optional<LiveTable> live = table.check().recheckLiveTable();
    if (!plan.intoLiveTable()) {
      target.rename(table.proof().workTable(), plan.target().name());
      target.parts(plan).atPublish(table.proof().workTable()).forEach(session::execute);
      return Optional.empty();
    }
    if (!live.orElseThrow().generated().isEmpty() && formulasOf(plan).isEmpty()) {
      throw new HasFormulas(table, live.get());
    }
    LiveTableWrite write = write(plan, live.get());
    liveTables.put(write.table(), table);
    return Optional.of(write);
  }

  /** The writes whose triggers and foreign keys may need stronger locks. */
  private List<LiveTableWrite> writesToLockFor(List<TablePlan> plans) {
    List<LiveTableWrite> writes = new ArrayList<>();
    for (TablePlan plan : plans) {
      if (writer.disablingNeedsEarlyLocks()) {
        writes.add(write(plan, target.describe(plan.target()).orElseThrow(() -> dropped(plan))));
      } else if (!target.exists(plan.target())) {
        throw dropped(plan);
      }
    }
    return writes;
  }

  private static MigrationException dropped(TablePlan plan) {
    return new MigrationException(
            Reason.TargetChanged,
            "the target table was dropped after planning. Retry to plan again.")
        .about(plan.target());
  }

  private LiveTableWrite write(TablePlan plan, LiveTable live) {
    LiveTableWrite write =
        LiveTableWrite.of(
            target, plan.target(), requireNonNull(plan.merging()), plan.mapping(), live);
    Optional<FormulaRemovals> proved = formulasOf(plan);
    if (proved.isPresent()) {
      write = write.without(proved.get()::computes);
    }
    return reinserted.contains(write.table()) ? write.reinserting() : write;
  }

  /** The ALTER statements. They are rechecked, as they may break a view added since planning. */
  private List<String> alterations(TablePlan plan) {
    Optional<FormulaRemovals> proved = formulasOf(plan);
    JdbcTarget.alterationOf(plan)
        .map(alteration -> proved.map(it -> it.addedTo(alteration)).orElse(alteration))
        .ifPresent(alteration -> target.requireAlterable(plan, alteration));
    return Stream.concat(
            proved.stream().flatMap(it -> it.statements().stream()),
            target.statementsFor(plan).stream())
        .toList();
  }

  private Optional<FormulaRemovals> formulasOf(TablePlan plan) {
    return Optional.ofNullable(formulas.get(plan.target()));
  }

  private Verified suspect(TableName name) {
    Verified table = requireNonNull(liveTables.get(name));
    suspects = List.of(table);
    return table;
  }

  private void restore(LiveTable.ForeignKey key) {
    suspects =
        Stream.of(key.child(), key.parent())
            .distinct()
            .flatMap(name -> Stream.ofNullable(liveTables.get(name)))
            .toList();
    try {
      key.pause().restore().forEach(session::execute);
    } catch (MigrationException e) {
      brokenKey = key;
      throw e.reason() != Reason.ValueDoesNotFit
          ? e
          : new MigrationException(
              e.reason(),
              "rows of %s would find no parent in %s, which %s forbids, so both were left as they were. Migrate both whole, or fix the rows. If the source has deleted them, delete them from the target too, or drop the key."
                  .formatted(key.child(), key.parent(), key.pause().what()));
    }
  }
}
