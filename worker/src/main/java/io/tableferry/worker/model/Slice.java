package io.tableferry.worker.model;

import io.tableferry.worker.rows.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some of a relation's rows. Each end is open if it is null or empty, and the upper one is
 * excluded.
 */
public sealed interface Slice permits KeyRange, Slice.Values, Slice.Parts {

  /**
   * A stretch of a key, in the source's own order with NULL lowest. An end may leave out the key's
   * last columns, and does not end in NULL.
   *
   * @param files if the key is the rows' address: names the files in which it holds
   */
  record Values(
      List<Column> key,
      List<@Nullable String> from,
      List<@Nullable String> to,
      @Nullable String files)
      implements Slice {}

  /**
   * Some of a table's own partitions, or of the pieces of its files, counted from 0.
   *
   * @param scheme names the partitioning in which the numbers hold
   */
  record Parts(@Nullable Integer from, @Nullable Integer to, String scheme) implements Slice {}
}
