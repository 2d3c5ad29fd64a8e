package io.tableferry.worker.commands;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.worker.load.CopyStarter;
import io.tableferry.worker.load.PostLoad;
import io.tableferry.worker.load.Preflight;
import io.tableferry.worker.load.PublishStep;
import io.tableferry.worker.load.Retention;
import io.tableferry.worker.load.RunIds;
import io.tableferry.worker.load.SnapshotHolds;
import io.tableferry.worker.load.VerifyStep;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.HeldBackTables;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.planning.UserScripts;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.sync.CutOver;
import io.tableferry.worker.sync.OrphanedSlots;
import io.tableferry.worker.sync.SyncSetup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Plans a run, gives each table a copy in the ledger, and packs the copies into units of work. */
public final class PlanStep {
  private final StepContext context;
  private final Target target;
  private final boolean syncs;
  private final CopyStarter starter;
  private final RunIds runIds;

  public PlanStep(StepContext context) {
    this.context = context;
    target = context.target();
    syncs = context.migration().spec().sync() != null;
    starter = new CopyStarter(context);
    runIds = new RunIds(context);
  }

  public RunPlan run() {
    Optional<RunPlan> cutOver = CutOver.planIfEnded(context);
    if (cutOver.isPresent()) {
      return cutOver.get();
    }
    runIds.noteArrival(); // first, since a source error may fail the plan
    new SnapshotHolds(context).dropAll(); // a killed run's snapshot may be days old

    Planner.Result tables;
    HeldBackTables held;
    do {
      OrphanedSlots slots = new OrphanedSlots(context);
      slots.checkConnections();
      new Retention(context).prune();
      UserScripts scripts = new UserScripts(context);
      long copiesOfOtherRuns = scripts.copiesOfOtherRuns();
      tables = planTables();
      slots.checkName(tables);
      held = holdBack(tables);
      if (tables.awaitsPreSql()) {
        scripts.runPreSql(copiesOfOtherRuns);
      }
    } while (tables.awaitsPreSql()); // plan again, since preSql may have created or emptied tables
    tables.findings().notes().forEach(context.listener()::note);

    Tally published = reportPublished(tables.published());
    if (syncs) {
      held.stallLinkedTables();
    }
    int problems = tables.findings().count();
    List<TableCopy> copies = startCopies(held.rest());
    if (tables.findings().count() > problems) {
      held = holdBack(tables);
      Set<String> ready =
          held.rest().pending().stream().map(Planner.Pending::tableKey).collect(toSet());
      copies = copies.stream().filter(copy -> ready.contains(copy.tableKey())).toList();
    }
    RunPlan plan = copies.isEmpty() ? finish(tables, published) : pack(tables, copies, published);
    if (syncs) {
      return SyncSetup.withSync(context, plan);
    }
    if (tables.findings().count() == 0) {
      return plan;
    }
    held.problems().forEach(this::noteFailure);
    return plan.leavingOut(tables.tables() - plan.allTables(), held.problems());
  }

  /** The planner only reads, so it runs again after interrupted publishes have been recovered. */
  private Planner.Result planTables() {
    Planner.Result tables = Planner.of(context);
    if (!tables.partitionsToRename().isEmpty()) {
      TableTrees trees = target.creator().trees().orElseThrow();
      tables.partitionsToRename().forEach(trees::renameAway);
      tables = Planner.of(context); // the partitions' indexes have given up their names too
    }
    if (tables.interrupted().isEmpty()) {
      return tables;
    }
    Map<String, MigrationException> recoveryErrors = new HashMap<>();
    for (TableCopy copy : tables.interrupted()) {
      try {
        context.fence(copy, SessionTag.Role.Publish, 0);
        target.publisher().recover(copy);
      } catch (MigrationException e) {
        if (e.reason().isTransient()) {
          throw e;
        }
        recoveryErrors.put(copy.tableKey(), e);
      }
    }
    tables = Planner.of(context, recoveryErrors);
    if (!tables.interrupted().isEmpty()) {
      throw Ledger.lostRace();
    }
    return tables;
  }

