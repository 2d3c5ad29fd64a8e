package io.tableferry.worker.load;

import io.tableferry.contract.Demand;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.ParallelSessions;
import io.tableferry.worker.runtime.StepContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Updates the query optimizer's statistics of a unit's published tables. */
final class TableStatistics {
  private final StepContext context;
  private final ParallelSessions sessions;
  private final List<TableCopy> large = new ArrayList<>();

  TableStatistics(StepContext context, ParallelSessions sessions) {
    this.context = context;
    this.sessions = sessions;
  }

  /** A large table waits for {@link #finish}, which updates several at once. */
  void refresh(TableCopy published) {
    if (ParallelChecks.isLarge(published)) {
      large.add(published);
    } else {
      refreshNow(published);
    }
  }

  void finish() {
    int threads = Demand.readBackThreads(context.migration());
    Set<String> done = ConcurrentHashMap.newKeySet();
    if (threads > 1 && large.size() > 1) {
      sessions.run(
          threads,
          large,
          (own, copy) -> {
            own.target().publisher().refreshStatistics(copy.plan());
            done.add(copy.tableKey());
          });
    }
    large.stream().filter(copy -> !done.contains(copy.tableKey())).forEach(this::refreshNow);
  }

  /** The table is published already, so a failure here must not fail the run. */
  private void refreshNow(TableCopy copy) {
    try {
      context.target().publisher().refreshStatistics(copy.plan());
    } catch (MigrationException e) {
      context
          .listener()
          .note(
              "%s: its statistics were not updated, so queries may be slow until you update them. %s"
                  .formatted(copy.plan().target(), e.getMessage()));
    }
  }
}
