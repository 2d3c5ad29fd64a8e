package io.tableferry.worker.support.changetable;

import com.google.common.collect.Comparators;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a transaction's rows as they come, and its commit once the {@link PendingTransactions} has
 * none of them left.
 */
final class TableStream implements ChangeStream {
  private static final Duration LOOK_EVERY = Duration.ofMillis(500);
  private static final Duration CHECK_GAPS_EVERY = Duration.ofSeconds(2);
  private static final Duration MAX_WAIT_FOR_ROW = Duration.ofMinutes(15);

  private final ChangeLog log;
  private final PendingTransactions agenda;
  private final Events events;
  private final LogPosition start;
  private final Deque<Supplier<Change>> ready = new ArrayDeque<>();
  private final Map<TableName, KeyOrder> open = new LinkedHashMap<>();
  private final Map<Integer, Batch> befores = new HashMap<>();
  private final Map<Integer, Batch> afters = new HashMap<>();
  private final List<Batch> lent = new ArrayList<>();
  private LogPosition committed;
  private Events.@Nullable Event early;
  private Duration waited = Duration.ZERO;
  private Duration nextGapCheck = CHECK_GAPS_EVERY;
  private long lookedAt = System.nanoTime() - LOOK_EVERY.toNanos();

  TableStream(ChangeLog log, PendingTransactions agenda, Events events, LogPosition after) {
    this.log = log;
    this.agenda = agenda;
    this.events = events;
    start = after;
    committed = after;
  }

  @Override
  public @Nullable Change next(Duration patience) {
    lent.forEach(Batch::release);
    lent.clear();
    long deadline = System.nanoTime() + patience.toNanos();
    while (ready.isEmpty()) {
      PendingTransactions.Transaction due = agenda.first();
      if (due != null && due.rows().isEmpty()) {
        commit(due);
      } else if (due != null && early != null) {
        Events.Event event = early;
        early = null;
        take(event, due);
      } else if (early != null) {
        agenda.extend();
        if (agenda.first() == null) {
          throw outOfStep("a change beyond the end of the source's change history");
        }
      } else if (!await(due, Duration.ofNanos(Math.max(0, deadline - System.nanoTime())))
          && System.nanoTime() - deadline >= 0) {
        return null;
      }
    }
    return ready.remove().get();
  }

  /** Returns whether there is something new. Time counts only while the stream is asked. */
  private boolean await(PendingTransactions.@Nullable Transaction due, Duration patience) {
    long began = System.nanoTime();
    Events.Event event = events.poll(Comparators.min(patience, LOOK_EVERY));
    if (event != null) {
      waited = Duration.ZERO;
      nextGapCheck = CHECK_GAPS_EVERY;
      if (Lsns.isAfter(event.lsn(), Lsns.later(log.lsn(start), event.table().keptAfter()))) {
        early = event;
      }
      return true;
    }
    waited = waited.plusNanos(System.nanoTime() - began);
    if (due == null) {
      waited = Duration.ZERO;
      return lookAhead();
    } else if (waited.compareTo(MAX_WAIT_FOR_ROW) > 0) {
      throw outOfStep("no change, though the change tables have some");
    } else if (waited.compareTo(nextGapCheck) > 0) {
      nextGapCheck = waited.plus(CHECK_GAPS_EVERY);
      agenda.requireNoGap(committed);
    }
    return false;
  }

  private boolean lookAhead() {
    if (System.nanoTime() - lookedAt >= LOOK_EVERY.toNanos()) {
      agenda.extend();
      lookedAt = System.nanoTime();
    }
    return agenda.first() != null;
  }

  private void take(Events.Event event, PendingTransactions.Transaction due) {
    CapturedTable table = event.table().source();
    long left =
        due.rows().getOrDefault(table.table(), 0L)
            - (event.before() == null ? 0 : 1)
            - (event.after() == null ? 0 : 1);
    if (left < 0 || !event.lsn().equals(log.lsn(due.position()))) {
      throw outOfStep("other changes than the change tables have");
    } else if (left == 0) {
      due.rows().remove(table.table());
    } else {
      due.rows().put(table.table(), left);
    }
    KeyOrder order =
        open.computeIfAbsent(
            table.table(),
            name ->
                new KeyOrder(
                    table,
                    (before, after) ->
                        ready.add(
                            () ->
                                new Change.Row(
                                    name,
                                    batch(before, befores),
                                    batch(after, afters),
                                    new BitSet()))));
    if (event.before() != null) {
      order.delete(event.before());
    }
    if (event.after() != null) {
      order.insert(event.after());
    }
  }

  private void commit(PendingTransactions.Transaction due) {
    open.forEach(
        (table, order) ->
            order
                .commit()
                .ifPresent(
                    trouble ->
                        due.broken()
                            .add(
                                new Change.Broken(
                                    table,
                                    new Failure(
                                        Reason.NotCaptured, trouble + ". Reload the table.")))));
    open.clear();
    due.broken().forEach(broken -> ready.add(() -> broken));
    ready.add(() -> new Change.Commit(due.position()));
    committed = due.position();
    agenda.removeFirst();
  }

  private @Nullable Batch batch(@Nullable RowImage row, Map<Integer, Batch> byWidth) {
    if (row == null) {
      return null;
    }
    Batch batch = byWidth.computeIfAbsent(row.cells().size(), Batch::ofOneRow);
    lent.add(batch);
    return row.into(batch);
  }

  /** The usual cause is a clean-up in mid-read, which the next stream starts after. */
  private MigrationException outOfStep(String what) {
    agenda.requireNoGap(committed);
    return new MigrationException(
        Reason.ServerBusy,
        "Debezium gave "
            + what
            + ", so nothing after position "
            + committed.text()
            + " was applied. If that repeats, reload the tables.");
  }

  /** The server's own clean-up decides what is kept. */
  @Override
  public void acknowledge(LogPosition position) {}

  @Override
  public void close() {
    events.close();
  }
}
