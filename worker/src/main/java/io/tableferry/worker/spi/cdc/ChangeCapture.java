package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One migration's change capture in a source. It serves one thread, and connects when first used.
 */
public interface ChangeCapture extends AutoCloseable {
  /**
   * What keeps the database as a whole from being captured, each with the statement that mends it.
   * It changes nothing.
   */
  List<String> problems();

  /**
   * The same for one table: its key, replica identity, capture instance, columns that are not
   * captured or not exactly, rights.
   */
  List<String> problems(CapturedTable table);

  /** Whether an update of the table can come with {@link Change.Row#unchanged} columns. */
  default boolean leavesOutUnchanged(CapturedTable table) {
    return false;
  }

  /** What is worth knowing before a sync begins, such as how long the source keeps its changes. */
  List<String> warnings();

  /**
   * Makes the source keep the changes of these tables, which have no obstacles, and stop keeping
   * those of any table that is in neither list. It may be called again, and then leaves the {@link
   * StartOffset#capture} of a table as it is.
   *
   * @return for each of them, a position such that a read that starts after this call sees every
   *     transaction up to it, and the stream has every later one
   * @param spared tables whose capture is left as it is, whatever that is
   */
  Map<TableName, StartOffset> prepare(List<CapturedTable> tables, Set<TableName> spared);

  /**
   * The tables some of whose changes after the bookmark can no longer be had, each with the cause.
   * It changes nothing.
   */
  Map<TableName, String> gaps(Map<TableName, StartOffset> bookmarks);

  /**
   * Throws ChangesLost unless labels that the stream has given are still spelt so, and partitions
   * are still the table's. It takes in new partitions, written or not.
   *
   * @param written the earliest event of each partition
   * @return the {@link StartOffset#capture} with which {@link #gaps} notices if they are renamed or
   *     removed later. It must be stored with the changes that use them.
   */
  default String confirm(
      TableName table,
      StartOffset bookmark,
      Set<Change.Label> labels,
      Collection<Change.Partition> written) {
    return bookmark.capture();
  }

  /**
   * Where the log ends. An open stream comes to a {@link Change.Commit} at or after it, however
   * quiet the source is.
   */
  Head head();

  /**
   * Every transaction that was committed before the time is at or before the position.
   *
   * @param asOf on this worker's clock. It falls behind if the source's own capture process does.
   */
  record Head(LogPosition position, Instant asOf) {}

  /**
   * Empty only if every write to these tables that began before this call has been rolled back, or
   * is before the next {@link #head} that is later than the call. Otherwise some of the others.
   */
  List<OpenTransaction> openTransactions(List<TableName> tables);

  /**
   * Streams whole transactions in the order of their commits: all after the position, and perhaps
   * some before it. It ends any earlier stream of this migration, a frozen worker's too.
   */
  ChangeStream open(List<CapturedTable> tables, LogPosition after);

  /**
   * Empty if the stream or {@link #gaps} tell of all that can happen to the table's rows. The table
   * has no obstacles.
   */
  default Optional<KeyProbe> probe(CapturedTable table) {
    return Optional.empty();
  }

  /**
   * Stops capturing the tables whose capture has come to make the application's writes fail, in any
   * migration of this login. It is cheap enough to be called every moment.
   *
   * @return a sentence for each thing that it did
   */
  default List<String> unblockWriters() {
    return List.of();
  }

  /** What {@link #release} would remove, each in a few words, such as "replication slot x". */
  List<String> holdings();

  /**
   * Removes whatever {@link #prepare} has made, ending any stream. It may be called again. A
   * failure names the statement that does it by hand.
   */
  void release();

  @Override
  void close();
}
