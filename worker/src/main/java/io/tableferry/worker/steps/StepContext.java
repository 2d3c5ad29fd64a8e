package io.tableferry.worker.steps;

import io.tableferry.api.Consistency;
import io.tableferry.api.Verify;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Tally;
import io.tableferry.worker.engine.Ledger;
import io.tableferry.worker.engine.SessionTag;
import io.tableferry.worker.engine.Source;
import io.tableferry.worker.engine.Target;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Identity;
import io.tableferry.worker.plan.Mapping;
import io.tableferry.worker.plan.Proof;
import io.tableferry.worker.plan.TablePlan;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.steps.survey.Replay;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** What one attempt at a task works with. */
public record StepContext(
    Migration migration, Source source, Target target, StepListener listener, long startedAt) {

  public StepContext with(StepListener otherListener) {
    return new StepContext(migration, source, target, otherListener, startedAt);
  }

  /** The consistency that a table's copy must meet. */
  public Consistency consistencyOf(TablePlan plan) {
    Consistency asked = migration.spec().consistency();
    if (!plan.readsAgain()
        && !plan.partitions().physical()
        && Replay.mends(migration.spec(), source, plan.reading().allRows())) {
      return Consistency.PerPartition;
    }
    // Any update moves a row between physical ranges, which would lose or repeat it.
    return plan.readsAgain() || (asked == Consistency.PerPartition && plan.partitions().physical())
        ? Consistency.Snapshot
        : asked;
  }

  /**
   * Gives up a copy whose rows are of no use any more, so that a retry does not resume with them.
   */
  MigrationException abandon(Copy copy, Reason reason, String message) {
    MigrationException failure = new MigrationException(reason, message);
    target.ledger().abandon(copy, failure.failure());
    return failure;
  }

  /** Also removes the copy's work, in which there is nothing to inspect. */
  MigrationException refuse(Copy copy, Reason reason, String message) {
    MigrationException failure = new MigrationException(reason, message);
    if (target.ledger().abandon(copy, failure.failure())) {
      target.discard(copy);
    }
    return failure;
  }

  /** How a column's values are made to fit the target, whether they are copied or captured. */
  public Conversion conversionOf(Mapping.Pair pair) {
    boolean sameType =
        migration.source().type() == migration.target().type()
            && pair.source().type().equals(pair.target().type())
            && pair.source().declaration().equals(pair.target().declaration());
    return new Conversion(
        pair.source(),
        pair.target(),
        sameType ? List.of() : target.limitsOf(pair.target()),
        Set.copyOf(pair.allowed()));
  }

  /** For a task that runs until it is told to stop. */
  public void requireNotStopped() {
    if (Shutdown.begun() || listener.noLongerNeeded() || Thread.currentThread().isInterrupted()) {
      throw Shutdown.stopped();
    }
  }

  public void takeOver(Copy copy, SessionTag.Role role, int partition) {
    target.takeOver(SessionTag.of(copy, role, partition, startedAt));
  }

  /**
   * Does some work on a copy that others may be finishing or abandoning meanwhile. Either shows
   * here as some error, such as a missing work table, so the ledger is asked what became of the
   * copy.
   */
  <R> R workOn(Copy copy, Supplier<R> work, Function<Copy, R> ifPublished) {
    Copy current = copy;
    if (copy.unfinished()) {
      try {
        return work.get();
      } catch (MigrationException e) {
        current = target.ledger().reload(copy);
        if (current.unfinished()) {
          throw e;
        }
      }
    }
    Failure abandoned = current.failure();
    if (abandoned != null) {
      if (!target.ledger().orItsReread(current).equals(current)) {
        throw Ledger.movedOn();
      }
      throw new MigrationException(abandoned.reason(), abandoned.message());
    }
    return ifPublished.apply(current);
  }

  /** What a published copy adds to a run's totals. */
  static Tally tally(Copy copy, Proof proof) {
    return new Tally(
        1,
        proof.verify() == Verify.Count ? 1 : 0,
        copy.plan().partitions().count(),
        proof.checksum().rows(),
        proof.losses().rejectedRows(),
        proof.losses().alteredValues(),
        proof.pointInTime());
  }

  /**
   * Ends the session of a frozen worker that is in the middle of one of this migration's chores.
   */
  void takeOverChores() {
    String key = Identity.hash(List.of(migration.qualifiedName())).substring(0, 16);
    target.takeOver(new SessionTag(key, 0, SessionTag.Role.Plan, 0, startedAt));
  }
}
