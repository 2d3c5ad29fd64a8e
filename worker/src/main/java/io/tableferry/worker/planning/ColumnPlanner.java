package io.tableferry.worker.planning;

import io.tableferry.api.Loss;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Maps each column of a source table to a target column. It only reads. */
public final class ColumnPlanner {
  private final Migration migration;
  private final Source origin;
  private final Target target;
  private final PlanFindings findings;
  private final TableSearch.Wanted table;
  private final SourceTable shape;
  private final ColumnSettings settings;
  private final TypeNotes typeNotes;

  public ColumnPlanner(
      StepContext context,
      PlanFindings findings,
      TableSearch.Wanted table,
      SourceTable shape,
      ColumnSettings settings) {
    this.migration = context.migration();
    this.origin = context.source();
    this.target = context.target();
    this.findings = findings;
    this.table = table;
    this.shape = shape;
    this.settings = settings;
    this.typeNotes = new TypeNotes(context, findings);
  }

  public ColumnMapping map(Optional<LiveTable> live) {
    int earlierProblems = findings.count();
    for (String column : shape.unsupported().keySet()) {
      if (!settings.omits(column)) {
        findings.add(
            Reason.UnsupportedType,
            table.source(),
            "column %s has the type %s, which Tableferry does not copy. Under columns, omit it%s."
                .formatted(
                    column, shape.unsupported().get(column), ifSql(" or give it an expression")));
      }
    }
    settings.entries().keySet().stream()
        .filter(settings::omits)
        .forEach(column -> findings.note(table.source(), "column " + column + " is omitted."));

    List<ColumnMapping.Pair> pairs = new ArrayList<>();
    for (Column source : shape.columns()) {
      if (!settings.omits(source.name())) {
        (live.isPresent() ? matched(source, live.get()) : created(source))
            .filter(column -> convertible(source, column))
            .ifPresent(
                column ->
                    pairs.add(new ColumnMapping.Pair(source, column, settings.allowed(source))));
      }
    }
    ColumnMapping mapping = new ColumnMapping(pairs, migration.spec().maxRejectedRows());
    refuseSharedColumns(mapping);
    refuseRevealingFormulas(mapping);
    typeNotes.add(table.source(), mapping);
    if (findings.count() == earlierProblems) {
      if (pairs.isEmpty()) {
        findings.add(
            Reason.UnsupportedType,
            table.source(),
            "the table has no column to copy. Exclude it, or grant access to its columns.");
      }
      for (String name : live.map(found -> unfilled(found, mapping)).orElse(List.of())) {
        refuse(
            "the target table needs a value for column %s, which the source lacks. Give it %sa default, or allow NULL."
                .formatted(name, ifSql("an expression or ")));
      }
    }
    return mapping;
  }

  /** Whether a live table still has the columns that were planned for, and needs no others. */
  public static boolean stillFits(LiveTable live, ColumnMapping mapping) {
    return !live.keepsColumns()
        || (live.columns().containsAll(mapping.targetColumns())
            && unfilled(live, mapping).isEmpty());
  }

  static List<String> unfilled(LiveTable live, ColumnMapping mapping) {
    Set<String> filled =
        mapping.targetColumns().stream().map(Column::name).collect(Collectors.toSet());
    return live.required().stream().filter(name -> !filled.contains(name)).toList();
  }

  private Optional<Column> created(Column source) {
    boolean nullable = source.nullable() || settings.allowed(source).contains(Loss.ToNull);
    Column wanted =
        new Column(settings.targetName(source), source.type(), nullable, source.declaration());
    Optional<String> chosen = settings.targetType(source);
    if (chosen.isPresent()) {
      return declared(source, wanted, chosen.get());
    }
    return Optional.of(target.types().columnFor(wanted, origin.catalog().types()));
  }

  private Optional<Column> declared(Column source, Column wanted, String type) {
    Optional<Column> column = target.types().columnDeclared(wanted.name(), type, wanted.nullable());
    if (column.isEmpty()) {
      findings.add(
          Reason.InvalidSpec,
          table.source(),
          "the targetType %s of column %s is not a type that Tableferry can write to this target. See docs/reference/types.md."
              .formatted(type, source.name()));
    }
    return column;
  }

