package io.tableferry.worker.planning;

import io.tableferry.api.PublishMode;
import io.tableferry.api.TargetSpec;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides how rows get into tables that are already there, and finds what forbids it. It changes
 * nothing.
 */
public final class MergePlanner {
  /** A work table with its TOAST table and indexes, about. */
  private static final int LOCKS_PER_WORK_TABLE = 3;

  /** The key as it goes and as it comes, its four triggers, and the other table. */
  private static final int LOCKS_PER_HELD_KEY = 7;

  private final Target target;
  private final TargetSpec spec;

  private final PlanFindings findings;
  private final Optional<SequencePlanner> counters;
  private final Map<TableName, LiveTableWrite> unchecked = new LinkedHashMap<>();

  public MergePlanner(StepContext context, PlanFindings findings) {
    this.target = context.target();
    this.spec = context.migration().spec().target();

    this.findings = findings;
    this.counters = SequencePlanner.of(context, findings);
  }

  /** Empty if the table is to be created. */
  public Optional<MergeSpec> plan(
      TableSearch.Wanted table,
      SourceTable shape,
      Optional<LiveTable> live,
      ColumnMapping mapping,
      WriteMode mode) {
    // For a new table too, or only the second run would hear that there is no key.
    boolean upserts =
        mode == WriteMode.Upsert
            || (mode != WriteMode.Append && table.selector().incremental() != null);
    List<String> keys =
        upserts ? new UpsertKeys(findings, table, mapping).choose(shape, live) : List.of();
    Optional<MergeSpec> merging =
        live.map(
            found ->
                plan(
                    table.target(),
                    found,
                    mapping,
                    mode,
                    mode == WriteMode.Upsert ? keys : List.of()));
    if (live.filter(found -> found.problems().isEmpty()).isPresent()) {
      counters.ifPresent(planner -> planner.checkLiveTable(table, mapping));
    }
    return merging;
  }

  private MergeSpec plan(
      TableName table, LiveTable live, ColumnMapping mapping, WriteMode mode, List<String> keys) {
    check(table, live, mode);
    TableName own = target.catalog().canonical(table);
    MergeSpec merging =
        new MergeSpec(
            mode,
            keys,
            live.rules().foreignKeys().stream()
                .filter(key -> key.child().equals(own) && !key.parent().equals(own))
                .map(LiveTable.ForeignKey::parent)
                .distinct()
                .sorted(Comparator.comparing(TableName::toString))
                .toList());
    if (live.problems().isEmpty()) {
      LiveTableWrite write = LiveTableWrite.of(target, table, merging, mapping, live);
      unchecked.put(table, write);
      write.changes().stream()
          .filter(live.rules().denied()::contains)
          .forEach(
              change ->
                  findings.refuseTarget(
                      table,
                      "the target table does not give this user the "
                          + change
                          + " privilege. Grant it."));
      write.columns().stream()
          .flatMap(column -> Stream.ofNullable(live.rules().columnProblems().get(column.name())))
          .forEach(problem -> findings.refuseTarget(table, problem));
      write
          .heldTriggers()
          .forEach(
              trigger -> {
                requireRight(table, trigger);
                findings.note(table, trigger.what() + " will not fire for the copied rows.");
              });
    }
    return merging;
  }

  /** What must hold at planning, and again at the publish. */
  public void check(TableName table, LiveTable live, WriteMode mode) {
    live.problems().forEach(problem -> findings.refuseTarget(table, problem));
    if (live.problems().isEmpty() && mode == WriteMode.Create && target.catalog().hasRows(table)) {
      findings.addMendable(
          Reason.TargetNotEmpty,
          table,
          "the target table already has rows. Set target.mode to Replace, Append or Upsert, or choose another name.");
    }
  }

  /** Checks the transactions in which the tables will be published. */
  List<Planner.Pending> acrossTables(List<Planner.Pending> tables) {
    long lockBudget = target.planner().lockBudget();
    for (ForeignKeyGroup<Planner.Pending> tie :
        ForeignKeyGroup.of(
            tables, Planner.Pending::tableKey, Planner.Pending::plan, spec.publish())) {
      List<TableName> names = tie.tables().stream().map(table -> table.plan().target()).toList();
      if (names.size() > 1 && spec.publish() != PublishMode.Together) {
        findings.note(
            names.get(0),
            "foreign keys tie it to "
                + (names.size() == 2 ? names.get(1) : (names.size() - 1) + " other tables")
                + "; none is published until all are verified.");
      }
      tie.transactions()
          .forEach(
              transaction ->
                  check(
                      transaction.stream().map(table -> table.plan().target()).toList(),
                      lockBudget));
    }
    // These have other problems, and a user should hear of all at once.
    List.copyOf(unchecked.keySet()).forEach(table -> check(List.of(table), lockBudget));
    return tables;
  }

  private void check(List<TableName> transaction, long lockBudget) {
    List<LiveTableWrite> live =
        transaction.stream().flatMap(table -> Stream.ofNullable(unchecked.remove(table))).toList();
    List<LiveTableWrite.HeldKey> heldKeys = LiveTableWrite.heldKeys(live);
    for (LiveTableWrite.HeldKey held : heldKeys) {
      requireRight(held.write().table(), held.key().pause());
      findings.note(
          held.write().table(),
          "the publish holds off %s, and then checks it against every row. Readers of %s and %s wait meanwhile."
              .formatted(held.key().pause().what(), held.key().child(), held.key().parent()));
    }
    long locks =
        (long) LOCKS_PER_WORK_TABLE * transaction.size()
            + (long) LOCKS_PER_HELD_KEY * heldKeys.size()
            + live.stream().mapToLong(write -> write.live().rules().locks()).sum();
    if (locks > lockBudget) {
      findings.refuseTarget(
          transaction.get(0),
          "the target table would be published in a transaction of %d tables, which takes about %d locks where the server has %d. Raise max_locks_per_transaction, or %s."
              .formatted(
                  transaction.size(),
                  locks,
                  lockBudget,
                  spec.publish() == PublishMode.Together
                      ? "set target.publish to EachTable"
                      : "load empty tables in mode Create"));
    }
  }

  private void requireRight(TableName table, LiveTable.Pause pause) {
    pause
        .missingRight()
        .ifPresent(
            right ->
                findings.refuseTarget(
                    table,
                    "the target table cannot be written unless %s is held off meanwhile, which takes %s. Give this user that."
                        .formatted(pause.what(), right)));
  }
}
