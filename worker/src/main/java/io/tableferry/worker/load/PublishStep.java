package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.PublishMode;
import io.tableferry.api.Verify;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.OtherLedgers;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.runtime.LockRetries;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedTable;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Verifies and publishes the tables of a unit, tie by tie. */
public final class PublishStep {
  private final StepContext context;
  private final Target target;
  private final EmptySource emptySource;
  private final OtherLedgers otherLedgers;
  private final SequenceAdvancer counters;
  private Tally done = Tally.NONE;
  private List<PartialChecksum> shares = List.of();

  public PublishStep(StepContext context) {
    this.context = context;
    this.target = context.target();
    this.counters = new SequenceAdvancer(context);
    this.emptySource = new EmptySource(context);
    this.otherLedgers = new OtherLedgers(context);
  }

  public Tally run(Step step) {
    PublishMode mode = context.migration().spec().publishMode();
    shares = target.ledger().units().shares(step);
    List<ForeignKeyGroup<TableCopy>> ties =
        ForeignKeyGroup.of(target.ledger().units().unit(step).copies(), mode);
    for (int place = 0; place < ties.size(); place++) {
      publish(ties.get(place), place == 0 || place == ties.size() - 1);
    }
    new PostLoad(context).afterPublishing(step);
    return done;
  }

  /** Unowned sequences move before the unit's first row shows, and again after its last is read. */
  private void publish(ForeignKeyGroup<TableCopy> tie, boolean firstOrLast) {
    if (tie.tables().size() > 1) {
      // A frozen publisher bears the tag of one of them, and may hold the locks of all.
      tie.tables().stream().filter(TableCopy::unfinished).forEach(this::takeOver);
    }
    Map<String, Publisher.Verified> verified = new HashMap<>();
    for (TableCopy copy : tie.tables()) {
      about(
              copy,
              () ->
                  context.<Optional<Publisher.Verified>>workOn(
                      copy, () -> Optional.of(verify(copy)), published -> Optional.empty()))
          .ifPresent(table -> verified.put(copy.tableKey(), table));
    }
    if (firstOrLast && !verified.isEmpty()) {
      counters.moveUnownedSequences();
    }
    for (List<TableCopy> transaction : tie.transactions()) {
      List<Publisher.Verified> tables =
          transaction.stream()
              .flatMap(copy -> Stream.ofNullable(verified.get(copy.tableKey())))
              .toList();
      if (!tables.isEmpty()) {
        publish(tables);
      }
      for (TableCopy copy : transaction) {
        done = done.plus(about(copy, () -> finish(copy)));
        context.listener().progress(done);
      }
    }
  }

  private Publisher.Verified verify(TableCopy copy) {
    takeOver(copy);
    if (copy.state() == TableCopy.State.Verified) {
      target.publisher().recover(copy);
    }
    TableCopy current = target.ledger().reload(copy);
    if (current.state() != TableCopy.State.Copying) {
      throw Ledger.lostRace();
    }
    Verifier checks = new Verifier(context, current, shares, emptySource, otherLedgers);
    Publisher.Attempt attempt = target.publisher().attempt(current, checks);
    VerificationResult proof;
    try {
      proof = attempt.prepare(checks.verify(attempt.gather()));
    } catch (MigrationException e) {
      throw attempt.failed(e);
    }
    emptySource.checkTransform(current, proof);
    counters.beforePublishing(current.plan(), proof.workTable());
    return new Publisher.Verified(current, proof, checks);
  }

  /**
   * Others may be publishing or abandoning the same copies, so after an error the ledger is asked.
   */
  private void publish(List<Publisher.Verified> tables) {
    try {
      LockRetries.run(
          context, () -> target.publisher().publish(tables), () -> takeOver(tables.get(0).copy()));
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
    TableCopy published = target.ledger().reload(copy);
    if (published.state() != TableCopy.State.Published) {
      throw Ledger.lostRace();
    }
    VerificationResult proof = requireNonNull(published.proof());
    counters.afterPublishing(copy.plan());
    target.partitions().discard(copy);
    context.listener().note(describe(copy, proof));
    CreatedTable.of(target, copy)
        .flatMap(CreatedTable::givenUp)
        .ifPresent(keys -> context.listener().note(copy.plan().target() + ": " + keys + "."));
    return StepContext.tally(copy, proof);
  }

  private void takeOver(TableCopy copy) {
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

  static String describe(TableCopy copy, VerificationResult proof) {
    long rows = proof.checksum().rows();
    return String.format(
            Locale.ROOT,
            "Published %s: %,d %s, %s",
            copy.plan().target(),
            rows,
            rows == 1 ? "row" : "rows",
            proof.verify() == Verify.Checksum ? "checksum verified" : "count verified")
        + (proof.transformedRows() == null
            ? ""
            : "; transformed into " + Numbers.count(proof.publishedRows(), "row"))
        + describe(proof.losses())
        + proof.pointInTime().describe();
  }
}
