package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.TableSelector;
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
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The half of planning that only reads: what is published already, what is to be copied, and how.
 */
public final class Planner {
  private final StepContext context;
  private final Migration migration;
  private final Source source;
  private final Target target;
  private final PlanFindings findings = new PlanFindings();
  private final OtherLedgers otherLedgers;
  private final TargetClashes clashes;
  private final MergePlanner merges;
  private final CreationPlanner creations;
  private final IncrementPlanner increments;
  private final List<TableCopy> published = new ArrayList<>();
  private final List<Pending> pending = new ArrayList<>();
  private final Set<ColumnSpec> usedSettings = new HashSet<>();
  private final List<TableCopy> interrupted = new ArrayList<>();
  private final Map<String, MigrationException> recoveryErrors;
  private boolean preSqlDue;
  private RunLog runs = RunLog.EMPTY;

  /**
   * A table to copy.
   *
   * @param history the table's copies, on which this was decided
   */
  public record Pending(String tableKey, String identity, TablePlan plan, List<TableCopy> history) {

    public Pending with(TablePlan otherPlan) {
      return new Pending(tableKey, identity, otherPlan, history);
    }
  }

  /**
   * A table with a problem is neither published nor pending.
   *
   * @param interrupted copies whose publish has begun and not ended. Until they are recovered,
   *     nobody knows whose rows their tables hold.
   * @param awaitsPreSql whether preSql is to run, and the tables to be planned again
   */
  public record Result(
      List<TableCopy> published,
      List<Pending> pending,
      List<TableCopy> interrupted,
      PlanFindings findings,
      boolean awaitsPreSql,
      List<TableSearch.Wanted> wanted) {
    public int tables() {
      return wanted.size();
    }

    public int unplanned() {
      return tables() - published.size() - pending.size();
    }
  }

  private Planner(StepContext context, Map<String, MigrationException> recoveryErrors) {
    this.recoveryErrors = recoveryErrors;
    this.context = context;
    migration = context.migration();
    source = context.source();
    target = context.target();
    otherLedgers = new OtherLedgers(context);
    clashes = new TargetClashes(context, findings);
    merges = new MergePlanner(context, findings);
    creations = new CreationPlanner(context, findings);
    increments = new IncrementPlanner(context, findings);
  }

  public static Result of(StepContext context) {
    return of(context, Map.of());
  }

  /** The errors, by table key, are reported among the problems of their tables. */
  public static Result of(StepContext context, Map<String, MigrationException> recoveryErrors) {
    return new Planner(context, recoveryErrors).run();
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
    for (TableSearch.Wanted table : tables) {
      try {
        examine(table, address, hasLedger);
      } catch (MigrationException e) {
        findings.add(table.source(), e);
      }
    }
    List<TableSelector> selectors = new ArrayList<>(migration.spec().tables());
    if (findings.count() == 0) {
      refuseIdleSettings(selectors);
    } else if (migration.spec().sync() != null) {
      // A sync loads tables despite the problems of others. A named table reports its own settings.
      tables.stream()
          .map(TableSearch.Wanted::selector)
          .filter(selector -> !selector.hasWildcard())
          .forEach(selectors::remove);
      refuseIdleSettings(selectors);
    }
    if (!pending.isEmpty()) {
      target
          .planner()
          .warnings()
          .forEach(remark -> findings.note("connection " + migration.target().name(), remark));
    }
    List<Pending> planned =
        creations.acrossTables(
            merges.acrossTables(new ConsistencyPlanner(context, findings).acrossTables(pending)),
            published);
    return new Result(
        published,
        new SyncPlanner(context, findings).acrossTables(planned, tables),
        interrupted,
        findings,
        preSqlDue && scripts.admitsPreSql(findings, !published.isEmpty(), !planned.isEmpty()),
        tables);
  }

