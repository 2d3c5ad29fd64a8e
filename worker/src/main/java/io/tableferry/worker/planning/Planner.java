package io.tableferry.worker.planning;

import static io.tableferry.worker.spi.CreatedFormulas.asOrdinary;
import static java.util.Objects.requireNonNull;

import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.RerunDecision;
import io.tableferry.worker.model.RunLog;
import io.tableferry.worker.model.ScheduledRun;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.Transform;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TargetPlanner.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Works out which tables are already published, which must be copied, and how. It only reads. */
public final class Planner {
  private final StepContext context;
  private final Migration migration;
  private final Source source;
  private final Target target;
  private final PlanFindings findings = new PlanFindings();
  private final OtherLedgers otherLedgers;
  private final TargetClashes clashes;
  private final PartitionsInTheWay partitions;
  private final MergePlanner merges;
  private final CreationPlanner creations;
  private final IncrementPlanner increments;
  private final List<TableCopy> published = new ArrayList<>();
  private final List<Pending> pending = new ArrayList<>();
  private final UnusedSettings unusedSettings = new UnusedSettings();
  private final List<TableCopy> interrupted = new ArrayList<>();
  private final Map<String, MigrationException> recoveryErrors;
  private boolean preSqlDue;
  private RunLog runs = RunLog.EMPTY;

  /**
   * A table to copy.
   *
   * @param history the table's earlier copies, as the ledger had them when this plan was made
   */
  public record Pending(String tableKey, String identity, TablePlan plan, List<TableCopy> history) {

    public Pending with(TablePlan otherPlan) {
      return new Pending(tableKey, identity, otherPlan, history);
    }
  }

  /**
   * The outcome of planning. A table with a problem is neither published nor pending.
   *
   * @param interrupted copies whose publish began and did not end. Until they are recovered, it is
   *     unknown whether their tables hold the old rows or the new ones.
   * @param awaitsPreSql whether preSql must run, after which the tables are planned again
   */
  public record Result(
      List<TableCopy> published,
      List<Pending> pending,
      List<TableCopy> interrupted,
      PlanFindings findings,
      boolean awaitsPreSql,
      List<TableSearch.Wanted> wanted,
      List<TableName> partitionsToRename) {
    public int tables() {
      return wanted.size();
    }

    public int unplanned() {
      return tables() - published.size() - pending.size();
    }
  }

  /** With {@code real}, makes a planner for a rehearsal, whose findings and plans are dropped. */
  private Planner(
      StepContext context, Map<String, MigrationException> recoveryErrors, @Nullable Planner real) {
    this.recoveryErrors = recoveryErrors;
    this.context = context;
    migration = context.migration();
    source = context.source();
    target = context.target();
    otherLedgers = real == null ? new OtherLedgers(context) : real.otherLedgers;
    clashes = real == null ? new TargetClashes(context, findings) : real.clashes.with(findings);
    partitions = new PartitionsInTheWay(context, findings);
    merges = new MergePlanner(context, findings);
    creations = new CreationPlanner(context, findings);
    increments = new IncrementPlanner(context, findings);
    if (real != null) {
      preSqlDue = real.preSqlDue;
      runs = real.runs;
      partitions.wanted = real.partitions.wanted;
    }
  }

  public static Result of(StepContext context) {
    return of(context, Map.of());
  }

  /**
   * Plans, and reports each error of an earlier recovery (by table key) as that table's problem.
   */
  public static Result of(StepContext context, Map<String, MigrationException> recoveryErrors) {
    return new Planner(context, recoveryErrors, null).run();
  }

  private Result run() {
    List<TableSearch.Wanted> tables = new TableSearch(context, findings).find();
    String address = source.address();
    UserScripts scripts = new UserScripts(context);
    preSqlDue = scripts.hasPreSqlDue();
    boolean hasLedger = target.ledger().exists();
    if (hasLedger) {
      runs = target.ledger().runOnceLog().runLog(migration.qualifiedName());
    }
    target.planner().stagingCheck().ifPresent(check -> check.run(!migration.spec().dryRun()));
    clashes.refuseAmong(tables);
    partitions.wanted = tables;
    ReadAhead.forEach(
        tables,
        table -> new Planner(context, recoveryErrors, this).rehearse(table, address, hasLedger),
        table -> {
          try {
            examine(table, address, hasLedger);
          } catch (MigrationException e) {
            findings.add(table.source(), e);
          }
        });
    unusedSettings.refuse(migration.spec(), tables, !pending.isEmpty(), findings);
    if (!pending.isEmpty()) {
      String connection = "connection " + migration.target().name();
      target.planner().warnings().forEach(warning -> findings.note(connection, warning));
    }
    List<Pending> planned =
        creations.acrossTables(
            merges.acrossTables(new ConsistencyPlanner(context, findings).acrossTables(pending)),
            published);
    SpacePlanner.check(context, findings, planned, preSqlDue);
    return new Result(
        published,
        new SyncPlanner(context, findings).acrossTables(planned, tables),
        interrupted,
        findings,
        preSqlDue && scripts.admitsPreSql(findings, !published.isEmpty(), !planned.isEmpty()),
        tables,
        partitions.found);
  }

