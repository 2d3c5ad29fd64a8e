package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import io.tableferry.api.Verify;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.OtherLedgers;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.runtime.LockRetries;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.CreatedTable;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Verifies and publishes the tables of a unit, one foreign-key group after another. */
public final class PublishStep {
  private final StepContext context;
  private final StepRunner runner;
  private final Step step;
  private final Target target;
  private final ParallelSessions sessions;
  private final ParallelChecks checks;
  private final TableStatistics statistics;
  private final Rereads rereads;
  private final EmptySource emptySource;
  private final OtherLedgers otherLedgers;
  private final SequenceAdvancer sequences;
  private final PartitionFollower partitions;
  private final SmallPublishes small;
  private final Set<String> published = new HashSet<>();
  private List<ForeignKeyGroup<TableCopy>> groups = List.of();
  private boolean movedUnownedSequences;
  private Tally done = Tally.NONE;

  /** How the verification of one copy, or of a whole group, has ended. */
  private sealed interface Outcome {}

  /** The verified copies, without those that another worker has published meanwhile. */
  private record Ready(List<Publisher.Verified> tables) implements Outcome {
    static final Ready NONE = new Ready(List.of());
  }

  /** The source changed during this copy, or the target's formulas gave other values. */
  private record ReadAgain(TableCopy copy, boolean withOrdinaryColumns) implements Outcome {}

  public PublishStep(StepContext context, StepRunner runner, Step step) {
    this.runner = runner;
    this.context = context.with(new WithoutRepeats(context.listener()));
    this.step = step;
    this.target = context.target();
    this.sessions = new ParallelSessions(this.context, runner);
    ParallelReads reads = new ParallelReads(this.context, step, sessions);
    this.checks = new ParallelChecks(this.context, sessions, reads);
    this.statistics = new TableStatistics(this.context, sessions);
    this.rereads = new Rereads(context, step, reads, checks);
    this.partitions = new PartitionFollower(this.context);
    this.sequences = new SequenceAdvancer(this.context);
    this.small = new SmallPublishes(this.context);
    this.emptySource = new EmptySource(this.context);
    this.otherLedgers = new OtherLedgers(context);
  }

  /** A table that fails holds back its group. The other groups are still published. */
  public Report run() {
    UnitPacker.Pack unit = target.ledger().units().unit(step);
    TableFailures failures = new TableFailures(context, step, unit);
    Map<String, Failure> failedCopies = failures.recorded();
    rereads.releaseSnapshot(unit.copies());
    List<PartialChecksum> shares = target.ledger().units().checksums(step);
    groups = groups(unit.copies());
    List<TableCopy> loaded =
        groups.stream()
            .map(ForeignKeyGroup::tables)
            .filter(
                tables ->
                    tables.stream().noneMatch(copy -> failedCopies.containsKey(copy.tableKey())))
            .flatMap(List::stream)
            .toList();
    checks.run(loaded, shares);
    publishSmallGroups(loaded, shares);
    List<Failure> failed = new ArrayList<>();
    for (int index = 0; index < groups.size(); index++) {
      int number = index;
      List<TableCopy> tables = groups.get(index).tables();
      List<Failure> ofGroup = new ArrayList<>();
      for (TableCopy copy : tables) {
        Failure failure = failedCopies.get(copy.tableKey());
        if (failure != null && lacksPartitions(copy)) {
          ofGroup.add(failure);
        }
      }
      if (ofGroup.isEmpty() && !isPublished(tables)) {
        failures
            .attempt(runner, tables.get(0), () -> verifyAndPublish(number, shares))
            .ifPresent(ofGroup::add);
      }
      if (!ofGroup.isEmpty()) {
        ofGroup.set(0, withWaitingTables(ofGroup.get(0), tables));
        failed.addAll(ofGroup);
      }
    }
    statistics.finish();
    if (!failed.isEmpty()) {
      return Report.failed(done, failed.stream().distinct().toList());
    }
    try {
      runner.guard(() -> new PostLoad(context).afterPublishing(step, sessions));
    } catch (MigrationException e) {
      if (!e.reason().canConcernOneTable()) {
        throw e;
      }
      return Report.failed(done, List.of(e.failure()));
    }
    return Report.done(done);
  }

  /** Verifies the unit's small tables in batches, and publishes the groups that have no others. */
  private void publishSmallGroups(List<TableCopy> loaded, List<PartialChecksum> shares) {
    small.verify(
        loaded, copy -> verify(copy, shares) instanceof Ready ready ? ready.tables() : List.of());
    List<Publisher.Verified> whole = small.takeWhole(groups);
    if (!whole.isEmpty() && small.succeeds(sequences::moveUnownedSequences)) {
      publishInBatches(whole);
    }
  }