  private void examine(TableSearch.Wanted table, String sourceAddress, boolean hasLedger) {
    SourceSelection side = SourceSelection.of(context, table, findings);
    usedSettings.addAll(side.settings().used());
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
          "its publish is under way or was cut short. Run the migration to finish it.");
    } else if (!interrupted.isEmpty() && !migration.spec().onlyTries()) {
      return; // all tables are planned again after the recovery
    }
    Optional<LiveTable> found = target.catalog().describe(table.target());
    RerunDecision.Asked asked =
        new RerunDecision.Asked(definition, table.selector().reload(), side.shape().hash());
    RerunDecision standing = RerunDecision.of(history, runs, found.isPresent(), migration, asked);
    if (standing.copies()
        && found.filter(live -> live.problems().isEmpty()).isPresent()
        && target.catalog().hasRows(table.target())) {
      standing = otherLedgers.objection(tableKey, history, asked).orElse(standing);
    }
    Optional<TablePlan> latest =
        TableCopy.lastPublished(history).filter(copy -> found.isPresent()).map(TableCopy::plan);
    boolean holdsInheritedRows =
        latest.filter(plan -> Inheritance.wasMerged(plan, side.relation())).isPresent()
            && target.catalog().hasRows(table.target());
    if (holdsInheritedRows && !standing.copies()) {
      refuseInheritedRows(table);
      return;
    }
    if (standing instanceof RerunDecision.NewRunIdNeeded) {
      latest.ifPresent(plan -> HiddenColumns.refuseIfPublished(plan, side, findings));
    }
    if (!isOpen(table, standing)
        || clashes.refuseReadingTargets(table, wholeTable.allRows(), side.columnsToRead())) {
      return;
    }
    // A table that was dropped and made again holds rows that are not ours.
    Optional<TableCopy> previous =
        standing instanceof RerunDecision.Again again
                && !isReplaced(table.target(), again.previous())
            ? Optional.of(again.previous())
            : Optional.empty();
    Alteration alteration =
        previous.isEmpty()
            ? Alteration.NONE
            : new SchemaChanges(context, table, side, previous.get().plan(), found.orElseThrow())
                .plan(
                    mode(previous),
                    previous.get().runId().equals(migration.spec().runId()),
                    findings)
                .orElse(null);
    if (alteration == null) {
      return;
    }
    Optional<LiveTable> live = found.map(now -> now.after(alteration));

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
    MergeSpec merging =
        merges
            .plan(
                table,
                side.shape(),
                live,
                published,
                IncrementPlanner.mode(increment, mode(previous)))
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
    // A table that preSql has only to empty is planned as if it had, so that nothing else goes
    // unnoticed until then.
    if (findings
        .since(earlierProblems)
        .anyMatch(reason -> !preSqlDue || reason != Reason.TargetNotEmpty)) {
      // Rows that a second run of this migration has just published are no problem.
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
                  draft.occurrence =
                      scheduledAt == null ? null : new ScheduledRun(scheduledAt, definition);
                });
    TablePlan completed =
        target
            .planner()
            .complete(plan, table.selector(), note -> findings.note(table.target(), note));
    pending.add(new Pending(tableKey, LedgerKeys.at(definition, scheduledAt), completed, history));
  }

  /** Create replaces this migration's own publish, as far as {@link OwnRows} allows. */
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
        table.target(),
        "was published with the rows of any tables that inherited from its source. Those tables now go by themselves, so their rows could be in the target twice. To copy it again with only its own rows, set target.mode: Replace, and "
            + askFor(false));
  }

  private boolean isOpen(TableSearch.Wanted table, RerunDecision standing) {
    if (standing instanceof RerunDecision.AlreadyPublished done) {
      confirm(done.copy(), table);
    } else if (standing instanceof RerunDecision.ChangeAwaitsSchedule waiting) {
      findings.note(
          table.target(),
          "is published under its earlier definition. The change takes effect at the next scheduled time.");
      confirm(waiting.copy(), table);
    } else if (standing instanceof RerunDecision.NewRunIdNeeded blocked) {
      boolean appends = migration.spec().target().mode() == WriteMode.Append;
      findings.add(
          Reason.NewRunIdNeeded,
          table.target(),
          blocked.why()
              + (appends
                  ? ". To append all rows again, to every table of this migration, "
                  : ". To copy over it, ")
              + askFor(blocked.reloadWillDo()));
    }
    return standing.copies();
  }

  /**
   * A table that has lost its rows is neither a success to report, nor ours to fill again unasked.
   */
  private void confirm(TableCopy copy, TableSearch.Wanted table) {
    boolean syncs = migration.spec().sync() != null;
    boolean replaced = isReplaced(table.target(), copy);
    // Under sync, changes may have emptied it.
    boolean hadRows =
        requireNonNull(copy.proof()).publishedRows() > 0 || copy.plan().reading().skipsOldRows();
    if (replaced || (!syncs && hadRows && !target.catalog().hasRows(table.target()))) {
      findings.add(
          Reason.NewRunIdNeeded,
          table.target(),
          "was published, and has been "
              + (replaced ? "dropped and made again" : "emptied")
              + " since. To copy it again, "
              + askFor(syncs));
      return;
    }
    published.add(copy);
  }

  private boolean isReplaced(TableName table, TableCopy publish) {
    return !target
        .catalog()
        .idOf(table)
        .equals(Optional.of(requireNonNull(publish.proof()).tableId()));
  }

  private static String askFor(boolean reload) {
    return "set "
        + (reload ? "its tables[].reload" : "spec.runId (or --run-id)")
        + " to a value never used before.";
  }

  /** A misspelt name would otherwise let through a column that was meant to stay behind. */
  private void refuseIdleSettings(List<TableSelector> selectors) {
    for (TableSelector selector : selectors) {
      selector.columns().stream()
          .filter(column -> !usedSettings.contains(column))
          .forEach(
              column ->
                  findings.add(
                      Reason.InvalidSpec,
                      selector.schema() + "." + selector.name(),
                      "columns: no matching table has a column "
                          + column.name()
                          + ". Check its spelling."));
    }
  }
}
