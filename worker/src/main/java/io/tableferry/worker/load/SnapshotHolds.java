package io.tableferry.worker.load;

import com.google.common.collect.Streams;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.tableferry.api.Consistency;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Unit;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.runtime.Backoff;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Snapshots;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Decides which units get a snapshot holder, and lets other steps join or drop its snapshot. See
 * docs/internals/publish-protocols.md#the-snapshot-holder.
 */
public final class SnapshotHolds {
  /** How long a copy worker waits for the snapshot holder, which may need a new node. */
  static final Duration MAX_WAIT = Duration.ofMinutes(5);

  private static final int MAX_FAILED_JOINS = 3;

  private final StepContext context;
  private final Ledger ledger;
  private final Snapshots snapshots;

  public SnapshotHolds(StepContext context) {
    this.context = context;
    ledger = context.target().ledger();
    snapshots = context.source().snapshots();
  }

  /**
   * Whether a unit needs a snapshot holder: several workers read one table or foreign-key group. If
   * database snapshots are allowed, every unit gets one, since more tables cost no more.
   */
  static boolean suits(StepContext context, UnitPacker.Pack unit) {
    return Demand.hasRoomToHold(context.migration())
        && (context.migration().source().allowsDatabaseSnapshots()
            || unit.copies().stream().anyMatch(copy -> copy.plan().partitions().count() > 1)
            || (unit.indexes() > 1 && anyGrouped(context, unit.copies())));
  }

  private static boolean anyGrouped(StepContext context, List<TableCopy> copies) {
    return ForeignKeyGroup.of(copies, context.migration().spec().publishMode()).size()
        < copies.size();
  }

  /** The rows that a unit's snapshot is to show. */
  List<RowSelection> sharedRows(UnitPacker.Pack unit) {
    return unit.copies().stream()
        .filter(
            copy -> copy.unfinished() && context.consistencyOf(copy.plan()) == Consistency.Snapshot)
        .map(copy -> copy.plan().reading().allRows())
        .filter(snapshots::shares)
        .toList();
  }

  /** Gives a snapshot holder to each unit of the plan that can use one. */
  public RunPlan announce(RunPlan plan, List<UnitPacker.Pack> packs) {
    return plan.withUnits(
        Streams.zip(
                plan.units().stream(),
                packs.stream(),
                (unit, pack) -> suits(context, pack) ? announce(plan.hold(unit), unit) : unit)
            .toList());
  }

  private Unit announce(Step hold, Unit unit) {
    UnitPacker.Pack pack = ledger.units().unit(hold); // another worker may have published it
    boolean held = !sharedRows(pack).isEmpty();
    if (held || !ledger.units().lease(hold).equals(SnapshotLease.NONE)) {
      ledger.units().setLease(hold, held ? SnapshotLease.AWAITED : SnapshotLease.NONE);
    }
    return held ? unit.withHold() : unit;
  }

  /** Waits for the unit's snapshot, and joins it. Empty if there will be none. */
  Optional<Snapshots.Open> join(Step step, List<RowSelection> rows) {
    Backoff pauses = new Backoff(context.listener());
    for (int failedJoins = 0; ; ) {
      SnapshotLease hold = ledger.units().lease(step);
      SharedSnapshot snapshot = hold.snapshot();
      if (hold.equals(SnapshotLease.NONE)) {
        return Optional.empty();
      } else if (failedJoins == MAX_FAILED_JOINS
          || (snapshot == null && pauses.longerThan(MAX_WAIT))) {
        context
            .listener()
            .note(
                "No snapshot could be joined, so the copy goes on without one, and is proved by a second read.");
        ledger.units().swapLease(step, hold, SnapshotLease.NONE);
        return Optional.empty();
      } else if (snapshot != null) {
        if (hold.state() == SnapshotLease.State.Offered) {
          ledger.units().swapLease(step, hold, hold.joined());
        }
        Optional<Snapshots.Open> joined =
            snapshots.sharing().flatMap(sharing -> sharing.joinAll(snapshot, rows));
        if (joined.isPresent()) {
          return joined;
        }
        failedJoins++;
        ledger.units().swapLease(step, hold.joined(), SnapshotLease.AWAITED);
      } else if (!pauses.pause()) {
        throw Shutdown.stopped();
      }
    }
  }

  /** The prefix of the names of all snapshots that this migration creates in its source. */
  public static String prefix(Migration migration) {
    return "tableferry_"
        + LedgerKeys.hash(
                List.of(migration.qualifiedName(), migration.spec().target().ledgerSchema()))
            .substring(0, 12)
        + "_";
  }

  /** The prefix for one plan, whose units share a snapshot. */
  String prefix(Step step) {
    return prefix(context.migration()) + step.planId().substring(0, 8) + "_";
  }

  /** Records that the step's unit is copied. The plan's last unit drops the snapshot. */
  void leave(Step step) {
    if (snapshots.stored().filter(stored -> !stored.named(prefix(step)).isEmpty()).isPresent()) {
      ledger.units().setLease(step, SnapshotLease.NONE);
      if (!ledger.units().anyLease(step.planId())) {
        drop(step);
      }
    }
  }

  /** Drops the snapshots of all of this migration's runs. */
  public void dropAll() {
    drop(prefix(context.migration()));
  }

  /** Drops the plan's snapshot, even if other units still read it. */
  void drop(Step step) {
    drop(prefix(step));
  }

  /** If the server is too busy to drop a snapshot, the user gets a note and the copy goes on. */
  private void drop(String prefix) {
    try {
      Failsafe.with(
              RetryPolicy.builder()
                  .handleIf(
                      e ->
                          e instanceof MigrationException failure
                              && failure.reason() == Reason.ServerBusy)
                  .withMaxAttempts(6)
                  .withBackoff(Duration.ofMillis(250), Duration.ofSeconds(4))
                  .build())
          .run(() -> snapshots.stored().ifPresent(stored -> stored.drop(prefix)));
    } catch (MigrationException e) {
      if (e.reason() != Reason.ServerBusy) {
        throw e;
      }
      context.listener().note(e.failure().message());
    }
  }
}
