package io.tableferry.worker.planning;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.rows.Extreme;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Adds notes on a table's types: which ones change, and which values would stop the copy. */
final class TypeNotes {
  private final Target target;
  private final TypeTable sourceTypes;
  private final PlanFindings findings;
  private final boolean sameEngine;
  private final boolean fromFiles;

  TypeNotes(StepContext context, PlanFindings findings) {
    this.target = context.target();
    this.fromFiles = context.source().fileTables().isPresent();
    this.sourceTypes = context.source().catalog().types();
    this.findings = findings;
    this.sameEngine = context.migration().withinOneEngine();
  }

  /** Adds a table's notes. Columns with the same note are listed together. */
  void add(TableName table, ColumnMapping mapping) {
    Map<String, List<String>> columnsByNote = new LinkedHashMap<>();
    for (ColumnMapping.Pair pair : mapping.columns()) {
      Consumer<String> ofColumn =
          note ->
              columnsByNote
                  .computeIfAbsent(
                      "(%s into %s): %s"
                          .formatted(
                              pair.source().declaration(), pair.target().declaration(), note),
                      unused -> new ArrayList<>())
                  .add(pair.source().name());
      Optional<TypeMapping> type = sourceTypes.of(pair.source());
      change(pair, type).ifPresent(ofColumn);
      if (target.types().rewrites(pair.target())
          && !Conversion.writesAsJsonb(pair.source(), pair.target())
          && !(sameEngine && pair.source().declaration().equals(pair.target().declaration()))) {
        ofColumn.accept(
            "the target rewrites a document that is not in its own form already, which fails the checksum. Give the column a text type there, or cast it with an expression.");
      }
      tryExtremes(pair, type, ofColumn);
    }
    columnsByNote.forEach(
        (note, columns) ->
            findings.note(
                table,
                (columns.size() == 1 ? "column " : "columns ")
                    + String.join(", ", columns)
                    + " "
                    + note));
  }

  private Optional<String> change(ColumnMapping.Pair pair, Optional<TypeMapping> type) {
    ColumnType from = pair.source().type();
    // An array of an enum or a domain gets its type later in planning, or is listed as left behind.
    boolean lostItsType =
        !from.plain()
            && pair.target().type().plain()
            && !(sameEngine && from.ownName().endsWith("[]"));
    // Warn of an integer type even if it is kept: a copied oid refers to nothing in the target.
    boolean warned = lostItsType || from.family() == ColumnType.Family.INTEGER;
    return type.map(TypeMapping::warning)
        .filter(warning -> warned && !warning.isEmpty())
        .or(
            () ->
                lostItsType && from.family() == ColumnType.Family.TEXT
                    ? Optional.of("the values arrive as their exact text.")
                    : Optional.empty());
  }

  /** Tries the type's extreme values. Rare ones get one note per type, not one per column. */
  private void tryExtremes(
      ColumnMapping.Pair pair, Optional<TypeMapping> type, Consumer<String> ofColumn) {
    List<Extreme> extremes = new ArrayList<>(type.map(TypeMapping::extremes).orElse(List.of()));
    // A text field of a file has no source type, so it has no extreme values to try.
    boolean parsed = fromFiles && pair.source().declaration().equals(FileList.TEXT);
    if (!parsed && !pair.source().type().equals(pair.target().type())) {
      extremes.addAll(Extreme.impliedBy(pair.source().type()));
    }
    if (extremes.isEmpty()) {
      return;
    }
    Conversion conversion =
        new Conversion(
            pair.source(),
            pair.target(),
            target.types().limitsOf(pair.target()),
            Set.copyOf(pair.allowed()));
    for (Extreme extreme : extremes) {
      conversion
          .refusal(extreme)
          .ifPresent(
              refused -> {
                String note = refused.badValue() + " would stop its table. ";
                if (extreme.common()) {
                  ofColumn.accept(note + refused.advice(fromFiles, "set maxRejectedRows"));
                } else {
                  findings.note(
                      "type " + type.orElseThrow().name(),
                      note
                          + "Give its column an expression, allow ToNull, or set maxRejectedRows.");
                }
              });
    }
  }
}
