package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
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

  /** Those of them that are already there, by canonical name. */
  private final Map<TableName, Verified> liveTables = new LinkedHashMap<>();

  /** Whose rows the running statement is about. */
  private List<Verified> suspects = List.of();

  /** What the last try failed at, if that was a table's rows or a foreign key. */
  private @Nullable LiveTableWrite failedWrite;

  private LiveTable.@Nullable ForeignKey brokenKey;

  private final KeyRemovals removals;

  /** The tables whose rows hand unique values to each other, by canonical name. */
  private final Set<TableName> reinserted = new HashSet<>();

  DirectPublish(DirectTarget target, Session session, LiveWriter writer, List<Verified> tables) {
    this.target = target;
    this.session = session;
    this.writer = writer;
    this.waits = session.lockWaits();
    this.tables = tables;
    removals = new KeyRemovals(target, session, writer, tables);
  }

  void run() {
    while (true) {
      try {
        attempt();
        return;
      } catch (MigrationException e) {
        boolean rowsAtFault = e.reason() == Reason.ValueDoesNotFit;
        LiveTableWrite duplicates =
            rowsAtFault && session.latestError().filter(writer::isDuplicateKey).isPresent()
                ? failedWrite
                : null;
        boolean tryAgain =
            duplicates != null
                ? avoidDuplicates(duplicates)
                : rowsAtFault && brokenKey != null && removals.addForeignKey(brokenKey);
        if (!tryAgain) {
          throw giveUp(
              duplicates == null || duplicates.merging().mirrorsSource() ? e : withWayOut(e));
        }
      }
    }
  }

  private void attempt() {
    failedWrite = null;
    brokenKey = null;
    session.forgetError();
    Map<TableName, Mode> locks = locks();
    waits.attempt(
        locks,
        () ->
            session.inTransaction(
                () -> {
                  writer.begin();
                  publish(locks);
                  return true;
                }));
  }

  /** Returns whether the next try will do anything else. */
  private boolean avoidDuplicates(LiveTableWrite write) {
    Verified table = requireNonNull(liveTables.get(write.table()));
    return removals.addUniqueKeys(table, write)
        || (writer.reinsert(write, table.proof().workTable()).isPresent()
            && write.reinserting().hasRights()
            && reinserted.add(write.table()));
  }

  private static MigrationException withWayOut(MigrationException duplicateKey) {
    return new MigrationException(
        duplicateKey.reason(),
        duplicateKey.getMessage()
            + " Deletes are not carried, so a row that the source no longer has may still hold the value. If so, delete that row from the target (tableferry verify lists such rows), or drop the unique key; then retry.");
  }

  private MigrationException giveUp(MigrationException e) {
    suspects.forEach(table -> target.ledger().abandonIfRowsAreAtFault(table.copy(), e));
    return suspects.isEmpty() ? e : e.about(suspects.get(0).copy().plan().target());
  }

  /** Each in its strongest mode: to ask for more later is to invite a deadlock. */
  private Map<TableName, Mode> locks() {
    Map<TableName, Mode> locks = new LinkedHashMap<>();
    for (Verified table : tables) {
      TablePlan plan = table.copy().plan();
      if (plan.merging() == null) {
        locks.put(table.proof().workTable(), Mode.ACCESS_EXCLUSIVE);
      } else {
        locks.put(
            plan.target(),
            JdbcTarget.alterationOf(plan).isPresent() ? Mode.ACCESS_EXCLUSIVE : Mode.EXCLUSIVE);
      }
    }
    List<TablePlan> intoLiveTables =
        tables.stream().map(table -> table.copy().plan()).filter(TablePlan::intoLiveTable).toList();
    if (!intoLiveTables.isEmpty()) {
      // Looking at a table can wait for a lock too.
      List<LiveTableWrite> writes =
          waits.attempt(locks, () -> intoLiveTables.stream().map(this::write).toList());
      Stream.concat(
              LiveTableWrite.heldKeys(writes).stream().map(held -> held.key().pause()),
              writes.stream().flatMap(write -> write.heldTriggers().stream()))
          .flatMap(pause -> pause.closedToReaders().stream())
          .forEach(table -> locks.put(table, Mode.ACCESS_EXCLUSIVE));
    }
    removals.alteredTables().forEach(table -> locks.put(table, Mode.ACCESS_EXCLUSIVE));
    return locks;
  }

  private void publish(Map<TableName, Mode> locks) {
    // In one order for all publishers, so that two of them wait for each other and do not deadlock.
    for (Verified table :
        tables.stream().sorted(Comparator.comparing(each -> each.copy().tableKey())).toList()) {
      target
          .ledger()
          .move(table.copy(), TableCopy.State.Copying, TableCopy.State.Published, table.proof());
    }
    waits.lock(locks);
    removals.execute();
    List<LiveTableWrite> writes = new ArrayList<>();
    for (Verified table : tables) {
      suspects = List.of(table);
      takeHold(table).ifPresent(writes::add);
    }
    suspects = List.of();

    List<LiveTableWrite.HeldKey> keys = LiveTableWrite.heldKeys(writes);
    List<LiveTable.Pause> triggers =
        writes.stream().flatMap(write -> write.heldTriggers().stream()).toList();
    keys.forEach(held -> session.execute(held.key().pause().holdOff()));
    triggers.forEach(trigger -> session.execute(trigger.holdOff()));
    for (LiveTableWrite write : writes) {
      Verified table = suspect(write.table());
      TablePlan plan = table.copy().plan();
      failedWrite = write;
      writer.write(plan.target(), write, table.proof(), alterations(plan));
      failedWrite = null;
    }
    keys.forEach(held -> restore(held.key()));
    suspects = List.of();
    triggers.forEach(trigger -> trigger.restore().forEach(session::execute));
  }

  /** Renames a new table into place, or reads what a live one is like now that it is locked. */
  private Optional<LiveTableWrite> takeHold(Verified table) {
    TablePlan plan = table.copy().plan();
    table.check().recheckLiveTable();
    if (!plan.intoLiveTable()) {
      target.rename(table.proof().workTable(), plan.target().name());
      return Optional.empty();
    }
    LiveTableWrite write = write(plan);
    liveTables.put(write.table(), table);
    return Optional.of(write);
  }

  private LiveTableWrite write(TablePlan plan) {
    LiveTable live =
        target
            .describe(plan.target())
            .orElseThrow(
                () ->
                    new MigrationException(
                            Reason.TargetChanged,
                            "the target table was dropped after planning. Retry to plan again.")
                        .about(plan.target()));
    LiveTableWrite write =
        LiveTableWrite.of(
            target, plan.target(), requireNonNull(plan.merging()), plan.mapping(), live);
    return reinserted.contains(write.table()) ? write.reinserting() : write;
  }

  /** A view may have come since planning, and not every server would object. */
  private List<String> alterations(TablePlan plan) {
    JdbcTarget.alterationOf(plan)
        .ifPresent(alteration -> target.requireAlterable(plan, alteration));
    return target.statementsFor(plan);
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
              "rows of %s would find no parent in %s, which %s forbids, so both were left as they were. Migrate both whole, or mend the rows. If the source has deleted them, delete them from the target too, or drop the key."
                  .formatted(key.child(), key.parent(), key.pause().what()));
    }
  }
}