  /** Only queries are read ahead, so a rehearsal must end before it would read any file. */
  private void rehearse(TableSearch.Wanted table, String sourceAddress, boolean hasLedger) {
    if (source.fileTables().isPresent()) {
      return;
    } else if (target.planner().profile().storage() == Storage.IMMUTABLE) {
      SourceSelection.of(context, table, findings);
    } else {
      examine(table, sourceAddress, hasLedger);
    }
  }

  private void examine(TableSearch.Wanted table, String sourceAddress, boolean hasLedger) {
    SourceSelection side = SourceSelection.of(context, table, findings);
    unusedSettings.noteUsed(side.settings());
    Partitioner wholeTable = new Partitioner(source, table, side);
    String tableKey = LedgerKeys.ofTable(target.catalog().canonical(table.target()));
    String definition =
        LedgerKeys.ofCopy(
            migration,
            sourceAddress,
            tableKey,
            wholeTable.allRows(),
            side.settings().entries(),
            table.selector().transform());
    if (recoveryErrors.containsKey(tableKey)) {
      throw recoveryErrors.get(tableKey);
    }
    List<TableCopy> history = hasLedger ? target.ledger().history(tableKey) : List.of();
    if (interrupted.addAll(
        history.stream().filter(copy -> copy.state() == TableCopy.State.Verified).toList())) {
      throw new MigrationException(
          Reason.TargetChanged,
          "its publish is under way or was interrupted. Run the migration to finish it.");
    } else if (!interrupted.isEmpty() && !migration.spec().onlyTries()) {
      return; // all tables are planned again after the recovery
    }
    Optional<LiveTable> found = partitions.describe(table.target());
    RerunDecision.Asked asked =
        new RerunDecision.Asked(definition, table.selector().reload(), side.shape().hash());
    RerunDecision decision = RerunDecision.of(history, runs, found.isPresent(), migration, asked);
    if (decision.copies()
        && found.filter(live -> live.problems().isEmpty()).isPresent()
        && target.catalog().hasRows(table.target())) {
      decision = otherLedgers.objection(tableKey, history, asked).orElse(decision);
    }
    Optional<TablePlan> latest =
        TableCopy.lastPublished(history).filter(copy -> found.isPresent()).map(TableCopy::plan);
    boolean holdsInheritedRows =
        latest.filter(plan -> Inheritance.wasMerged(plan, side.relation())).isPresent()
            && target.catalog().hasRows(table.target());
    if (holdsInheritedRows && !decision.copies()) {
      refuseInheritedRows(table);
      return;
    }
    if (decision instanceof RerunDecision.NewRunIdNeeded) {
      latest.ifPresent(plan -> HiddenColumns.refuseIfPublished(plan, side, findings));
    }
    if (!shouldCopy(table, decision)
        || clashes.refuseReadingTargets(table, wholeTable.allRows(), side.columnsToRead())) {
      return;
    }
    // If the table was dropped and re-created, its rows are not this migration's.
    Optional<TableCopy> previous =
        decision instanceof RerunDecision.Again again
                && !isReplaced(table.target(), again.previous())
            ? Optional.of(again.previous())
            : Optional.empty();
    Optional<LiveTable> writable = found.map(now -> asOrdinary(target, table.target(), now));
    Alteration alteration =
        previous.isEmpty()
            ? Alteration.NONE
            : new SchemaChanges(context, table, side, previous.get().plan(), writable.orElseThrow())
                .plan(
                    mode(previous),
                    previous.get().runId().equals(migration.spec().runId()),
                    findings)
                .orElse(null);
    if (alteration == null) {
      return;
    }
    Optional<LiveTable> live = writable.map(now -> now.after(alteration));

    Optional<IncrementSpec> increment =
        increments.plan(table, side, wholeTable.allRows(), definition, previous);
    Partitioner partitioner = wholeTable.of(increment);

    int earlierProblems = findings.count();
    String sql = table.selector().transform();
    ColumnMapping mapping =
        new ColumnPlanner(context, findings, table, side.shape(), side.settings())
            .map(sql == null ? live.filter(LiveTable::keepsColumns) : Optional.empty());
    Transform transform =
        sql == null || findings.count() > earlierProblems
            ? null
            : new TransformPlanner(context, findings, table).plan(sql, mapping, live);
    ColumnMapping published = transform == null ? mapping : transform.result();
    WriteMode mode = IncrementPlanner.mode(increment, mode(previous));
    MergeSpec merging =
        merges
            .plan(table, side.shape(), live, published, mode)
            .map(planned -> planned.altering(alteration))
            .orElse(null);
    if (merging != null
        && merging.mode() == WriteMode.Replace
        && findings.count() == earlierProblems) {
      if (migration.spec().target().mode() == WriteMode.Create) {
        new OwnRows(target, previous.orElseThrow()).checkEarly(findings, found.orElseThrow());
      }
      new ClearedColumns(context, findings, table.target(), found.orElseThrow())
          .plan(side, published, previous, history);
    }
    if (holdsInheritedRows && merging != null && merging.mode() != WriteMode.Replace) {
      refuseInheritedRows(table);
    }
    CreateSpec creation = live.isPresent() ? null : creations.plan(table, side, published);
    SizeEstimate size = partitioner.size();
    // If preSql is due, it may empty the table. Plan on as if it had, so that other problems are
    // found now.
    if (findings
        .since(earlierProblems)
        .anyMatch(reason -> !preSqlDue || reason != Reason.TargetNotEmpty)) {
      // Another run of this migration may have just published the table. If the ledger has changed,
      // plan again.
      if (target.ledger().exists() && !target.ledger().history(tableKey).equals(history)) {
        throw Ledger.lostRace().about(table.target());
      }
      return;
    }
    FileTablePlanner.requireLoadable(context, side, mapping);
    ReadSpec reading = partitioner.reading(size, migration, findings);
    String scheduledAt = migration.scheduledAt();
    TablePlan plan =
        TablePlan.of(reading, mapping, table.target(), migration.spec().verify())
            .with(
                draft -> {
                  draft.merging = merging;
                  draft.creation = creation;
                  draft.transform = transform;
                  draft.leftBehind = found.isEmpty() ? null : leftBehindBy(history);
                  draft.occurrence =
                      scheduledAt == null ? null : new ScheduledRun(scheduledAt, definition);
                });
    Consumer<String> notes = note -> findings.note(table.target(), note);
    TablePlan completed = target.planner().complete(plan, table.selector(), notes);
    pending.add(new Pending(tableKey, LedgerKeys.at(definition, scheduledAt), completed, history));
  }

