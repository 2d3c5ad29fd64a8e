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

/** Finds the target's column for each of a table's. It changes nothing. */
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
    shape
        .unsupported()
        .forEach(
            (column, type) -> {
              if (!settings.omits(column)) {
                findings.add(
                    Reason.UnsupportedType,
                    table.source(),
                    "column %s has the type %s, which Tableferry does not copy. Under columns, omit it%s."
                        .formatted(column, type, ifSql(" or give it an expression")));
              }
            });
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
            "has no column to copy. Exclude it, or grant access to its columns.");
      }
      live.ifPresent(
          found ->
              unfilled(found, mapping)
                  .forEach(
                      name ->
                          refuse(
                              "the target table needs a value for column "
                                  + name
                                  + ", which the source lacks. Give it "
                                  + ifSql("an expression or ")
                                  + "a default, or allow NULL.")));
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
          "the targetType %s of column %s is no type that Tableferry can write to this target. See docs/reference/types.md."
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
              ? "the target table has no column %s. Add it, or under columns omit it or give it a targetName."
                  .formatted(wanted)
              : "the target table has no column %s, but %s. Choose one with targetName."
                  .formatted(wanted, String.join(" and ", names)));
      return Optional.empty();
    }
    String name = names.get(0);
    if (live.generated().contains(name) && shape.generated().contains(source.name())) {
      findings.note(
          table.target(),
          "column "
              + name
              + " is made by the target itself, so it is neither written nor compared.");
      return Optional.empty();
    }
    Optional<Column> found =
        live.columns().stream().filter(column -> column.name().equals(name)).findFirst();
    if (found.isEmpty()) {
      refuse(live.unwritable().get(name) + " Omit it under columns.");
    }
    found.ifPresent(
        column ->
            settings
                .ownTargetType(source)
                .flatMap(type -> declared(source, column, type))
                .filter(chosen -> !chosen.type().equals(column.type()))
                .ifPresent(
                    chosen ->
                        refuse(
                            "the target table has %s as %s, not as its targetType %s. Alter the table, or remove targetType."
                                .formatted(name, column.declaration(), chosen.declaration()))));
    return found;
  }

  /** Advice that a source of files could not follow is left out. */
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

  /** A query's columns are taken to be those of the table that it is named after. */
  private void refuseRevealingFormulas(ColumnMapping mapping) {
    List<String> hidden = settings.hidden();
    if (hidden.isEmpty() || (shape.generated().isEmpty() && table.selector().query() == null)) {
      return;
    }
    Map<String, String> formulas =
        origin
            .catalog()
            .definitions()
            .map(known -> known.formulas(table.source()))
            .orElse(Map.of());
    for (Column column : mapping.sourceColumns()) {
      String formula = formulas.get(column.name());
      if (formula != null && !settings.hasEntry(column.name())) {
        HiddenColumns.usedBy(formula, hidden)
            .ifPresent(
                input ->
                    findings.add(
                        Reason.InvalidSpec,
                        table.source(),
                        "column %1$s %2$s computed from %3$s, which is omitted or has an expression, and would show its values. Under columns, add {name: %1$s, omit: true}, or {name: %1$s} to copy it all the same."
                            .formatted(column.name(), formula.isEmpty() ? "may be" : "is", input)));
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
    findings.addMendable(Reason.TargetIncompatible, table.target(), problem);
  }
}