  private Optional<Column> matched(Column source, LiveTable live) {
    String wanted = settings.targetName(source);
    List<String> names =
        NameMatcher.spellings(
            wanted,
            Stream.concat(
                    live.columns().stream().map(Column::name), live.unwritable().keySet().stream())
                .toList());
    if (names.size() != 1) {
      refuse(
          names.isEmpty()
              ? "the target table has no column %s. Add it, or under columns omit it or give it a targetName.%s"
                  .formatted(wanted, NameMatcher.columnSuggestion(wanted, live.columns()))
              : "the target table has no column %s, but %s. Choose one with targetName."
                  .formatted(wanted, String.join(" and ", names)));
      return Optional.empty();
    }
    String name = names.get(0);
    if (live.generated().contains(name) && shape.generated().contains(source.name())) {
      findings.note(
          table.target(),
          "column %s is generated by the target, so it is neither written nor compared."
              .formatted(name));
      return Optional.empty();
    }
    Column column =
        live.columns().stream().filter(it -> it.name().equals(name)).findFirst().orElse(null);
    if (column == null) {
      refuse(live.unwritable().get(name) + " Omit it under columns.");
      return Optional.empty();
    }
    Column chosen =
        settings
            .ownTargetType(source)
            .flatMap(type -> declared(source, column, type))
            .orElse(column);
    if (!chosen.type().equals(column.type())) {
      refuse(
          "the target table has %s as %s, not as its targetType %s. Alter the table, or remove targetType."
              .formatted(name, column.declaration(), chosen.declaration()));
    }
    return Optional.of(column);
  }

  /** Returns advice that needs SQL, or "" if the source is files, which run no SQL. */
  private String ifSql(String advice) {
    return origin.fileTables().isPresent() ? "" : advice;
  }

  private boolean convertible(Column source, Column column) {
    boolean possible = Conversion.possible(source.type(), column.type());
    if (!possible) {
      refuse(
          "the target table has %s as %s, which cannot hold the source's %s. Change its type%s."
              .formatted(
                  column.name(),
                  column.declaration(),
                  source.declaration(),
                  ifSql(", or convert it with an expression")));
    }
    return possible;
  }

  /**
   * Refuses a computed column that would reveal an omitted or masked column. For a query, it uses
   * the formulas of the source table that has the same name as the spec's entry.
   */
  private void refuseRevealingFormulas(ColumnMapping mapping) {
    List<String> hidden = settings.hidden();
    if (hidden.isEmpty() || (shape.generated().isEmpty() && table.selector().query() == null)) {
      return;
    }
    Map<String, String> formulas =
        origin.catalog().definitions().map(it -> it.formulas(table.source())).orElse(Map.of());
    for (Column column : mapping.sourceColumns()) {
      String formula = formulas.get(column.name());
      if (formula != null && !settings.hasEntry(column.name())) {
        Optional<String> input = HiddenColumns.usedBy(formula, hidden);
        if (input.isPresent()) {
          findings.add(
              Reason.InvalidSpec,
              table.source(),
              "column %1$s %2$s computed from %3$s, which is omitted or has an expression, and would show its values. Under columns, add {name: %1$s, omit: true}, or {name: %1$s} to copy it anyway."
                  .formatted(column.name(), formula.isEmpty() ? "may be" : "is", input.get()));
        }
      }
    }
  }

  private void refuseSharedColumns(ColumnMapping mapping) {
    Map<String, String> writers = new HashMap<>();
    for (ColumnMapping.Pair pair : mapping.columns()) {
      String other = writers.putIfAbsent(pair.target().name(), pair.source().name());
      if (other != null) {
        refuse(
            "the target table would get both %s and %s in its column %s. Under columns, omit one or give it a targetName."
                .formatted(other, pair.source().name(), pair.target().name()));
      }
    }
  }

  private void refuse(String problem) {
    findings.addFixableByPreSql(Reason.TargetIncompatible, table.target(), problem);
  }
}
