package io.tableferry.worker.commands;

import static java.util.Objects.requireNonNull;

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
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.planning.UserScripts;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.sync.CutOver;
import io.tableferry.worker.sync.OrphanedSlots;
import io.tableferry.worker.sync.SyncSetup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    do {
      OrphanedSlots slots = new OrphanedSlots(context);
      slots.checkConnections();
      new Retention(context).prune();
      UserScripts scripts = new UserScripts(context);
      long copiesOfOtherRuns = scripts.copiesOfOtherRuns();
      tables = planTables();
      slots.checkName(tables);
      requireNoProblems(tables);
      if (tables.awaitsPreSql()) {
        scripts.runPreSql(copiesOfOtherRuns);
      }
    } while (tables.awaitsPreSql()); // plan again, since preSql may have created or emptied tables
    tables.findings().notes().forEach(context.listener()::note);

    Tally published = reportPublished(tables.published());
    List<TableCopy> copies = startCopies(tables);
    RunPlan plan = copies.isEmpty() ? finish(tables, published) : pack(tables, copies, published);
    return syncs ? SyncSetup.withSync(context, plan) : plan;
  }

  /** The planner only reads, so it runs again after interrupted publishes have been recovered. */
  private Planner.Result planTables() {
    Planner.Result tables = Planner.of(context);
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

  private void requireNoProblems(Planner.Result tables) {
    if (!syncs) {
      SyncSetup.warnOfAny(context, tables.findings());
    }
    // One table's problem must not stop the tables that are already in sync.
    if (!syncs || tables.awaitsPreSql() || !SyncSetup.goesOnWithProblems(context, tables)) {
      tables.findings().throwIfAny();
    }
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
    }
    if (syncs) {
      return SyncSetup.start(context, tables);
    }
    SyncSetup.stopAny(context);
    return tables.pending().stream().map(table -> starter.start(table, earlier -> true)).toList();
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
    String planId = target.ledger().units().store(packs, new PostLoad(context).owingKeys(all));
    // Delete partial checksums: an earlier run with the same plan may have left old ones.
    target.ledger().units().deleteChecksums(planId);
    return new SnapshotHolds(context).announce(RunPlan.of(planId, units, published), packs);
  }
}
