package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.LogPosition;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Asks about single keys, in a table and in its captured changes. A key has one text for each of
 * its columns, which must stay out of messages.
 */
public interface KeyProbe {
  /**
   * Whether a committed row has the key. Empty if the server did not answer at once, as behind a
   * writer's lock.
   */
  Optional<Boolean> has(List<String> key);

  /**
   * A key from each end of the table, or none if it has no rows. Empty if that cannot be told now.
   */
  Optional<Set<List<String>>> ends();

  /**
   * For each transaction in the range that touches the key, in order: its inserts of the key less
   * its deletes.
   */
  List<Integer> balances(List<String> key, LogPosition after, LogPosition upTo);

  /**
   * The first row that is inserted or updated in the range. Its key has no texts if it cannot be
   * asked about.
   */
  Optional<List<String>> firstWritten(LogPosition after, LogPosition upTo);

  /** The position, or a later one if the table's capture has only begun since. */
  LogPosition earliest(LogPosition position);

  /** Whether all changes after the position are still there. */
  boolean keeps(LogPosition after);
}
