package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.rows.RowReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Has the target's server sum its rows' hashes, so that the rows need not be read back. A sum that
 * differs from the workers' leads to a read-back, so a wrong form of a value costs only time. But a
 * form that is the same for two different values would hide an error.
 */
public interface TargetSums {
  int MAX_BUCKETS = 1 << 16;

  /**
   * A new hash for rows of these columns. Empty if a type has no lossless form. The first call may
   * ask the server how it encodes text, so it must not be made during a load.
   */
  Optional<RowHash> rowHash(List<Column> columns);

  /**
   * Whether reading a large table back takes longer than summing it. Sends nothing.
   *
   * @param far the round trip from which a link counts as slow
   */
  boolean readsBackSlowly(Duration far);

  /**
   * Whether this server hashes nearly equal values of these types apart. It sends one statement,
   * and remembers the answer. A permanent error means no.
   */
  boolean passesProbe(List<Column> columns);

  /**
   * Sums that together cover each row once, as {@link HashSum#of} gives them. They may run at the
   * same time.
   */
  List<Supplier<Checksum>> slices(TableName table, List<Column> columns, int maxSlices);

  /** Divides a table's rows into {@code count} buckets by their keys. Empty if unsupported. */
  default Optional<Buckets> buckets(
      TableName table, List<Column> columns, List<Column> key, int count) {
    return Optional.empty();
  }

  /** A row's bucket, from the {@link #rowHash} of its key's columns. */
  static int bucket(byte[] keyHash, int count) {
    return Short.toUnsignedInt(Bytes.getBigShort(keyHash, 0)) % count;
  }

  /** Finds the rows that differ, without sending the others. */
  interface Buckets {
    /** For each slice of the table, the sum of each bucket that has rows in it. */
    List<Supplier<Map<Integer, Checksum>>> slices(int maxSlices);

    RowReader read(Set<Integer> wanted);
  }
}
