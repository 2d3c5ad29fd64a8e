package io.tableferry.worker.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a created table gets besides its columns. All names are the target's.
 *
 * @param counters the identity columns
 */
public record CreateSpec(
    List<Index> indexes, List<ForeignKey> foreignKeys, List<IdentityColumn> counters) {
  public static final CreateSpec BARE = new CreateSpec(List.of(), List.of(), List.of());

  /**
   * Whether a copy begun with this spec can resume with the other. The next values of identity
   * columns may differ.
   */
  public boolean serves(@Nullable CreateSpec other) {
    return other != null
        && indexes.equals(other.indexes)
        && foreignKeys.equals(other.foreignKeys)
        && other.counters.stream().map(IdentityColumn::column).allMatch(this::counts);
  }

  /** Whether the column is an identity column. */
  public boolean counts(String column) {
    return counters.stream().anyMatch(identity -> identity.column().equals(column));
  }
}
