package io.tableferry.worker.steps;

import io.tableferry.api.Partitioning;
import io.tableferry.api.Verify;
import io.tableferry.contract.Demand;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.engine.SessionTag;
import io.tableferry.worker.engine.Target;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Packing;
import io.tableferry.worker.plan.Receipt;
import io.tableferry.worker.plan.Share;
import io.tableferry.worker.plan.SourceTime;
import io.tableferry.worker.plan.TablePlan;
import io.tableferry.worker.rows.Checksum;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Does one index's share of the reading that a unit's proof takes, so that it spreads over workers
 * as the copy did. It judges nothing: the publisher adds the shares up, and reads for itself unless
 * they agree with the receipts.
 */
final class VerifyStep {
  /** Keeps its sessions' tags apart from those of partitions. A publisher ends both. */
  private static final int FIRST_TAG = Partitioning.MAX_COUNT;

  private static final int MAX_VERIFIERS = 64;

  private final StepContext context;
  private final Target target;

  VerifyStep(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  /**
   * None where the publisher's own threads are as many, or there is nothing to share, or no room.
   */
  static int verifiersFor(StepContext context, Packing.Pack unit) {
    int workers = workersFor(context, unit);
    return workers > Demand.MAX_READ_BACK_THREADS
            && Demand.fits(context.migration(), List.of(Step.Kind.Verify))
            && unit.copies().stream()
                .anyMatch(
                    copy ->
                        readsBack(context, copy) || MomentProof.mayReadAgainInParts(context, copy))
        ? workers
        : 0;
  }

  private static int workersFor(StepContext context, Packing.Pack unit) {
    return Math.min(
        MAX_VERIFIERS, Math.min(unit.indexes(), context.migration().spec().parallelism()));
  }

  private static boolean readsBack(StepContext context, Copy copy) {
    return copy.plan().verify() == Verify.Checksum
        && context.target().loadedTable(copy).isPresent();
  }

  Tally run(Step step, int index) {
    Packing.Pack unit = target.ledger().units().unit(step);
    int verifiers = workersFor(context, unit);
    List<Share> shares = new ArrayList<>();
    for (int place = 0; place < unit.copies().size(); place++) {
      Copy copy = unit.copies().get(place);
      // Each table's first slice goes to another task, since a small table has only the one.
      int turn = Math.floorMod(index - place, verifiers);
      if (copy.state() == Copy.State.Copying && turn < copy.plan().partitions().count()) {
        try {
          context
              .<Optional<Share>>workOn(
                  copy,
                  () -> share(copy, turn, Math.min(verifiers, copy.plan().partitions().count())),
                  published -> Optional.empty())
              .ifPresent(shares::add);
        } catch (MigrationException e) {
          throw e.about(copy.plan().target());
        }
      }
    }
    target.ledger().units().setShares(step, index, shares);
    return Tally.NONE;
  }

  private Optional<Share> share(Copy copy, int turn, int turns) {
    TablePlan plan = copy.plan();
    Map<Integer, Receipt> receipts = target.receipts(copy);
    if (receipts.size() != plan.partitions().count()) {
      return Optional.empty();
    }
    context.takeOver(copy, SessionTag.Role.Copy, FIRST_TAG + turn);
    // Only a second read of the source makes use of the time.
    SourceTime began =
        MomentProof.mayReadAgainInParts(context, copy)
            ? context.source().snapshots().now()
            : SourceTime.of(Instant.now());
    Checksum readBack;
    try {
      readBack =
          readsBack(context, copy)
              ? ReadBack.share(context, plan, target.loadedTable(copy).orElseThrow(), turn, turns)
              : Checksum.EMPTY;
    } catch (MigrationException e) {
      if (e.reason() != Reason.UnreadableFile) {
        throw e;
      }
      return Optional.empty(); // the publisher finds that too, and gives the copy up
    }
    List<Integer> own =
        IntStream.iterate(
                turn, partition -> partition < receipts.size(), partition -> partition + turns)
            .boxed()
            .toList();
    List<Integer> unchanged =
        new MomentProof(context, copy, receipts.values()).unchangedAmong(own, receipts);
    target.close(); // it may have been idle for longer than a gateway allows
    return Optional.of(
        new Share(copy.tableKey(), copy.epoch(), readBack, unchanged, began.at(), began.lag()));
  }
}
