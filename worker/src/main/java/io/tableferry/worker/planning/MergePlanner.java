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
 * Plans how rows are published into existing tables, and checks that they can be. It only reads.
 */
public final class MergePlanner {
  /** An estimate: the work table, its TOAST table and its indexes. */
  private static final int LOCKS_PER_WORK_TABLE = 3;

  /** Disabling a foreign key locks the old and new key, four triggers and the other table. */
  private static final int LOCKS_PER_DISABLED_KEY = 7;

  private final Target target;
  private final TargetSpec spec;

  private final PlanFindings findings;
  private final Optional<SequencePlanner> sequences;
  private final Map<TableName, LiveTableWrite> unchecked = new LinkedHashMap<>();

  public MergePlanner(StepContext context, PlanFindings findings) {
    this.target = context.target();
    this.spec = context.migration().spec().target();

    this.findings = findings;
    this.sequences = SequencePlanner.of(context, findings);
  }

  /** Plans the write into an existing table; empty if the table will be created. */
  public Optional<MergeSpec> plan(
      TableSearch.Wanted table,
      SourceTable shape,
      Optional<LiveTable> live,
      ColumnMapping mapping,
      WriteMode mode) {
    // Choose the key for a new table too, or a missing key would only fail the second run.
    boolean upserts =
        mode == WriteMode.Upsert
            || (mode != WriteMode.Append && table.selector().incremental() != null);
    List<String> keys =
        upserts ? new UpsertKeys(findings, table, mapping).choose(shape, live) : List.of();
    if (live.isEmpty()) {
      return Optional.empty();
    }
    MergeSpec merging =
        plan(
            table.target(), live.get(), mapping, mode, mode == WriteMode.Upsert ? keys : List.of());
    if (live.get().problems().isEmpty()) {
      sequences.ifPresent(planner -> planner.checkLiveTable(table, mapping));
    }
    return Optional.of(merging);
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
      for (LiveTable.Change change : write.changes()) {
        if (live.rules().denied().contains(change)) {
          findings.refuseTarget(
              table,
              "this user lacks the %s privilege on the target table. Grant it.".formatted(change));
        }
      }
      write.columns().stream()
          .flatMap(column -> Stream.ofNullable(live.rules().columnProblems().get(column.name())))
          .forEach(problem -> findings.refuseTarget(table, problem));
      for (LiveTable.Pause trigger : write.triggersToDisable()) {
        requireRight(table, trigger);
        findings.note(table, trigger.what() + " will not fire for the copied rows.");
      }
    }
    return merging;
  }

  /** Checks that the table can be written. This runs at planning, and again at the publish. */
  public void check(TableName table, LiveTable live, WriteMode mode) {
    findings.refuseTarget(table, live.problems());
    if (live.problems().isEmpty() && mode == WriteMode.Create && target.catalog().hasRows(table)) {
      findings.addFixableByPreSql(
          Reason.TargetNotEmpty,
          table,
          "the target table already has rows. Set target.mode to Replace, Append or Upsert, or choose another name.");
    }
  }

  /** Checks the transactions in which the tables will be published. */
  List<Planner.Pending> acrossTables(List<Planner.Pending> tables) {
    long lockBudget = target.planner().lockBudget();
    for (ForeignKeyGroup<Planner.Pending> group :
        ForeignKeyGroup.of(
            tables, Planner.Pending::tableKey, Planner.Pending::plan, spec.publish())) {
      List<TableName> names = group.tables().stream().map(table -> table.plan().target()).toList();
      if (names.size() > 1 && spec.publish() != PublishMode.Together) {
        findings.note(
            names.get(0),
            "foreign keys link the table to %s, so none of them is published until all are verified."
                .formatted(
                    names.size() == 2 ? names.get(1) : (names.size() - 1) + " other tables"));
      }
      for (List<Planner.Pending> transaction : group.transactions()) {
        check(transaction.stream().map(table -> table.plan().target()).toList(), lockBudget);
      }
    }
    // The remaining tables have other problems. Check them too, to report everything at once.
    List.copyOf(unchecked.keySet()).forEach(table -> check(List.of(table), lockBudget));
    return tables;
  }

  private void check(List<TableName> transaction, long lockBudget) {
    List<LiveTableWrite> live =
        transaction.stream().flatMap(table -> Stream.ofNullable(unchecked.remove(table))).toList();
    List<LiveTableWrite.HeldKey> heldKeys = LiveTableWrite.keysToDisable(live);
    for (LiveTableWrite.HeldKey held : heldKeys) {
      requireRight(held.write().table(), held.key().pause());
      findings.note(
          held.write().table(),
          "the publish disables %s, and then checks it against every row. Readers of %s and %s wait meanwhile."
              .formatted(held.key().pause().what(), held.key().child(), held.key().parent()));
    }
    long locks =
        (long) LOCKS_PER_WORK_TABLE * transaction.size()
            + (long) LOCKS_PER_DISABLED_KEY * heldKeys.size()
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
    if (pause.missingRight().isPresent()) {
      findings.refuseTarget(
          table,
          "the target table cannot be written unless %s is disabled during the publish, which needs %s. Grant that to this user."
              .formatted(pause.what(), pause.missingRight().get()));
    }
  }
}