  /** Throws the problems, unless they are those of single tables and the run can go on without. */
  private HeldBackTables holdBack(Planner.Result tables) {
    if (!syncs) {
      SyncSetup.warnOfAny(context, tables.findings());
    }
    HeldBackTables held = new HeldBackTables(context, tables);
    // No problem may stop the tables that are already in sync.
    if (held.stopRun()
        && (!syncs || tables.awaitsPreSql() || !SyncSetup.goesOnWithProblems(context, tables))) {
      tables.findings().beyondMessage().forEach(this::noteFailure);
      tables.findings().throwIfAny();
    }
    return held;
  }

  private void noteFailure(Failure problem) {
    context.listener().note("Failed: " + problem.describe());
  }

  /**
   * Counts the tables that are published already, and removes work tables left by their publishers
   * or by a reverted run.
   */
  private Tally reportPublished(List<TableCopy> published) {
    if (!published.isEmpty()) {
      // Applications may start writing after this report, so an older runId must never copy again.
      runIds.noteInForce();
    }
    Tally total = Tally.NONE;
    for (TableCopy copy : published) {
      VerificationResult proof = requireNonNull(copy.proof());
      total = total.plus(StepContext.tally(copy, proof));
      target.partitions(copy).discard();
      starter.abandonSuccessors(copy);
      if (!syncs) { // no note for a synced table, which has changed since its first load
        context.listener().note(PublishStep.describe(copy, proof) + ", on " + proof.verifiedAt());
      }
    }
    return total;
  }

  private List<TableCopy> startCopies(Planner.Result tables) {
    if (!tables.pending().isEmpty()) {
      target.ledger().createIfMissing();
      if (context.timings().preflight()) {
        new Preflight(context).run(tables);
      }
      runIds.noteInForce();
    } else if (context.timings().preflight() && !tables.published().isEmpty()) {
      new Preflight(context).removeLeftovers();
    }
    if (syncs) {
      return SyncSetup.start(context, tables);
    }
    SyncSetup.stopAny(context);
    List<TableCopy> copies = new ArrayList<>();
    Map<Planner.Pending, TableCopy> started = starter.startSmall(tables.pending());
    for (Planner.Pending table : tables.pending()) {
      try {
        TableCopy copy = started.get(table);
        copies.add(copy != null ? copy : starter.start(table, earlier -> true));
      } catch (MigrationException e) {
        if (!e.reason().canConcernOneTable()) {
          throw e;
        }
        tables.findings().add(table.plan().target(), e);
      }
    }
    return copies;
  }

  /** With nothing to copy there is no publish step, so add foreign keys and run postSql here. */
  private RunPlan finish(Planner.Result tables, Tally published) {
    if (tables.findings().count() == 0) {
      PostLoad postLoad = new PostLoad(context);
      postLoad.finish(postLoad.owingKeys(tables.published()));
    }
    return RunPlan.of("", List.of(), published);
  }

  private RunPlan pack(Planner.Result tables, List<TableCopy> copies, Tally published) {
    List<UnitPacker.Pack> packs =
        ForeignKeyGroup.keepWhole(
            UnitPacker.pack(copies), context.migration().spec().publishMode());
    List<Unit> units = new ArrayList<>();
    for (UnitPacker.Pack pack : packs) {
      units.add(pack.outline(units.size()).withVerifiers(VerifyStep.verifiersFor(context, pack)));
    }
    List<TableCopy> all = Stream.concat(tables.published().stream(), copies.stream()).toList();
    List<UnitPacker.Pack> stored = new ArrayList<>(packs);
    if (tables.findings().count() > 0) {
      // An empty unit stands for the tables that are left out. No step finishes it, so no publish
      // step is the plan's last, which would add the foreign keys and run postSql.
      stored.add(new UnitPacker.Pack(List.of(), 0));
    }
    String planId = target.ledger().units().store(stored, new PostLoad(context).owingKeys(all));
    // An earlier run with the same plan may have left its checksums and failures.
    target.ledger().units().deleteResults(planId);
    return new SnapshotHolds(context).announce(RunPlan.of(planId, units, published), packs);
  }
}
