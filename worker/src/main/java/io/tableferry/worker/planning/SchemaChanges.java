package io.tableferry.worker.planning;

import io.tableferry.api.SchemaChange;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.TableAlterer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides how to alter a published table after its source's columns have changed. It compares with
 * the live table, so changes that a user or an interrupted publish has already made are skipped. It
 * only reads.
 */
public final class SchemaChanges {
  private final StepContext context;
  private final TableSearch.Wanted table;
  private final SourceSelection side;
  private final TablePlan published;
  private final LiveTable live;
  private final SchemaDrift drift;
  private final Optional<TableAlterer> alterer;

  public SchemaChanges(
      StepContext context,
      TableSearch.Wanted table,
      SourceSelection side,
      TablePlan published,
      LiveTable live) {
    this.context = context;
    this.table = table;
    this.side = side;
    this.published = published;
    this.live = live;
    drift = SchemaDrift.of(published, side, live);
    alterer = context.target().alterer();
  }

  /** Describes the changes, with the SQL that applies them; empty if no copied column changed. */
  public Optional<String> describe() {
    return drift.isEmpty() ? Optional.empty() : Optional.of(drift.describe() + manualFix(needed()));
  }

  /**
   * Returns what the publish must alter, or empty if the table stalls.
   *
   * @param mode the mode in which a copy of all rows would be published
   * @param sameRun whether the last publish had this runId; a new runId accepts the table as it is
   */
  Optional<Alteration> plan(WriteMode mode, boolean sameRun, PlanFindings findings) {
    SchemaChange policy = context.migration().spec().target().schemaChange();
    // With a transform, the target must match the transform's result, not the source's columns.
    if (side.shape().hash().equals(published.reading().shape())
        || table.selector().transform() != null
        || published.transform() != null
        || (policy == SchemaChange.Stall && (drift.isEmpty() || !sameRun))) {
      return Optional.of(Alteration.NONE);
    }
    Alteration needed = needed();
    List<String> objections =
        needed.equals(Alteration.NONE)
            ? List.of()
            : Stream.concat(
                    objection(policy, mode, needed).stream(), problems(needed, mode).stream())
                .toList();
    if (!objections.isEmpty()) {
      findings.addFixableByPreSql(
          Reason.SchemaChanged,
          table.target(),
          drift.describe() + " " + String.join(" ", objections) + manualFix(needed));
      return Optional.empty();
    }
    if (!drift.isEmpty()) {
      findings.note(table.target(), drift.describe());
    }
    return Optional.of(live.keepsColumns() ? needed : Alteration.NONE);
  }

  private Optional<String> objection(SchemaChange policy, WriteMode mode, Alteration needed) {
    boolean rebuilds = !needed.rebuilt().isEmpty();
    if (live.keepsColumns() && alterer.isEmpty()) {
      return Optional.of(
          "The files of one table must have the same columns. Set target.mode to Replace, or choose another targetName.");
    } else if (policy == SchemaChange.Stall) {
      return Optional.of(
          (needed.added().isEmpty()
                  ? "Set target.onSchemaChange to %s."
                  : "Set target.onSchemaChange to %s, or omit what is new under columns.")
              .formatted(rebuilds ? "Recreate" : "AddColumns"));
    } else if (rebuilds && policy == SchemaChange.AddColumns) {
      return Optional.of(
          "AddColumns drops no column, and changes a type only to widen it where the target can. Set target.onSchemaChange to Recreate.");
    } else if (rebuilds && mode != WriteMode.Replace) {
      return Optional.of(
          "The table may hold rows that the source no longer has, so Recreate leaves it alone unless target.mode is Replace.");
    } else if (context.migration().spec().sampleRows() != null && live.keepsColumns()) {
      return Optional.of("A rehearsal alters no table. Use dryRun, or remove sampleRows.");
    }
    return Optional.empty();
  }

  private List<String> problems(Alteration needed, WriteMode mode) {
    if (alterer.isEmpty()) {
      return List.of();
    }
    // Check under an unused table name, so that only problems with the columns are reported.
    TableName scratch = new TableName(table.target().schema(), "t" + side.shape().hash());
    List<TablePart> formulas = rulesOnChangedColumns(needed, Rules.FORMULAS);
    List<String> problems =
        new ArrayList<>(alterer.get().problems(table.target(), needed.alsoRemoving(formulas)));
    if (mode != WriteMode.Replace && !alterer.get().keepsComputedValues()) {
      formulas.stream()
          .filter(formula -> alterer.get().textOf(table.target(), formula).isPresent())
          .forEach(
              formula ->
                  problems.add(
                      "The target table computes column %s, which must become an ordinary column for this change. Make it one, or set target.mode to Replace."
                          .formatted(formula.name())));
    }
    problems.addAll(
        context.target().planner().problemsWithCreating(scratch, needed.appliedTo(live.columns())));
    return problems.stream()
        .map(problem -> Character.toUpperCase(problem.charAt(0)) + problem.substring(1))
        .toList();
  }

