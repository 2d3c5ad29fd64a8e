package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.LogPosition;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Looks up single keys, both in a table and in its captured changes. A sync compares the answers to
 * detect rows that were removed without a change event, as by TRUNCATE.
 *
 * <p>A key is a list with one text for each key column. These are row values, so they must stay out
 * of messages.
 */
public interface KeyProbe {
  /**
   * Whether a committed row has the key. Empty if the server could not answer at once, for example
   * because a writer has locked the row.
   */
  Optional<Boolean> has(List<String> key);

  /**
   * The table's first and last key, or no key if it has no rows. Empty if the server could not
   * answer at once.
   */
  Optional<Set<List<String>>> ends();

  /**
   * One number for each transaction in the log range that changed the key's row, in commit order:
   * its inserts of the key, minus its deletes.
   */
  List<Integer> balances(List<String> key, LogPosition after, LogPosition upTo);

  /**
   * The key of the first row that was inserted or updated in the range; empty if there is none. The
   * list is empty if that key cannot be looked up.
   */
  Optional<List<String>> firstWritten(LogPosition after, LogPosition upTo);

  /** The given position, or the start of the table's CDC if that is later. */
  LogPosition earliest(LogPosition position);

  /** Whether the source still has all of the table's changes after the position. */
  boolean keeps(LogPosition after);
}
