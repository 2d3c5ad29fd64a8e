package io.tableferry.worker.model;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.WriteMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How rows are published into a table that already exists.
 *
 * @param keys the target columns by which an Upsert matches rows; empty in other modes
 * @param parents the other tables that its foreign keys refer to, with their canonical names
 * @param alteration set if the publish also changes the table's columns
 */
public record MergeSpec(
    WriteMode mode,
    List<String> keys,
    List<TableName> parents,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Alteration alteration) {

  public MergeSpec(WriteMode mode, List<String> keys, List<TableName> parents) {
    this(mode, keys, parents, null);
  }

  public MergeSpec altering(Alteration columns) {
    if (mode != WriteMode.Replace && !columns.rebuilt().isEmpty()) {
      throw new IllegalArgumentException("Only a Replace may drop values");
    }
    return columns.equals(Alteration.NONE) ? this : new MergeSpec(mode, keys, parents, columns);
  }

  /** Whether the work table replaces the live table by taking its name. */
  public boolean swaps() {
    return alteration != null && alteration.replaces() != null;
  }

  /** Whether the table ends up with exactly the source's rows. */
  public boolean mirrorsSource() {
    return mode == WriteMode.Create || mode == WriteMode.Replace;
  }

  /** The line in a printed plan that says how the rows are published. */
  public String describe() {
    String action =
        switch (mode) {
          case Create -> "fill the existing, empty table";
          case Replace ->
              swaps()
                  ? "put a new table in place of the existing one"
                  : "replace the rows of the existing table";
          case Append -> "append to the existing table";
          case Upsert -> "upsert into the existing table by " + String.join(", ", keys);
        };
    return parents.isEmpty()
        ? action
        : parents.stream()
            .map(TableName::toString)
            .collect(joining(", ", action + "; it refers to ", ""));
  }
}
