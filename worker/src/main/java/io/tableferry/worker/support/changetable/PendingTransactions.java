package io.tableferry.worker.support.changetable;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that a stream has still to give, with how many rows each has in each change
 * table. They are counted apart from Debezium, whose connectors mark the end of a transaction only
 * when the next begins, and pass over rows that they do not expect.
 */
final class PendingTransactions {
  private static final int MAX_TRANSACTIONS = 10_000;

  private final ChangeLog log;
  private final List<ChangeTable> tables;
  private final Map<TableName, StartOffset> starts;
  private final TreeMap<LogPosition, Transaction> due = new TreeMap<>();
  private LogPosition counted;

  record Transaction(LogPosition position, Map<TableName, Long> rows, List<Change.Broken> broken) {}

  /**
   * @param starts for each table, from where its changes are needed
   */
  PendingTransactions(
      ChangeLog log,
      List<ChangeTable> tables,
      Map<TableName, StartOffset> starts,
      LogPosition after) {
    this.log = log;
    this.tables = tables;
    this.starts = starts;
    counted = after;
    at(after); // the source's head may be no later
  }

  @Nullable Transaction first() {
    return due.isEmpty() ? null : due.firstEntry().getValue();
  }

  void removeFirst() {
    due.pollFirstEntry();
  }

  /** Adds the next transactions up to the source's head, once all earlier ones are given. */
  void extend() {
    LogPosition from = counted;
    LogPosition head = log.head().position();
    String after = log.lsn(from);
    String upTo = log.lsn(head);
    if (Lsns.isAfter(upTo, after)) {
      for (ChangeTable table : tables) {
        for (ChangeLog.Count count :
            log.counts(table, Lsns.later(after, table.keptAfter()), upTo, MAX_TRANSACTIONS + 1)) {
          at(log.position(count.lsn(), from)).rows().put(table.name(), count.rows());
        }
        while (due.size() > MAX_TRANSACTIONS) {
          due.pollLastEntry();
          upTo = log.lsn(due.lastKey());
        }
      }
      for (ChangeLog.Alteration found : log.alterations(tables, after, upTo)) {
        at(log.position(found.lsn(), from))
            .broken()
            .add(new Change.Broken(found.table(), found.why()));
      }
    }
    if (from.isBefore(head)) {
      // Clean-up moves its mark before it deletes, so with no gap now the counts were whole.
      requireNoGap(from);
      counted = log.position(upTo, from);
      if (upTo.equals(log.lsn(head)) && counted.isBefore(head)) {
        counted = head;
      }
      at(counted);
    }
  }

  /** The stream ends, since only the sync knows which tables still need the changes. */
  void requireNoGap(LogPosition after) {
    Map<TableName, StartOffset> needed = new LinkedHashMap<>();
    starts.forEach(
        (table, start) ->
            needed.put(
                table,
                start.position().isBefore(after)
                    ? new StartOffset(after, start.capture())
                    : start));
    log.losses(needed)
        .forEach(
            (table, cause) -> {
              throw new MigrationException(Reason.ServerBusy, table + ": " + cause);
            });
  }

  private Transaction at(LogPosition position) {
    return due.computeIfAbsent(
        position, key -> new Transaction(key, new HashMap<>(), new ArrayList<>()));
  }
}
