package io.tableferry.worker.support.changetable;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Merges the change tables into one stream of whole transactions, in commit order.
 *
 * <p>It reads in ranges, each from the last commit up to where the capture process has read. The
 * server's cleanup may delete change rows at any time, but first records up to which LSN. So the
 * stream checks for a gap after it has read a transaction's rows, and only then sends the commit.
 */
final class TableStream implements ChangeStream {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

  /** The memory limit for the pages of all tables together. A single row may exceed it. */
  private static final long READ_AHEAD_BYTES = 8 << 20;

  private final TableCapture capture;
  private final List<ChangeTableCursor> cursors;
  private final Map<TableName, StartOffset> starts;

  /** The cursors that have rows left in the current range. */
  private final Queue<ChangeTableCursor> merging =
      new PriorityQueue<>(Comparator.comparing(ChangeTableCursor::nextLsn));

  private final Queue<TableCapture.Ddl> ddl =
      new PriorityQueue<>(Comparator.comparing(TableCapture.Ddl::lsn));

  /** The tables that were read since their last check for a gap. */
  private final Set<TableName> unchecked = new HashSet<>();

  private final Map<TableName, KeyOrder> inTransaction = new LinkedHashMap<>();

  /** Each change is built only when taken, because a Batch needs more memory than a RowImage. */
  private final Deque<Supplier<Change>> ready = new ArrayDeque<>();

  private LogPosition committed;
  private LogPosition rangeEnd;
  private @Nullable String transactionLsn;
  private long nextPoll = System.nanoTime();

  /**
   * @param starts for each table, the offset after which no change may be missing
   */
  TableStream(
      TableCapture capture,
      List<ChangeTable> tables,
      Map<TableName, StartOffset> starts,
      LogPosition after) {
    this.capture = capture;
    this.starts = starts;
    cursors = tables.stream().map(table -> new ChangeTableCursor(capture.session, table)).toList();
    committed = after;
    rangeEnd = after;
    unchecked.addAll(starts.keySet());
    commit(after); // The caller waits for a commit, even if the source stays idle.
  }

  @Override
  public @Nullable Change next(Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (ready.isEmpty()) {
      long now = System.nanoTime();
      if (committed.isBefore(rangeEnd)) {
        advance();
      } else if (now - nextPoll >= 0) {
        openRange();
      } else if (now - deadline >= 0) {
        return null;
      } else {
        Uninterruptibles.sleepUninterruptibly(
            Duration.ofNanos(Math.min(nextPoll - now, deadline - now)));
      }
    }
    return ready.remove().get();
  }

  private void openRange() {
    LogPosition head = capture.head().position();
    nextPoll = System.nanoTime() + POLL_INTERVAL.toNanos();
    if (!committed.isBefore(head)) {
      return;
    }
    String after = Lsns.lsnOf(committed);
    String upTo = Lsns.lsnOf(head);
    for (ChangeTableCursor cursor : cursors) {
      read(cursor, () -> cursor.open(after, upTo, READ_AHEAD_BYTES / cursors.size()));
      if (cursor.hasNext()) {
        merging.add(cursor);
      }
    }
    ddl.addAll(
        capture.breakingDdl(cursors.stream().map(ChangeTableCursor::table).toList(), after, upTo));
    rangeEnd = head;
  }

  /** Takes the next row or DDL statement, or sends a commit if the transaction has no more. */
  private void advance() {
    String rowLsn = merging.isEmpty() ? null : merging.element().nextLsn();
    boolean ddlIsNext =
        !ddl.isEmpty() && (rowLsn == null || Lsns.isAfter(rowLsn, ddl.element().lsn()));
    String lsn = ddlIsNext ? ddl.element().lsn() : rowLsn;
    if (transactionLsn != null && !transactionLsn.equals(lsn)) {
      commit(Lsns.withLsn(committed, transactionLsn));
    } else if (lsn == null) {
      commit(rangeEnd);
    } else {
      transactionLsn = lsn;
      if (ddlIsNext) {
        Change.Broken broken = ddl.remove().broken();
        ready.add(() -> broken);
      } else {
        takeRow(merging.remove());
      }
    }
  }

  private void takeRow(ChangeTableCursor cursor) {
    if (cursor.needsPage()) {
      read(cursor, () -> cursor.readPage(READ_AHEAD_BYTES / (merging.size() + 1)));
    }
    ChangeTableCursor.Row row = cursor.next();
    if (cursor.hasNext()) {
      merging.add(cursor);
    }
    ChangeTable table = cursor.table();
    KeyOrder order =
        inTransaction.computeIfAbsent(
            table.name(),
            name -> new KeyOrder(table.source(), (before, after) -> send(name, before, after)));
    switch (row.sign()) {
      case 1 -> order.insert(row.image());
      case -1 -> order.delete(row.image());
      default ->
          sendBroken(
              table.name(),
              "the change table has a row that is neither an insert nor a delete. Reload the table.");
    }
  }

  private void read(ChangeTableCursor cursor, Runnable query) {
    unchecked.add(cursor.table().name());
    try {
      query.run();
    } catch (MigrationException e) {
      if (e.reason() != Reason.ConnectionFailed && e.reason() != Reason.OutOfMemory) {
        requireNoGap(); // A gap, such as a dropped change table, explains the error better.
      }
      throw e;
    }
  }

  private void commit(LogPosition position) {
    requireNoGap();
    inTransaction.forEach(
        (table, order) -> order.commit().ifPresent(problem -> sendBroken(table, problem)));
    inTransaction.clear();
    ready.add(() -> new Change.Commit(position));
    committed = position;
    transactionLsn = null;
  }

  /**
   * A gap ends the stream with a transient error. The sync then finds the gap itself, stalls that
   * table, and opens a new stream for the other tables.
   */
  private void requireNoGap() {
    if (unchecked.isEmpty()) {
      return;
    }
    Map<TableName, StartOffset> offsets = new LinkedHashMap<>();
    starts.forEach(
        (table, start) -> {
          if (unchecked.contains(table)) {
            offsets.put(
                table,
                new StartOffset(Comparators.max(start.position(), committed), start.capture()));
          }
        });
    capture
        .findGaps(offsets)
        .forEach(
            (table, cause) -> {
              throw new MigrationException(Reason.ServerBusy, table + ": " + cause);
            });
    unchecked.clear();
  }

  private void send(TableName table, @Nullable RowImage before, @Nullable RowImage after) {
    ready.add(
        () ->
            new Change.Row(
                table,
                before == null ? null : before.toBatch(),
                after == null ? null : after.toBatch(),
                new BitSet()));
  }

  private void sendBroken(TableName table, String message) {
    ready.add(() -> new Change.Broken(table, new Failure(Reason.NotCaptured, message)));
  }

  /** Does nothing: the server's cleanup deletes changes by age, even if they are unread. */
  @Override
  public void acknowledge(LogPosition position) {}

  /** Nothing stays open between calls, and the connection belongs to the capture. */
  @Override
  public void close() {}
}
