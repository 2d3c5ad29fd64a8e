package io.tableferry.worker.spi;

import io.tableferry.worker.rows.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a relation is stored, as far as that says where to cut it.
 *
 * @param repeatable false if two reads of the same data may give different rows, as a view with a
 *     row limit does; slices of it need not add up to any one result
 * @param seekKeys column names, the best first; a range of each costs only the rows that it holds
 * @param maxReaders how many may read all of it at once, before the server runs out of locks
 */
public record StorageLayout(
    boolean repeatable,
    List<List<String>> seekKeys,
    @Nullable OwnParts ownParts,
    @Nullable Addresses addresses,
    int maxReaders) {

  public StorageLayout(
      boolean repeatable,
      List<List<String>> seekKeys,
      @Nullable OwnParts ownParts,
      @Nullable Addresses addresses) {
    this(repeatable, seekKeys, ownParts, addresses, Integer.MAX_VALUE);
  }

  public static StorageLayout ofView(boolean repeatable) {
    return new StorageLayout(repeatable, List.of(), null, null);
  }

  /** Without the ways that go by where a row is stored. */
  public StorageLayout byValuesOnly() {
    return new StorageLayout(repeatable, seekKeys, null, null, maxReaders);
  }

  /** A table's own partitions, each of which can be read without the others. */
  public sealed interface OwnParts {
    /** In proportion to their rows. */
    List<Long> weights();
  }

  /**
   * Partitions that a query selects by number.
   *
   * @param scheme changes when they are numbered otherwise
   */
  public record NumberedParts(List<Long> weights, String scheme) implements OwnParts {}

  /** Partitions that the server selects by a range of the partition key. */
  public record KeyedParts(List<Long> weights, List<String> key) implements OwnParts {}

  /**
   * A hidden column that says where a row is stored, and can be read by range.
   *
   * @param files changes when the table is rewritten
   */
  public record Addresses(Column column, String files) {}
}
