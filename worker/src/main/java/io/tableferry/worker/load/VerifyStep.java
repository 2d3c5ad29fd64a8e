package io.tableferry.worker.load;

import io.tableferry.api.Partitioning;
import io.tableferry.api.Verify;
import io.tableferry.contract.Demand;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Reads one worker's part of a unit's rows, and stores their checksums. It decides nothing: the
 * publish step adds up the parts, and reads the table itself if they do not match the receipts.
 */
public final class VerifyStep {
  /** Verify sessions are numbered from here, so that their tags differ from copy sessions'. */
  private static final int FIRST_TAG = Partitioning.MAX_COUNT;

  private static final int MAX_VERIFIERS = 64;

  /** One connection reads fewer rows in about the time that pods need to start. */
  private static final long MIN_WORK_FOR_PODS = 1_000_000;

  private final StepContext context;
  private final Target target;

  public VerifyStep(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  /**
   * How many verify workers a unit gets. None if the publish step's own threads are enough, there
   * is nothing to read, or the connection limits leave no room.
   */
  public static int verifiersFor(StepContext context, UnitPacker.Pack unit) {
    int workers = workersFor(context, unit);
    return (workers > Demand.MAX_READ_BACK_THREADS || (workers > 1 && rereadsAlone(context, unit)))
            && Demand.fits(context.migration(), List.of(Step.Kind.Verify))
            && unit.copies().stream()
                .anyMatch(
                    copy ->
                        readsBack(context, copy)
                            || ConsistencyCheck.mayReadAgainInParts(context, copy))
        ? workers
        : 0;
  }

  /**
   * Whether the source's limit would leave a long second read to one thread of the publish step.
   */
  private static boolean rereadsAlone(StepContext context, UnitPacker.Pack unit) {
    return Demand.sourceThreads(context.migration()) == 1
        && unit.copies().stream().mapToLong(ParallelChecks::work).sum() >= MIN_WORK_FOR_PODS
        && unit.copies().stream()
            .anyMatch(copy -> ConsistencyCheck.mayReadAgainInParts(context, copy));
  }

  private static int workersFor(StepContext context, UnitPacker.Pack unit) {
    return Math.min(
        MAX_VERIFIERS, Math.min(unit.indexes(), context.migration().spec().parallelism()));
  }

  private static boolean readsBack(StepContext context, TableCopy copy) {
    return copy.plan().verify() == Verify.Checksum
        && context.target().partitions(copy).loadedTable().isPresent();
  }

  public Tally run(Step step, int index) {
    UnitPacker.Pack unit = target.ledger().units().unit(step);
    int verifiers = workersFor(context, unit);
    List<PartialChecksum> shares = new ArrayList<>();
    for (int place = 0; place < unit.copies().size(); place++) {
      TableCopy copy = unit.copies().get(place);
      // Rotate the slices among tasks. Otherwise the first task would get every small table.
      int turn = Math.floorMod(index - place, verifiers);
      if (copy.state() == TableCopy.State.Copying && turn < copy.plan().partitions().count()) {
        try {
          int turns = Math.min(verifiers, copy.plan().partitions().count());
          context
              .workOn(copy, () -> share(copy, turn, turns))
              .flatMap(share -> share)
              .ifPresent(shares::add);
        } catch (MigrationException e) {
          if (unit.copies().size() == 1 || !e.reason().canConcernOneTable()) {
            throw e.about(copy.plan().target());
          }
          // Go on with the other tables. The publish step reads this one itself, and reports it.
          context.source().close();
          target.close();
        }
      }
    }
    target.ledger().units().setChecksums(step, index, shares);
    return Tally.NONE;
  }

  private Checksum sumOrReadBack(
      TableCopy copy, Collection<Receipt> receipts, int turn, int turns) {
    TableName workTable = target.partitions(copy).loadedTable().orElseThrow();
    return TargetSum.share(context, copy.plan(), workTable, receipts, turn, turns)
        .orElseGet(() -> ReadBack.share(context, copy.plan(), workTable, turn, turns));
  }

  private Optional<PartialChecksum> share(TableCopy copy, int turn, int turns) {
    TablePlan plan = copy.plan();
    Map<Integer, Receipt> receipts = target.partitions(copy).receipts();
    if (receipts.size() != plan.partitions().count()) {
      return Optional.empty();
    }
    context.fence(copy, SessionTag.Role.Copy, FIRST_TAG + turn);
    // The source's clock is asked only if the source will be read again.
    SourceTime began =
        ConsistencyCheck.mayReadAgainInParts(context, copy)
            ? context.source().snapshots().now()
            : SourceTime.of(Instant.now());
    Checksum readBack;
    try {
      readBack =
          readsBack(context, copy)
              ? sumOrReadBack(copy, receipts.values(), turn, turns)
              : Checksum.EMPTY;
    } catch (MigrationException e) {
      if (e.reason() != Reason.UnreadableFile) {
        throw e;
      }
      return Optional.empty(); // the publish step meets the same error, and abandons the copy
    }
    List<Integer> own =
        IntStream.iterate(
                turn, partition -> partition < receipts.size(), partition -> partition + turns)
            .boxed()
            .toList();
    List<Integer> unchanged =
        new ConsistencyCheck(context, copy, receipts.values()).unchangedAmong(own, receipts);
    target.close(); // reconnect, since a gateway may have dropped the idle connection
    return Optional.of(
        new PartialChecksum(
            copy.tableKey(), copy.epoch(), readBack, unchanged, began.at(), began.lag()));
  }
}
