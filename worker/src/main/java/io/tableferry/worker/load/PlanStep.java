package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.UserScripts;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.sync.OrphanedSlots;
import io.tableferry.worker.sync.SyncSetup;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Surveys source and target, then gives each table a copy in the ledger and a place for its rows.
 */
public final class PlanStep {
  private final StepContext context;
  private final Target target;

  public PlanStep(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  public RunPlan run() {
    OrphanedSlots slots = new OrphanedSlots(context);
    slots.checkConnections();
    new Retention(context).prune();
    UserScripts scripts = new UserScripts(context);
    long copiesOfOtherRuns = scripts.copiesOfOtherRuns();
    Planner.Result survey = Planner.of(context);
    slots.checkName(survey);
    boolean syncs = context.migration().spec().sync() != null;
    if (!syncs) {
      SyncSetup.warnOfAny(context, survey.findings());
    }
    // One table's problem must not stop those that are in sync.
    if (!syncs || survey.awaitsPreSql() || !SyncSetup.goesOnWithProblems(context, survey)) {
      survey.findings().throwIfAny();
    }
    if (survey.awaitsPreSql()) {
      scripts.runPreSql(copiesOfOtherRuns);
      return run();
    }
    survey.findings().notes().forEach(context.listener()::note);
    if (!survey.published().isEmpty()) {
      // On this report others may begin to write, so a runId that was given up must not come back.
      new RunIds(context).noteInForce();
    }
    Tally published = Tally.NONE;
    for (TableCopy copy : survey.published()) {
      VerificationResult proof = requireNonNull(copy.proof());
      published = published.plus(StepContext.tally(copy, proof));
      target.partitions().discard(copy);
      abandonSuccessors(copy);
      if (!syncs) { // or it would tell of the first load, as if that were still the table
        context.listener().note(PublishStep.describe(copy, proof) + ", on " + proof.verifiedAt());
      }
    }
    List<TableCopy> copies = startAll(survey);
    PostLoad finisher = new PostLoad(context);
    if (copies.isEmpty()) {
      if (survey.findings().count() == 0) {
        finisher.finish(finisher.owingKeys(survey.published()));
      }
      return withSyncIfAny(RunPlan.of("", List.of(), published));
    }
    List<UnitPacker.Pack> packs =
        ForeignKeyGroup.keepWhole(
            UnitPacker.pack(copies), context.migration().spec().publishMode());
    List<Unit> units =
        IntStream.range(0, packs.size())
            .mapToObj(
                number ->
                    packs
                        .get(number)
                        .outline(number)
                        .withVerifiers(VerifyStep.verifiersFor(context, packs.get(number))))
            .toList();
    List<TableCopy> owingKeys =
        finisher.owingKeys(Stream.concat(survey.published().stream(), copies.stream()).toList());
    String planId = target.ledger().units().store(packs, owingKeys);
    // An earlier run may have had this very plan, and what it read may be days old.
    target.ledger().units().forgetShares(planId);
    return withSyncIfAny(RunPlan.of(planId, units, published));
  }

  private RunPlan withSyncIfAny(RunPlan plan) {
    return context.migration().spec().sync() == null ? plan : SyncSetup.withSync(context, plan);
  }

  private List<TableCopy> startAll(Planner.Result survey) {
    if (!survey.pending().isEmpty()) {
      target.ledger().createIfMissing();
      new RunIds(context).noteInForce();
    }
    if (context.migration().spec().sync() != null) {
      return SyncSetup.around(context, survey, this::start);
    }
    SyncSetup.stopAny(context);
    return survey.pending().stream().map(table -> start(table, earlier -> true)).toList();
  }

  /** After a revert to a published run, a worker of the reverted one must not go on to publish. */
  private void abandonSuccessors(TableCopy published) {
    Failure reverted =
        new Failure(
            Reason.Superseded,
            "the migration went back to a definition that is published already.");
    for (TableCopy later : target.ledger().history(published.tableKey())) {
      if (later.epoch() > published.epoch()
          && later.state() != TableCopy.State.Published
          && later.owner().equals(context.migration().qualifiedName())) {
        context.fence(later, SessionTag.Role.Discard, 0);
        if (later.state() == TableCopy.State.Verified
            || (later.unfinished() && !target.ledger().abandon(later, reverted))) {
          throw Ledger.lostRace();
        }
        target.partitions().discard(later);
      }
    }
  }

  private TableCopy start(Planner.Pending table, Predicate<TableCopy> mayResume) {
    try {
      return prepare(
          table, resumable(table, table.history()).filter(mayResume).orElseGet(() -> begin(table)));
    } catch (MigrationException e) {
      throw e.about(table.plan().target());
    }
  }

  private TableCopy prepare(Planner.Pending table, TableCopy copy) {
    target.partitions().prepare(copy);
    for (TableCopy earlier : table.history()) {
      // The last publisher may have died before it cleaned up.
      boolean mayHaveWork =
          earlier.state() != TableCopy.State.Published || earlier.epoch() == copy.epoch() - 1;
      if (earlier.epoch() < copy.epoch() && mayHaveWork) {
        context.fence(earlier, SessionTag.Role.Discard, 0);
        target.partitions().discard(earlier);
      }
    }
    return copy;
  }

  private Optional<TableCopy> resumable(Planner.Pending table, List<TableCopy> history) {
    return history.stream()
        .filter(
            copy ->
                copy.state() == TableCopy.State.Copying
                    && copy.identity().equals(table.identity())
                    && copy.plan().serves(table.plan()))
        .filter(
            copy -> context.source().statistics().hasStorageOf(copy.plan().reading().partition(0)))
        .filter(target.partitions()::holdsRowsOf)
        .findFirst();
  }

  private TableCopy begin(Planner.Pending table) {
    Migration migration = context.migration();
    long epoch = 1 + table.history().stream().mapToLong(TableCopy::epoch).max().orElse(0);
    TableCopy copy =
        new TableCopy(
            table.tableKey(),
            epoch,
            TableCopy.State.Copying,
            migration.qualifiedName(),
            migration.spec().runId(),
            table.identity(),
            table.plan(),
            null,
            null);
    // A frozen publisher of the old copy would hold its row of the ledger locked.
    table.history().stream()
        .filter(TableCopy::unfinished)
        .forEach(old -> context.fence(old, SessionTag.Role.Discard, 0));
    context.fence(copy, SessionTag.Role.Plan, 0);
    if (target.ledger().begin(copy, table.history())) {
      return copy;
    }
    // Another planner got in first. If it wants the same, its copy will do; if not, look again.
    return resumable(table, target.ledger().history(table.tableKey()))
        .orElseThrow(Ledger::lostRace);
  }
}
