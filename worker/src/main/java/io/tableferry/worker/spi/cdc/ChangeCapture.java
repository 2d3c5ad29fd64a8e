package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One migration's CDC in a source database. It connects when first used. One thread uses it and the
 * streams that it opens.
 */
public interface ChangeCapture extends AutoCloseable {
  /**
   * The prerequisites of CDC that the database does not meet, each with the SQL that fixes it. It
   * changes nothing.
   */
  List<String> problems();

  /**
   * The prerequisites that one table does not meet, such as its key, its replica identity or
   * capture instance, the login's rights, or a column whose values CDC does not deliver exactly.
   */
  List<String> problems(CapturedTable table);

  /** What a DBA should know before a sync begins, such as how long the source keeps changes. */
  List<String> warnings();

  /**
   * Starts CDC of these tables, which must have no {@link #problems}, and stops it for any table
   * that is in neither argument. If it is called again, a table gets the same {@link
   * StartOffset#capture}.
   *
   * @param spared tables whose CDC is neither started nor stopped
   * @return each table's offset. A read that starts after this call sees every transaction up to
   *     the offset, and the stream delivers every later one.
   */
  Map<TableName, StartOffset> prepare(List<CapturedTable> tables, Set<TableName> spared);

  /**
   * The tables that have a gap: some change after the table's offset can no longer be delivered.
   * Each comes with a sentence that gives the cause. It changes nothing.
   */
  Map<TableName, String> gaps(Map<TableName, StartOffset> offsets);

  /**
   * The current end of the source's log. An open stream reaches a {@link Change.Commit} at or after
   * it, even if the source is idle.
   */
  Head head();

  /**
   * All transactions that committed before {@code asOf} are at or before {@code position}.
   *
   * @param asOf on this worker's clock. It is in the past if the source's own CDC process lags.
   */
  record Head(LogPosition position, Instant asOf) {}

  /**
   * Some of the transactions that are still writing these tables. An empty list means that all
   * earlier writes have ended. A {@link #head} with a later time then covers the committed ones.
   */
  List<OpenTransaction> openTransactions(List<TableName> tables);

  /**
   * Streams whole transactions in commit order: all after the position, and perhaps some before it.
   * It ends any earlier stream of this migration, even that of a frozen worker.
   */
  ChangeStream open(List<CapturedTable> tables, LogPosition after);

  /**
   * Present if rows can vanish without a change event or a gap, as by TRUNCATE. The table must have
   * no {@link #problems}.
   */
  default Optional<KeyProbe> probe(CapturedTable table) {
    return Optional.empty();
  }

  /** Present if the stream may omit unchanged values, or miss DDL on enums or partitions. */
  default Optional<SilentChanges> silentChanges() {
    return Optional.empty();
  }

  @Override
  void close();
}