  /** What an existing table did not get when an earlier copy created it. */
  private @Nullable List<Omission> leftBehindBy(List<TableCopy> history) {
    return TableCopy.lastPublished(history)
        .filter(copy -> copy.plan().leftBehind() != null && !isReplaced(copy.plan().target(), copy))
        .map(copy -> copy.plan().leftBehind())
        .orElse(null);
  }

  /** The write mode. Create becomes Replace if this migration published the table before. */
  private WriteMode mode(Optional<TableCopy> previous) {
    WriteMode mode = migration.spec().target().mode();
    return mode == WriteMode.Create
            && previous.filter(copy -> copy.keepsRowsBy().isEmpty()).isPresent()
        ? WriteMode.Replace
        : mode;
  }

  private void refuseInheritedRows(TableSearch.Wanted table) {
    findings.add(
        Reason.TargetNotEmpty,
        table.target().toString(), // not one table's problem: its descendants must wait too
        "the table was published with the rows of any tables that inherited from its source. Those tables are now copied separately, so their rows could be in the target twice. To copy it again with only its own rows, set target.mode: Replace, and set spec.runId (or --run-id) to a value never used before.");
  }

  private boolean shouldCopy(TableSearch.Wanted table, RerunDecision decision) {
    if (decision instanceof RerunDecision.AlreadyPublished done) {
      confirm(done.copy(), table);
    } else if (decision instanceof RerunDecision.ChangeAwaitsSchedule waiting) {
      findings.note(
          table.target(),
          "the table is published under its earlier definition. The change takes effect at the next scheduled time.");
      confirm(waiting.copy(), table);
    } else if (decision instanceof RerunDecision.NewRunIdNeeded blocked) {
      String advice =
          migration.spec().target().mode() == WriteMode.Append
              ? " To append all rows again, to every table of this migration, set %s to a value never used before."
              : " To copy over it, set %s to a value never used before.";
      findings.add(
          Reason.NewRunIdNeeded,
          table.target(),
          blocked.why() + advice.formatted(rerunField(blocked.reloadWillDo())));
    }
    return decision.copies();
  }

  /**
   * Counts a table as published. If it was emptied or re-created since, adds a problem instead: the
   * table is not copied again until the user asks.
   */
  private void confirm(TableCopy copy, TableSearch.Wanted table) {
    boolean syncs = migration.spec().sync() != null;
    boolean replaced = isReplaced(table.target(), copy);
    // A sync may have emptied the table legitimately, by applying deletes.
    boolean hadRows =
        requireNonNull(copy.proof()).publishedRows() > 0 || copy.plan().reading().skipsOldRows();
    if (replaced || (!syncs && hadRows && !target.catalog().hasRows(table.target()))) {
      findings.add(
          Reason.NewRunIdNeeded,
          table.target(),
          "the table was published, and has been %s since. To copy it again, set %s to a value never used before."
              .formatted(replaced ? "dropped and made again" : "emptied", rerunField(syncs)));
      return;
    }
    published.add(copy);
  }

  private boolean isReplaced(TableName table, TableCopy publish) {
    String id = requireNonNull(publish.proof()).tableId();
    return !target.catalog().idOf(table).equals(Optional.of(id));
  }

  private static String rerunField(boolean reload) {
    return reload ? "its tables[].reload" : "spec.runId (or --run-id)";
  }
}
