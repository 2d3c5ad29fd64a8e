package io.tableferry.worker.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a table that is created gets besides its columns. All names are the target's. */
public record CreateSpec(
    List<Index> indexes, List<ForeignKey> foreignKeys, List<IdentityColumn> counters) {
  public static final CreateSpec BARE = new CreateSpec(List.of(), List.of(), List.of());

  /**
   * Whether a table that was begun for this will do for the other. A source's counters move on
   * meanwhile.
   */
  public boolean serves(@Nullable CreateSpec other) {
    return other != null
        && indexes.equals(other.indexes)
        && foreignKeys.equals(other.foreignKeys)
        && other.counters.stream().map(IdentityColumn::column).allMatch(this::counts);
  }

  /** Whether the column gets an identity. */
  public boolean counts(String column) {
    return counters.stream().anyMatch(counter -> counter.column().equals(column));
  }
}
