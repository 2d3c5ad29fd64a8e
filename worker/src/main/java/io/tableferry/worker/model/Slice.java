package io.tableferry.worker.model;

import io.tableferry.worker.rows.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A range of a source's rows. A null or empty end is open, and the upper end is excluded. */
public sealed interface Slice permits KeyRange, Slice.Values, Slice.Parts {

  /**
   * A range of key values, in the source's sort order with NULL lowest. An end may leave out the
   * last key columns, and its last value is never NULL.
   *
   * @param files if the key is the row address: the data files for which the addresses are valid
   */
  record Values(
      List<Column> key,
      List<@Nullable String> from,
      List<@Nullable String> to,
      @Nullable String files)
      implements Slice {}

  /**
   * A range of a source table's own partitions, or of files and row groups, counted from 0.
   *
   * @param scheme identifies the partitioning for which the numbers are valid
   */
  record Parts(@Nullable Integer from, @Nullable Integer to, String scheme) implements Slice {}
}
