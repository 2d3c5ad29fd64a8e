package io.tableferry.worker.steps;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.PublishMode;
import io.tableferry.api.Verify;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.worker.engine.CreatedTable;
import io.tableferry.worker.engine.Ledger;
import io.tableferry.worker.engine.SessionTag;
import io.tableferry.worker.engine.Target;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Proof;
import io.tableferry.worker.plan.Share;
import io.tableferry.worker.plan.Tie;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.steps.survey.OtherLedgers;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Verifies and publishes the tables of a unit, tie by tie. */
final class PublishStep {
  private final StepContext context;
  private final Target target;
  private final EmptySource emptySource;
  private final OtherLedgers otherLedgers;
  private final CounterMover counters;
  private Tally done = Tally.NONE;
  private List<Share> shares = List.of();

  PublishStep(StepContext context) {
    this.context = context;
    this.target = context.target();
    this.counters = new CounterMover(context);
    this.emptySource = new EmptySource(context);
    this.otherLedgers = new OtherLedgers(context);
  }

  Tally run(Step step) {
    PublishMode mode = context.migration().spec().publishMode();
    shares = target.ledger().units().shares(step);
    List<Tie<Copy>> ties = Tie.of(target.ledger().units().unit(step).copies(), mode);
    for (int place = 0; place < ties.size(); place++) {
      publish(ties.get(place), place == 0 || place == ties.size() - 1);
    }
    new Finisher(context).afterPublishing(step);
    return done;
  }

  /** Unowned sequences move before the unit's first row shows, and again after its last is read. */
  private void publish(Tie<Copy> tie, boolean firstOrLast) {
    if (tie.tables().size() > 1) {
      // A frozen publisher bears the tag of one of them, and may hold the locks of all.
      tie.tables().stream().filter(Copy::unfinished).forEach(this::takeOver);
    }
    Map<String, Target.Verified> verified = new HashMap<>();
    for (Copy copy : tie.tables()) {
      about(
              copy,
              () ->
                  context.<Optional<Target.Verified>>workOn(
                      copy, () -> Optional.of(verify(copy)), published -> Optional.empty()))
          .ifPresent(table -> verified.put(copy.tableKey(), table));
    }
    if (firstOrLast && !verified.isEmpty()) {
      counters.moveUnownedSequences();
    }
    for (List<Copy> transaction : tie.transactions()) {
      List<Target.Verified> tables =
          transaction.stream()
              .flatMap(copy -> Stream.ofNullable(verified.get(copy.tableKey())))
              .toList();
      if (!tables.isEmpty()) {
        publish(tables);
      }
      for (Copy copy : transaction) {
        done = done.plus(about(copy, () -> finish(copy)));
        context.listener().progress(done);
      }
    }
  }

  private Target.Verified verify(Copy copy) {
    takeOver(copy);
    if (copy.state() == Copy.State.Verified) {
      target.settle(copy);
    }
    Copy current = target.ledger().reload(copy);
    if (current.state() != Copy.State.Copying) {
      throw Ledger.movedOn();
    }
    Target.Checks checks = new Verifier(context, current, shares, emptySource, otherLedgers);
    Proof proof = target.verify(current, checks);
    emptySource.checkTransform(current, proof);
    counters.beforePublishing(current.plan(), proof.workTable());
    return new Target.Verified(current, proof, checks);
  }

  /**
   * Others may be publishing or abandoning the same copies, so after an error the ledger is asked.
   */
  private void publish(List<Target.Verified> tables) {
    try {
      LockRetries.run(context, () -> target.publish(tables), () -> takeOver(tables.get(0).copy()));
    } catch (MigrationException e) {
      List<Copy> now = tables.stream().map(table -> target.ledger().reload(table.copy())).toList();
      for (Copy copy : now) {
        Failure abandoned = copy.failure();
        if (abandoned != null) {
          throw new MigrationException(abandoned.reason(), abandoned.message())
              .about(copy.plan().target());
        }
      }
      if (now.stream().anyMatch(Copy::unfinished)) {
        throw now.size() == 1 ? e.about(now.get(0).plan().target()) : e;
      }
    }
  }

  private Tally finish(Copy copy) {
    Copy published = target.ledger().reload(copy);
    if (published.state() != Copy.State.Published) {
      throw Ledger.movedOn();
    }
    Proof proof = requireNonNull(published.proof());
    counters.afterPublishing(copy.plan());
    target.discard(copy);
    context.listener().note(describe(copy, proof));
    CreatedTable.of(target, copy)
        .flatMap(CreatedTable::givenUp)
        .ifPresent(keys -> context.listener().note(copy.plan().target() + ": " + keys + "."));
    return StepContext.tally(copy, proof);
  }

  private void takeOver(Copy copy) {
    context.takeOver(copy, SessionTag.Role.Publish, 0);
  }

  private static <R> R about(Copy copy, Supplier<R> work) {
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

  static String describe(Copy copy, Proof proof) {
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
            : "; transformed into " + Words.count(proof.publishedRows(), "row"))
        + describe(proof.losses())
        + proof.pointInTime().describe();
  }
}
