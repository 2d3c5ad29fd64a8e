package io.tableferry.worker.commands;

import io.tableferry.api.Loss;
import io.tableferry.api.TargetSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.LoadSpec;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.LeftBehind;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.sync.OrphanedSlots;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a run would do, found without changing anything.
 *
 * @param alreadyPublished target tables that would be left as they are
 * @param unplanned how many tables have a problem, or can be planned only after preSql
 * @param neededBytes about how much space the target needs at most
 * @param leftBehind what the source has, and the target does not get
 * @param problems all that prevents the run; a table with a problem is not in {@code tables}
 */
public record PlanPreview(
    String migration,
    List<Table> tables,
    List<String> alreadyPublished,
    int unplanned,
    long estimatedRows,
    long neededBytes,
    List<String> preSql,
    List<String> postSql,
    List<LeftBehind> leftBehind,
    List<String> notes,
    List<Failure> problems) {

  /**
   * One table that would be copied.
   *
   * @param loading how rows reach the target
   * @param writing what becomes of the target table
   * @param statements the DDL that would create or alter it
   */
  public record Table(
      String source,
      String target,
      long estimatedRows,
      long estimatedBytes,
      int partitions,
      String partitioning,
      String loading,
      String writing,
      List<ColumnPair> columns,
      List<String> statements) {}

  /** One column that would be copied. */
  public record ColumnPair(
      String source, String sourceType, String target, String targetType, List<Loss> allow) {}

  /** Builds the preview. Throws {@link MigrationException} if a database cannot be queried. */
  public static PlanPreview of(Migration migration, Secrets secrets, StepListener listener) {
    StepRunner runner = new StepRunner(migration.asDryRun(), secrets, listener);
    return runner.run(
        context -> of(context, OrphanedSlots.noteIn(Planner.of(context), context), runner));
  }

  static PlanPreview of(StepContext context, Planner.Result planned, StepRunner runner) {
    List<TablePlan> plans = planned.pending().stream().map(Planner.Pending::plan).toList();
    // Count an existing table twice: during its publish, the work table also has the rows.
    long neededBytes =
        plans.stream()
            .mapToLong(plan -> plan.reading().estimatedBytes() * (plan.intoLiveTable() ? 2 : 1))
            .sum();
    TargetSpec target = context.migration().spec().target();
    List<LeftBehind> leftBehind = LeftBehind.all(context, planned);
    // A run shows these as notes. Here they have their own section.
    Set<String> listed =
        leftBehind.stream()
            .map(each -> each.of() + ": " + Omission.note(each.objects()))
            .collect(Collectors.toSet());
    return new PlanPreview(
        context.migration().name(),
        ReadAhead.map(plans, plan -> table(context, plan)),
        planned.published().stream().map(copy -> copy.plan().target().toString()).toList(),
        planned.unplanned(),
        plans.stream().mapToLong(plan -> plan.reading().estimatedRows()).sum(),
        neededBytes,
        target.preSql().stream().map(runner::safe).toList(),
        target.postSql().stream().map(runner::safe).toList(),
        leftBehind,
        planned.findings().notes().stream()
            .filter(note -> !listed.contains(note))
            .map(runner::safe)
            .toList(),
        planned.findings().problems().stream().map(runner::safe).toList());
  }

  private static Table table(StepContext context, TablePlan plan) {
    List<ColumnPair> columns =
        plan.mapping().columns().stream()
            .map(
                pair ->
                    new ColumnPair(
                        pair.source().name(),
                        pair.source().declaration(),
                        pair.target().name(),
                        pair.target().declaration(),
                        pair.allowed()))
            .toList();
    MergeSpec merging = plan.merging();
    return new Table(
        plan.source().toString(),
        plan.target().toString(),
        plan.reading().estimatedRows(),
        plan.reading().estimatedBytes(),
        plan.partitions().count(),
        plan.partitions().method(),
        loading(context, plan),
        merging == null ? "create the table" : merging.describe(),
        columns,
        context.target().planner().statementsFor(plan));
  }

  private static String loading(StepContext context, TablePlan plan) {
    LoadSpec loading = plan.loading();
    if (loading != null) {
      return loading.method() + ", since " + loading.why();
    }
    return context.target().planner().profile().loading();
  }

  public String summary() {
    return "%s to copy, about %s; the target needs about %s%s; %s"
        .formatted(
            Numbers.count(tables.size(), "table"),
            Numbers.count(estimatedRows, "row"),
            Numbers.bytes(neededBytes),
            alreadyPublished.isEmpty() ? "" : "; " + alreadyPublished.size() + " published already",
            problems.isEmpty()
                ? "no problems" + awaitingPreSql(unplanned)
                : Numbers.count(problems.size(), "problem"));
  }

  /** The preview as text. Problems come last, where a terminal leaves them in view. */
  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    section(lines, "Before any row is copied:", preSql);
    for (Table table : tables) {
      lines.add(table.source() + " -> " + table.target());
      lines.add(
          "  rows        about %s (%s)"
              .formatted(
                  Numbers.number(table.estimatedRows()), Numbers.bytes(table.estimatedBytes())));
      lines.add("  partitions  " + table.partitions() + ", " + table.partitioning());
      lines.add("  method      " + table.loading() + "; " + table.writing());
      table.columns().stream()
          .filter(
              column ->
                  !column.source().equals(column.target())
                      || !column.sourceType().equals(column.targetType())
                      || !column.allow().isEmpty())
          .forEach(
              column ->
                  lines.add(
                      "  column      %s %s -> %s %s%s"
                          .formatted(
                              column.source(),
                              column.sourceType(),
                              column.target(),
                              column.targetType(),
                              column.allow().isEmpty() ? "" : ", allowing " + column.allow())));
      table.statements().forEach(statement -> lines.add("  " + statement + ";"));
      lines.add("");
    }
    section(lines, "After the last table is published:", postSql);
    section(lines, "Published already, and left as they are:", alreadyPublished);
    List<String> objects = new ArrayList<>();
    for (LeftBehind each : leftBehind) {
      objects.add(each.of());
      Omission.byKind(each.objects()).forEach(kind -> objects.add("  " + kind));
    }
    section(
        lines,
        "Left behind (" + Numbers.count(LeftBehind.count(leftBehind), "object") + "):",
        objects);
    section(lines, "Notes:", notes);
    section(lines, "Problems:", problems.stream().map(Failure::describe).toList());
    return lines;
  }

  static String awaitingPreSql(int tables) {
    return tables == 0
        ? ""
        : ", but " + Numbers.count(tables, "table") + " can be planned only after preSql";
  }

  private static void section(List<String> lines, String heading, List<String> entries) {
    if (!entries.isEmpty()) {
      lines.add(heading);
      entries.forEach(entry -> lines.add("  " + entry));
      lines.add("");
    }
  }
}
