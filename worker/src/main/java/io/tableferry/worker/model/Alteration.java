package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a publish changes the columns of a live table. See docs/reference/schema-changes.md.
 *
 * @param added the new columns, which are all nullable
 * @param replaces the live table's ID, if it cannot be altered and the work table replaces it
 * @param removed the defaults, checks and special indexes that Tableferry created, and that are in
 *     the way
 */
public record Alteration(
    List<Column> added,
    List<Column> dropped,
    List<Retyped> retyped,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String replaces,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<TablePart> removed) {
  public static final Alteration NONE = new Alteration(List.of(), List.of(), List.of());

  public Alteration(List<Column> added, List<Column> dropped, List<Retyped> retyped) {
    this(added, dropped, retyped, null, null);
  }

  /** A column's change of type. If the new type {@code widens} the old, no value changes. */
  public record Retyped(Column from, Column to, boolean widens) {}

  public Alteration retyping(UnaryOperator<Retyped> change) {
    return new Alteration(added, dropped, retyped.stream().map(change).toList(), replaces, removed);
  }

  public Alteration replacing(String tableId) {
    return new Alteration(added, dropped, retyped, tableId, removed);
  }

  public Alteration removing(List<TablePart> parts) {
    return new Alteration(added, dropped, retyped, replaces, parts.isEmpty() ? null : parts);
  }

  public Alteration alsoRemoving(List<TablePart> more) {
    return removing(Stream.concat(allRemoved().stream(), more.stream()).toList());
  }

  public List<TablePart> allRemoved() {
    return removed == null ? List.of() : removed;
  }

  /** Whether a default, check or formula uses a column that is dropped or changed. */
  public boolean touches(TablePart rule) {
    return Stream.concat(dropped.stream(), retyped.stream().map(Retyped::from))
        .anyMatch(
            column ->
                Rules.uses(rule, column.name())
                    || (rule.kind().equals(Rules.FORMULAS) && rule.name().equals(column.name())));
  }

  /** Whether it uses a column whose values are lost. */
  public boolean invalidates(TablePart rule) {
    return rebuilt().stream().anyMatch(column -> Rules.uses(rule, column.name()));
  }

  /** The columns whose values are lost, which only mode Replace allows. */
  public List<Column> rebuilt() {
    return Stream.concat(
            dropped.stream(),
            retyped.stream().filter(change -> !change.widens()).map(Retyped::from))
        .toList();
  }

  /** The changes that the live columns still need, if the target alters them in several steps. */
  public Alteration lackedBy(List<Column> live) {
    return new Alteration(
        added.stream()
            .filter(column -> live.stream().noneMatch(existing -> isMadeAs(existing, column)))
            .toList(),
        dropped.stream().filter(live::contains).toList(),
        retyped.stream().filter(change -> live.contains(change.from())).toList());
  }

  /** The columns that the table will have in the end, even if it is partly altered already. */
  public List<Column> appliedTo(List<Column> live) {
    List<Column> columns = new ArrayList<>(live);
    columns.removeAll(dropped);
    for (Retyped change : retyped) {
      columns.replaceAll(
          existing ->
              existing.equals(change.from()) || isMadeAs(existing, change.to())
                  ? change.to()
                  : existing);
    }
    for (Column column : added) {
      columns.removeIf(existing -> isMadeAs(existing, column));
      if (columns.stream().noneMatch(existing -> existing.name().equals(column.name()))) {
        columns.add(column);
      }
    }
    return columns;
  }

  /** Compares two columns. It ignores a collation that the server added to the planned one. */
  private static boolean isMadeAs(Column existing, Column planned) {
    return existing.name().equals(planned.name())
        && existing.nullable() == planned.nullable()
        && (existing.declaration().equals(planned.declaration())
            || existing.declaration().startsWith(planned.declaration() + " COLLATE "));
  }
}
