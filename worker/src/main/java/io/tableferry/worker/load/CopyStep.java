package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.UnitPacker.Part;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Copies one worker's part of a unit's partitions. The Job index says which part. */
public final class CopyStep {
  private final StepContext context;
  private final StepRunner runner;
  private final Target target;
  private final SmallTables<Part> small;
  private Tally done = Tally.NONE;

  public CopyStep(StepContext context, StepRunner runner) {
    this.runner = runner;
    this.context = context;
    this.target = context.target();
    small = new SmallTables<>(context, part -> part.copy().plan());
  }

  public Tally run(Step step, int index) {
    UnitPacker.Pack unit = target.ledger().units().unit(step);
    List<Part> parts = unit.parts();
    List<Part> share =
        IntStream.iterate(index, part -> part < parts.size(), part -> part + unit.indexes())
            .mapToObj(parts::get)
            .toList();
    TableFailures failures = new TableFailures(context, step, unit);
    Set<String> failed = new HashSet<>();
    if (share.stream().anyMatch(part -> part.copy().plan().partitions().count() > 1)) {
      failed.addAll(failures.recorded().keySet());
    }
    List<List<Part>> groups = byGroup(share, unit);
    try (SnapshotSelector selector = new SnapshotSelector(context, step, unit, groups)) {
      for (List<Part> batch : small.batches(groups)) {
        if (batch.size() > 1
            && batch.stream().noneMatch(part -> failed.contains(part.copy().tableKey()))
            && copiedTogether(batch, selector)) {
          continue;
        }
        for (Part part : batch) {
          TableCopy copy = part.copy();
          Optional<Failure> failure =
              failed.contains(copy.tableKey())
                  ? Optional.empty()
                  : failures.attempt(
                      runner, copy, () -> add(ensureCopied(copy, part.partition(), selector)));
          if (failure.isPresent()) {
            selector.forgetSnapshot();
            failed.add(copy.tableKey());
            failures.record(copy, failure.get());
          }
        }
      }
    }
    return done;
  }

  /**
   * The partitions of each foreign-key group. A failure ends the task's snapshot, so no other table
   * may be read between two tables of one group.
   */
  private List<List<Part>> byGroup(List<Part> share, UnitPacker.Pack unit) {
    Map<String, String> groupOf = new HashMap<>();
    for (ForeignKeyGroup<TableCopy> group :
        ForeignKeyGroup.of(unit.copies(), context.migration().spec().publishMode())) {
      List<TableCopy> tables = group.tables();
      tables.forEach(copy -> groupOf.put(copy.tableKey(), tables.get(0).tableKey()));
    }
    return List.copyOf(
        share.stream()
            .collect(
                groupingBy(
                    part -> requireNonNull(groupOf.get(part.copy().tableKey())),
                    LinkedHashMap::new,
                    toList()))
            .values());
  }

  /** False if the batch has failed, so that its tables must be copied one by one. */
  private boolean copiedTogether(List<Part> batch, SnapshotSelector selector) {
    List<Receipt> receipts =
        selector.readBatch(
            batch.stream().map(Part::copy).toList(),
            () ->
                List.copyOf(
                    small
                        .commit(
                            batch, part -> ensureCopied(part.copy(), part.partition(), selector))
                        .values()));
    receipts.forEach(this::add);
    return !receipts.isEmpty();
  }

  private void add(Receipt receipt) {
    done = done.plus(Tally.copied(1, receipt.checksum().rows()));
    context.listener().progress(done);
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
    SourceTable shape = Verifier.requireSameColumns(context, copy);
    return selector.read(
        copy,
        partition,
        snapshot ->
            PartitionLoad.run(
                context,
                copy,
                shape,
                partition,
                snapshot,
                read -> context.listener().progress(done.plus(Tally.copied(0, read)))));
  }
}
