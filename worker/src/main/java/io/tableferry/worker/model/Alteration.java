package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a publish changes of a live table's columns. See docs/reference/schema-changes.md.
 *
 * @param added all of them nullable
 * @param replaces the live table's ID, if the target cannot change it in place and so puts the work
 *     table in its stead
 */
public record Alteration(
    List<Column> added,
    List<Column> dropped,
    List<Retyped> retyped,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String replaces) {
  public static final Alteration NONE = new Alteration(List.of(), List.of(), List.of());

  public Alteration(List<Column> added, List<Column> dropped, List<Retyped> retyped) {
    this(added, dropped, retyped, null);
  }

  /** A column's new type. If that widens it, all its values stay as they are. */
  public record Retyped(Column from, Column to, boolean widens) {}

  public Alteration retyping(UnaryOperator<Retyped> change) {
    return new Alteration(added, dropped, retyped.stream().map(change).toList(), replaces);
  }

  public Alteration replacing(String tableId) {
    return new Alteration(added, dropped, retyped, tableId);
  }

  /** The columns whose values are lost, which only a table that gets all new rows can afford. */
  public List<Column> rebuilt() {
    return Stream.concat(
            dropped.stream(),
            retyped.stream().filter(change -> !change.widens()).map(Retyped::from))
        .toList();
  }

  /** What is left to do, on a target that cannot do it all within the publish. */
  public Alteration lackedBy(List<Column> live) {
    return new Alteration(
        added.stream()
            .filter(column -> live.stream().noneMatch(there -> isMadeAs(there, column)))
            .toList(),
        dropped.stream().filter(live::contains).toList(),
        retyped.stream().filter(change -> live.contains(change.from())).toList());
  }

  /** The columns that a table will have, whether or not it has been altered yet. */
  public List<Column> appliedTo(List<Column> live) {
    List<Column> columns = new ArrayList<>(live);
    columns.removeAll(dropped);
    for (Retyped change : retyped) {
      columns.replaceAll(
          there ->
              there.equals(change.from()) || isMadeAs(there, change.to()) ? change.to() : there);
    }
    for (Column column : added) {
      columns.removeIf(there -> isMadeAs(there, column));
      if (columns.stream().noneMatch(there -> there.name().equals(column.name()))) {
        columns.add(column);
      }
    }
    return columns;
  }

  /** A catalog names the collation that a declaration left to the server. */
  private static boolean isMadeAs(Column there, Column planned) {
    return there.name().equals(planned.name())
        && there.nullable() == planned.nullable()
        && (there.declaration().equals(planned.declaration())
            || there.declaration().startsWith(planned.declaration() + " COLLATE "));
  }
}
