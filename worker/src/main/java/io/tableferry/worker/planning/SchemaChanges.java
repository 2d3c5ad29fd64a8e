package io.tableferry.worker.planning;

import io.tableferry.api.SchemaChange;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.TableAlterer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What becomes of a published table whose source has changed its columns. It goes by the live table
 * as it is now, so whatever a user or an interrupted publish has mended is not asked for again. It
 * changes nothing.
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

  /**
   * What has changed, and the statements that make the target match; empty if nothing that is
   * copied has.
   */
  public Optional<String> describe() {
    return drift.isEmpty() ? Optional.empty() : Optional.of(drift.describe() + mending(needed()));
  }

  /**
   * What the publish is to alter, or empty if the table stalls.
   *
   * @param mode in which a copy of all rows would be published
   * @param sameRun whether the publish was under this runId; a new one takes the table as it is
   */
  Optional<Alteration> plan(WriteMode mode, boolean sameRun, PlanFindings findings) {
    SchemaChange policy = context.migration().spec().target().schemaChange();
    // A transform's result is matched with the table, and not the source's columns.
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
            : Stream.concat(objection(policy, mode, needed).stream(), problems(needed).stream())
                .toList();
    if (!objections.isEmpty()) {
      findings.addMendable(
          Reason.SchemaChanged,
          table.target(),
          drift.describe() + " " + String.join(" ", objections) + mending(needed));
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
          "Set target.onSchemaChange to "
              + (rebuilds ? "Recreate" : "AddColumns")
              + (needed.added().isEmpty() ? "." : ", or omit what is new under columns."));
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

  private List<String> problems(Alteration needed) {
    if (alterer.isEmpty()) {
      return List.of();
    }
    // Under a free name, so that only the columns are judged.
    TableName scratch = new TableName(table.target().schema(), "t" + side.shape().hash());
    return Stream.concat(
            alterer.get().problems(table.target(), needed).stream(),
            context
                .target()
                .planner()
                .problemsWithCreating(scratch, needed.appliedTo(live.columns()))
                .stream())
        .map(problem -> Character.toUpperCase(problem.charAt(0)) + problem.substring(1))
        .toList();
  }

  private String mending(Alteration needed) {
    List<String> statements =
        alterer.map(target -> target.statements(table.target(), needed)).orElse(List.of());
    return statements.isEmpty()
        ? ""
        : " To make the target match by hand: " + String.join("; ", statements) + ";";
  }

  /** What the table lacks of the columns that it would get if it were created now. */
  private Alteration needed() {
    PlanFindings problems = new PlanFindings();
    ColumnMapping created =
        new ColumnPlanner(context, problems, table, side.shape(), side.settings())
            .map(Optional.empty());
    List<Column> added = new ArrayList<>();
    for (String name : drift.added().keySet()) {
      Optional<Column> column = created.of(name).map(ColumnMapping.Pair::target);
      if (column.isEmpty() && !isThere(name)) {
        problems.throwIfAny();
      }
      column
          .filter(wanted -> !isThere(wanted.name()))
          .ifPresent(wanted -> added.add(nullable(wanted, true)));
    }
    List<String> fed = created.targetColumns().stream().map(Column::name).toList();
    Alteration wanted =
        new Alteration(
            added,
            drift.dropped().stream()
                .flatMap(pair -> liveColumn(pair).stream())
                .filter(column -> NameMatcher.spellings(column.name(), fed).isEmpty())
                .toList(),
            published.mapping().columns().stream()
                .flatMap(
                    was ->
                        created.of(was.source().name()).flatMap(now -> retyped(was, now)).stream())
                .toList());
    return wanted.equals(Alteration.NONE)
        ? wanted
        : alterer.map(target -> target.arranged(table.target(), wanted)).orElse(wanted);
  }

  private Optional<Alteration.Retyped> retyped(ColumnMapping.Pair was, ColumnMapping.Pair now) {
    Column from = liveColumn(was).orElse(null);
    if (from == null) {
      return Optional.empty();
    }
    boolean loosens = now.source().nullable() && !was.source().nullable() && !from.nullable();
    // The user's own table may have had room to spare, which is not to be taken away.
    boolean hasRoom =
        live.keepsColumns()
            && TableAlterer.isWider(was.source().type(), now.source().type())
            && TableAlterer.isWider(now.target().type(), from.type());
    // A type that is not the one published is the user's answer to the change.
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

  /** Files that are replaced whole have the columns that were last published. */
  private List<Column> columns() {
    return live.keepsColumns() ? live.columns() : published.targetColumns();
  }

  private Optional<Column> liveColumn(ColumnMapping.Pair pair) {
    return columns().stream()
        .filter(column -> column.name().equals(pair.target().name()))
        .findFirst();
  }

  private boolean isThere(String name) {
    return !NameMatcher.spellings(
            name,
            Stream.concat(columns().stream().map(Column::name), live.unwritable().keySet().stream())
                .toList())
        .isEmpty();
  }

  private static Column nullable(Column column, boolean nullable) {
    return new Column(column.name(), column.type(), nullable, column.declaration());
  }
}