  private void publishInBatches(List<Publisher.Verified> tables) {
    small
        .publish(tables, this::finish)
        .forEach(
            (table, tally) -> {
              published.add(table.copy().tableKey());
              done = done.plus(tally);
              context.listener().progress(done);
            });
  }

  private boolean isPublished(List<TableCopy> tables) {
    return tables.stream().allMatch(copy -> published.contains(copy.tableKey()));
  }

  /** False if another worker has finished the copy in spite of its recorded failure. */
  private boolean lacksPartitions(TableCopy copy) {
    return !copy.published()
        && (!copy.unfinished()
            || target.partitions(copy).receipts().size() < copy.plan().partitions().count());
  }

  private Failure withWaitingTables(Failure failure, List<TableCopy> group) {
    List<String> waiting =
        group.stream()
            .filter(copy -> !published.contains(copy.tableKey()))
            .map(copy -> copy.plan().target().toString())
            .toList();
    return waiting.size() < 2
        ? failure
        : new Failure(
            failure.reason(),
            "%s These tables must be published together, so none of them is published yet: %s."
                .formatted(failure.message(), PlanFindings.listed(waiting)));
  }

  private void verifyAndPublish(int index, List<PartialChecksum> shares) {
    if (rereads.resume(groups.get(index).tables())) {
      small.forget(groups.get(index).tables());
      groups = groups(copies());
    }
    Outcome outcome = verify(groups.get(index), shares);
    while (outcome instanceof ReadAgain again) {
      small.forget(groups.get(index).tables());
      if (again.withOrdinaryColumns()) {
        rereads.readWithOrdinaryColumns(again.copy());
      } else {
        rereads.readAgain(again.copy());
      }
      groups = groups(copies());
      outcome = verify(groups.get(index), shares);
    }
    List<Publisher.Verified> verified = ((Ready) outcome).tables();
    // Advance sequences that no column owns, before the first publish and before the last.
    boolean last = groups.stream().skip(index + 1L).allMatch(group -> isPublished(group.tables()));
    if (!verified.isEmpty() && (!movedUnownedSequences || last)) {
      sequences.moveUnownedSequences();
      movedUnownedSequences = true;
    }
    publish(groups.get(index), verified);
  }

  /** The unit's current copies. Copying a table again keeps the groups and their order. */
  private List<TableCopy> copies() {
    return target.ledger().units().unit(step).copies();
  }

  private List<ForeignKeyGroup<TableCopy>> groups(List<TableCopy> copies) {
    return ForeignKeyGroup.of(copies, context.migration().spec().publishMode());
  }

  private Outcome verify(ForeignKeyGroup<TableCopy> group, List<PartialChecksum> shares) {
    checks.run(group.tables(), shares); // for copies that have replaced others
    if (group.tables().size() > 1) {
      // Fence every table: an earlier worker's session names one table, but may lock them all.
      group.tables().stream()
          .filter(copy -> copy.unfinished() && !small.has(copy))
          .forEach(this::fence);
    }
    List<Publisher.Verified> verified = new ArrayList<>();
    for (TableCopy copy : group.tables()) {
      Outcome outcome =
          small
              .take(copy)
              .<Outcome>map(table -> new Ready(List.of(table)))
              .or(() -> about(copy, () -> context.workOn(copy, () -> verify(copy, shares))))
              .orElse(Ready.NONE);
      if (!(outcome instanceof Ready ready)) {
        return outcome;
      }
      verified.addAll(ready.tables());
    }
    return new Ready(verified);
  }

  private Outcome verify(TableCopy planned, List<PartialChecksum> shares) {
    fence(planned);
    if (planned.state() == TableCopy.State.Verified) {
      target.publisher().recover(planned);
    }
    TableCopy copy = target.ledger().reload(planned);
    if (copy.published()) {
      return Ready.NONE;
    } else if (copy.state() != TableCopy.State.Copying) {
      throw Ledger.lostRace();
    }
    Verifier verifier = new Verifier(context, copy, shares, checks, emptySource, otherLedgers);
    Publisher.Attempt attempt = target.publisher().attempt(copy, verifier);
    VerificationResult proof;
    try {
      TableName workTable = attempt.gather();
      Optional<VerificationResult> verified = verifier.verify(workTable);
      if (verified.isEmpty()) {
        return new ReadAgain(copy, verifier.needsOrdinaryColumns());
      }
      proof = attempt.prepare(verified.get());
    } catch (MigrationException e) {
      throw attempt.failed(e);
    }
    emptySource.checkTransform(copy, proof);
    if (copy.plan().intoLiveTable()) {
      partitions.beforeWriting(copy, () -> fence(copy));
    }
    sequences.beforePublishing(copy.plan(), proof.workTable());
    return new Ready(List.of(new Publisher.Verified(copy, proof, verifier)));
  }

