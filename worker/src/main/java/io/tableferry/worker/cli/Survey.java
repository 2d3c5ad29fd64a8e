package io.tableferry.worker.cli;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.planning.TableSearch;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.Secrets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Fills a draft with the source's tables, and excludes those that the planner refuses. */
final class Survey {
  private static final int SHOWN = 100;

  private final Draft draft;
  private final Secrets secrets;
  private final StepListener listener;

  /**
   * What the finished draft would copy.
   *
   * @param problems those that no exclusion solves
   */
  record Result(List<String> lines, List<Failure> problems) {}

  Survey(Draft draft, Secrets secrets, StepListener listener) {
    this.draft = draft;
    this.secrets = secrets;
    this.listener = listener;
  }

  /** Reads the draft as {@code run} will read its files. */
  static Migration migrationOf(Draft draft) {
    return Manifests.of("the new manifests", draft.runtime() + "---\n" + draft.migration())
        .migrations(null)
        .get(0)
        .asDryRun();
  }

  Result run() {
    new StepRunner(migrationOf(draft), secrets, listener).run(this::findTables);
    while (true) {
      StepRunner runner = new StepRunner(migrationOf(draft), secrets, listener);
      Planner.Result planned = runner.run(Planner::of);
      Map<TableName, List<String>> refused = refused(planned, runner);
      // If every table is refused, the cause is not in the tables: it may be a missing grant.
      if (refused.isEmpty() || refused.size() == planned.tables()) {
        return new Result(
            lines(planned, runner),
            planned.findings().problems().stream().map(runner::safe).toList());
      }
      // Plan again: a table may depend on one that is now excluded.
      draft.excluded.putAll(refused);
    }
  }

  private Draft findTables(StepContext context) {
    draft.tables.clear();
    draft.fileTables.clear();
    draft.skipped.clear();
    draft.doubtfulHeaders.clear();
    if (context.source().fileTables().isPresent()) {
      FolderSurvey.fill(draft, context, secrets);
    } else {
      new TableSearch(context, new PlanFindings())
          .inSource()
          .forEach(table -> draft.tables.add(table.source()));
    }
    if (draft.tables.isEmpty() && draft.fileTables.isEmpty()) {
      throw new MigrationException(
          Reason.TableNotFound,
          draft.skipped.isEmpty()
              ? "The source has no table or file that this user can see. Check --source, and the user's grants."
              : "No file can be copied. " + String.join(" ", draft.skipped));
    }
    return draft;
  }

  private Map<TableName, List<String>> refused(Planner.Result planned, StepRunner runner) {
    Map<TableName, List<String>> refused = new LinkedHashMap<>();
    for (Failure problem : planned.findings().problems()) {
      Optional<TableName> about = planned.findings().tableOf(problem);
      planned.wanted().stream()
          .filter(it -> about.filter(List.of(it.source(), it.target())::contains).isPresent())
          .map(TableSearch.Wanted::source)
          .filter(table -> !draft.excluded.containsKey(table))
          .forEach(
              table ->
                  refused
                      .computeIfAbsent(table, unused -> new ArrayList<>())
                      .add(runner.safe(problem).describe()));
    }
    return refused;
  }

  private static List<String> lines(Planner.Result planned, StepRunner runner) {
    List<String> lines = new ArrayList<>();
    String format = "%15s  %9s  %s";
    List<String> tables = new ArrayList<>();
    long rows = 0;
    long bytes = 0;
    for (Planner.Pending table : planned.pending()) {
      ReadSpec size = table.plan().reading();
      rows += size.estimatedRows();
      bytes += size.estimatedBytes();
      tables.add(
          format.formatted(
              Numbers.number(size.estimatedRows()),
              Numbers.bytes(size.estimatedBytes()),
              table.plan().source()));
    }
    section(lines, format.formatted("ROWS (ABOUT)", "SIZE", "TABLE"), tables);
    List<String> notes =
        planned.findings().notes().stream().map(note -> "  " + runner.safe(note)).toList();
    section(lines, "Notes:", notes);
    long schemas =
        planned.pending().stream().map(table -> table.plan().target().schema()).distinct().count();
    lines.add(
        "To copy: %s in %s, about %s (%s)%s."
            .formatted(
                Numbers.count(tables.size(), "table"),
                Numbers.count(schemas, "schema"),
                Numbers.count(rows, "row"),
                Numbers.bytes(bytes),
                planned.published().isEmpty()
                    ? ""
                    : "; " + planned.published().size() + " published already"));
    return lines;
  }

  private static void section(List<String> lines, String heading, List<String> entries) {
    if (!entries.isEmpty()) {
      lines.add(heading);
      entries.stream().limit(SHOWN).forEach(lines::add);
      if (entries.size() > SHOWN) {
        lines.add("  And %d more, which tableferry plan lists.".formatted(entries.size() - SHOWN));
      }
      lines.add("");
    }
  }
}