  private String manualFix(Alteration needed) {
    List<String> statements =
        alterer.map(target -> target.statements(table.target(), needed)).orElse(List.of());
    return statements.isEmpty()
        ? ""
        : " To make the target match by hand: " + String.join("; ", statements) + ";";
  }

  /** Returns how the live table differs from the table that would be created now. */
  private Alteration needed() {
    PlanFindings problems = new PlanFindings();
    ColumnMapping created =
        new ColumnPlanner(context, problems, table, side.shape(), side.settings())
            .map(Optional.empty());
    List<Column> added = new ArrayList<>();
    for (String name : drift.added().keySet()) {
      Optional<Column> column = created.of(name).map(ColumnMapping.Pair::target);
      if (column.isEmpty() && !isThere(side.settings().targetName(name))) {
        problems.throwIfAny();
      }
      column
          .filter(wanted -> !isThere(wanted.name()))
          .ifPresent(wanted -> added.add(nullable(wanted, true)));
    }
    List<String> fed = created.targetColumns().stream().map(Column::name).toList();
    List<Column> dropped =
        drift.dropped().stream()
            .flatMap(pair -> liveColumn(pair).stream())
            .filter(column -> NameMatcher.spellings(column.name(), fed).isEmpty())
            .toList();
    List<Alteration.Retyped> retyped = new ArrayList<>();
    for (ColumnMapping.Pair was : published.mapping().columns()) {
      created.of(was.source().name()).flatMap(now -> retyped(was, now)).ifPresent(retyped::add);
    }
    Alteration wanted = new Alteration(added, dropped, retyped);
    if (wanted.equals(Alteration.NONE) || alterer.isEmpty()) {
      return wanted;
    }
    List<TablePart> rules =
        rulesOnChangedColumns(
            wanted, Rules.DEFAULTS, Rules.CHECKS, SpecialIndex.PLAIN, SpecialIndex.UNIQUE);
    return alterer.get().arranged(table.target(), wanted.removing(rules));
  }

  /** What Tableferry created with the table, and that uses a column that is dropped or changed. */
  private List<TablePart> rulesOnChangedColumns(Alteration wanted, String... kinds) {
    if (wanted.dropped().isEmpty() && wanted.retyped().isEmpty()) {
      return List.of();
    }
    return CreatedParts.of(context.target(), table.target()).stream()
        .flatMap(created -> Stream.of(kinds).flatMap(kind -> created.present(kind).stream()))
        .filter(wanted::touches)
        .toList();
  }

  private Optional<Alteration.Retyped> retyped(ColumnMapping.Pair was, ColumnMapping.Pair now) {
    Column from = liveColumn(was).orElse(null);
    if (from == null) {
      return Optional.empty();
    }
    boolean loosens = now.source().nullable() && !was.source().nullable() && !from.nullable();
    // If the target column is already wider than the new type, do not narrow it.
    boolean hasRoom =
        live.keepsColumns()
            && TableAlterer.isWider(was.source().type(), now.source().type())
            && TableAlterer.isWider(now.target().type(), from.type());
    // If the target's type differs from the published one, the user has altered it, so keep it.
    boolean changes =
        drift.retyped().stream().anyMatch(change -> change.was().equals(was))
            && from.type().equals(was.target().type())
            && !from.type().equals(now.target().type())
            && !hasRoom;
    Column to =
        nullable(changes ? now.target().renamed(from.name()) : from, from.nullable() || loosens);
    boolean widens =
        alterer
            .map(target -> target.widens(from, to))
            .orElseGet(() -> TableAlterer.isWider(from.type(), to.type()));
    boolean follows =
        context.migration().spec().target().schemaChange() != SchemaChange.Stall
            && alterer.isPresent();
    return changes || (loosens && widens && follows)
        ? Optional.of(new Alteration.Retyped(from, to, widens))
        : Optional.empty();
  }

  /** The live table's columns. For files that a publish replaces, the last published columns. */
  private List<Column> columns() {
    return live.keepsColumns() ? live.columns() : published.targetColumns();
  }

  private Optional<Column> liveColumn(ColumnMapping.Pair pair) {
    return columns().stream()
        .filter(column -> column.name().equals(pair.target().name()))
        .findFirst();
  }

  private boolean isThere(String name) {
    List<String> names = new ArrayList<>(live.unwritable().keySet());
    columns().forEach(column -> names.add(column.name()));
    return !NameMatcher.spellings(name, names).isEmpty();
  }

  private static Column nullable(Column column, boolean nullable) {
    return new Column(column.name(), column.type(), nullable, column.declaration());
  }
}
