package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.RunLog;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import java.util.List;
import java.util.stream.Stream;

/** Keeps the ledger's {@link RunLog}, by which a revert to an old runId is told from a new one. */
public final class RunIds {
  private final Ledger ledger;
  private final String owner;
  private final String runId;
  private final boolean hasSchedule;

  /** Oldest first. The operator has also seen those whose plan steps never reached the ledger. */
  private final List<String> seen;

  public RunIds(StepContext context) {
    ledger = context.target().ledger();
    owner = context.migration().qualifiedName();
    runId = context.migration().spec().runId();
    hasSchedule = context.migration().spec().schedule() != null;
    seen =
        Stream.concat(context.migration().runIds().stream(), Stream.of(runId))
            .filter(id -> !id.isEmpty())
            .distinct()
            .toList();
  }

  /** The first thing that a plan step does, since this runId may never get further. */
  public void noteArrival() {
    try {
      if (!seen.isEmpty()) {
        ledger.createIfMissing();
        enterUnknown();
      }
      if (!hasSchedule && ledger.exists()) {
        RunLog log = ledger.runOnceLog().runLog(owner);
        if (log.has(RunLog.scheduleBegun(runId))) {
          enter(log, RunLog.scheduleEnded(runId));
        }
      }
    } catch (MigrationException e) {
      // The survey names a lasting cause along with all others, and no copy begins without an
      // entry.
      if (e.reason().isTransient()) {
        throw e;
      }
    }
  }

  /** Before any copy begins or resumes, or a publish is reported. It spends all other runIds. */
  public void noteInForce() {
    enterUnknown();
    RunLog log = ledger.runOnceLog().runLog(owner);
    if (!log.endsWith(runId)) {
      ledger.runOnceLog().logRun(owner, runId, log.next(runId));
    }
    if (hasSchedule) {
      enter(log, RunLog.scheduleBegun(runId));
    }
  }

  private void enter(RunLog log, RunLog.Entry entry) {
    if (!log.has(entry)) {
      ledger.runOnceLog().logRun(owner, runId, entry);
    }
  }

  private void enterUnknown() {
    RunLog log = ledger.runOnceLog().runLog(owner);
    for (int index = 0; index < seen.size(); index++) {
      String id = seen.get(index);
      if (!log.knows(id)) {
        // At the end of the log, it would seem newer than a successor that got there first.
        boolean overtaken = seen.stream().skip(index + 1L).anyMatch(log::knows);
        ledger.runOnceLog().logRun(owner, id, overtaken ? RunLog.beforeTheLog(id) : log.next(id));
        log = ledger.runOnceLog().runLog(owner);
      }
    }
  }
}