  private void publish(ForeignKeyGroup<TableCopy> group, List<Publisher.Verified> verified) {
    Map<String, Publisher.Verified> byKey =
        Maps.uniqueIndex(verified, table -> table.copy().tableKey());
    if (SmallPublishes.commitsOneByOne(group)) {
      publishInBatches(verified);
    }
    for (List<TableCopy> transaction : group.transactions()) {
      if (isPublished(transaction)) {
        continue;
      }
      List<Publisher.Verified> tables =
          transaction.stream()
              .flatMap(copy -> Stream.ofNullable(byKey.get(copy.tableKey())))
              .toList();
      if (!tables.isEmpty()) {
        small.restoreTag(tables.get(0).copy());
        commit(tables);
      }
      transaction.forEach(copy -> published.add(copy.tableKey()));
      for (TableCopy copy : transaction) {
        done = done.plus(about(copy, () -> finish(copy)));
        context.listener().progress(done);
      }
    }
  }

  /**
   * Publishes in one transaction. After an error it asks the ledger, because another worker may
   * have published or abandoned the same copies.
   */
  private void commit(List<Publisher.Verified> tables) {
    try {
      LockRetries.run(
          context, () -> target.publisher().publish(tables), () -> fence(tables.get(0).copy()));
    } catch (MigrationException e) {
      List<TableCopy> now =
          tables.stream().map(table -> target.ledger().reload(table.copy())).toList();
      for (TableCopy copy : now) {
        Failure abandoned = copy.failure();
        if (abandoned != null) {
          throw new MigrationException(abandoned.reason(), abandoned.message())
              .about(copy.plan().target());
        }
      }
      if (now.stream().anyMatch(TableCopy::unfinished)) {
        throw now.size() == 1 ? e.about(now.get(0).plan().target()) : e;
      }
    }
  }

  private Tally finish(TableCopy copy) {
    TableCopy current = target.ledger().reload(copy);
    if (!current.published()) {
      throw Ledger.lostRace();
    }
    VerificationResult proof = requireNonNull(current.proof());
    sequences.afterPublishing(copy.plan());
    target.partitions(copy).discard();
    partitions.afterPublishing(copy);
    new InheritanceLinks(context).afterPublishing(copy);
    context.listener().note(describe(copy, proof));
    CreatedTable.of(target, copy)
        .flatMap(CreatedTable::removedKeysNote)
        .ifPresent(keys -> context.listener().note(copy.plan().target() + ": " + keys + "."));
    List<Omission> lost = CreatedParts.lostBy(target, copy);
    if (!lost.isEmpty()) {
      context.listener().note(copy.plan().target() + ": " + Omission.note(lost));
    }
    // An increment changes few rows of a table that may be large, and it may run every minute.
    if (!copy.plan().reading().skipsOldRows()) {
      statistics.refresh(copy);
    }
    return StepContext.tally(copy, proof);
  }

  private void fence(TableCopy copy) {
    context.fence(copy, SessionTag.Role.Publish, 0);
  }

  private static <R> R about(TableCopy copy, Supplier<R> work) {
    try {
      return work.get();
    } catch (MigrationException e) {
      throw e.about(copy.plan().target());
    }
  }

  static String describe(Losses losses) {
    return (losses.rejectedRows() == 0 ? "" : "; " + losses.rejectedRows() + " rejected")
        + losses.byColumn().entrySet().stream()
            .map(loss -> "; " + loss.getKey() + ": " + loss.getValue())
            .collect(joining());
  }

  public static String describe(TableCopy copy, VerificationResult proof) {
    long rows = proof.checksum().rows();
    return String.format(
            Locale.ROOT,
            "Published %s: %,d %s, %s",
            copy.plan().target(),
            rows,
            rows == 1 ? "row" : "rows",
            proof.verify() == Verify.Checksum ? "checksum verified" : "count verified")
        + (proof.summedInTarget() == null ? "" : " in the target")
        + (proof.transformedRows() == null
            ? ""
            : "; transformed into " + Numbers.count(proof.publishedRows(), "row"))
        + describe(proof.losses())
        + proof.pointInTime().describe();
  }
}
