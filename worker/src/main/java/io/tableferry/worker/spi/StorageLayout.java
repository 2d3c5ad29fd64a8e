package io.tableferry.worker.spi;

import io.tableferry.worker.rows.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a table or view is stored, which decides how it can be split into partitions.
 *
 * @param repeatable false if two reads of the same data may return different rows, as a view with a
 *     row limit may. Its partitions would then not add up to one result.
 * @param seekKeys lists of columns that allow a range seek, the best first
 * @param maxReaders how many sessions can read it at once before the server runs out of locks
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

  /** The same layout without the table's own partitions and row addresses. */
  public StorageLayout byValuesOnly() {
    return new StorageLayout(repeatable, seekKeys, null, null, maxReaders);
  }

  /** A table's own partitions, each of which can be read without the others. */
  public sealed interface OwnParts {
    /** The relative size of each partition, in rows. */
    List<Long> weights();
  }

  /**
   * Partitions that a query selects by number.
   *
   * @param scheme a value that changes when the partitions are renumbered
   */
  public record NumberedParts(List<Long> weights, String scheme) implements OwnParts {}

  /** Partitions that the server selects by a range of the partition key. */
  public record KeyedParts(List<Long> weights, List<String> key) implements OwnParts {}

  /**
   * A hidden column with each row's physical address, such as ctid, that can be read by range.
   *
   * @param files a value that changes when the table is rewritten
   */
  public record Addresses(Column column, String files) {}
}
