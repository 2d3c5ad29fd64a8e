package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.UnitPacker.Part;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.util.List;
import java.util.stream.IntStream;

/** Copies one worker's part of a unit's partitions. The Job index says which part. */
public final class CopyStep {
  private final StepContext context;
  private final Target target;
  private Tally done = Tally.NONE;

  public CopyStep(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  public Tally run(Step step, int index) {
    UnitPacker.Pack unit = target.ledger().units().unit(step);
    List<Part> parts = unit.parts();
    List<Part> share =
        IntStream.iterate(index, part -> part < parts.size(), part -> part + unit.indexes())
            .mapToObj(parts::get)
            .toList();
    try (SnapshotSelector selector =
        new SnapshotSelector(context, step, unit, share.stream().map(Part::copy).toList())) {
      for (Part part : share) {
        done =
            done.plus(
                Tally.copied(
                    1, ensureCopied(part.copy(), part.partition(), selector).checksum().rows()));
        context.listener().progress(done);
      }
    }
    return done;
  }

  private Receipt ensureCopied(TableCopy copy, int partition, SnapshotSelector selector) {
    try {
      return context
          .workOn(
              copy,
              () ->
                  target
                      .partitions(copy)
                      .receipt(partition)
                      .orElseGet(() -> copy(copy, partition, selector)))
          .or(() -> target.partitions(copy).receipt(partition))
          .orElse(Receipt.exact(Checksum.EMPTY));
    } catch (MigrationException e) {
      int count = copy.plan().partitions().count();
      throw e.about(
          copy.plan().source()
              + (count == 1 ? "" : ", partition " + (partition + 1) + " of " + count));
    }
  }

  private Receipt copy(TableCopy copy, int partition, SnapshotSelector selector) {
    context.fence(copy, SessionTag.Role.Copy, partition);
    Verifier.requireSameColumns(context, copy);
    return selector.read(
        copy,
        partition,
        snapshot ->
            PartitionLoad.run(
                context,
                copy,
                partition,
                snapshot,
                read -> context.listener().progress(done.plus(Tally.copied(0, read)))));
  }
}
