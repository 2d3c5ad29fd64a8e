package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.RunLog;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import java.util.List;
import java.util.stream.Stream;

/**
 * Records runIds in the ledger's {@link RunLog}, so that a revert to an old runId is not taken for
 * a new one.
 */
public final class RunIds {
  private final Ledger ledger;
  private final String owner;
  private final String runId;
  private final boolean hasSchedule;

  /**
   * The known runIds, oldest first. The operator also knows those that never reached the ledger.
   */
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

  /** Records the runId as seen. A plan step does this first, since it may fail before any copy. */
  public void noteArrival() {
    try {
      if (!seen.isEmpty()) {
        ledger.createIfMissing();
      } else if (hasSchedule || !ledger.exists()) {
        return;
      }
      RunLog log = enterUnknown();
      if (!hasSchedule && log.has(RunLog.scheduleBegun(runId))) {
        enter(log, RunLog.scheduleEnded(runId));
      }
    } catch (MigrationException e) {
      // Ignore a permanent failure: planning reports it later, and no copy begins until the runId
      // is recorded.
      if (e.reason().isTransient()) {
        throw e;
      }
    }
  }

  /**
   * Records the runId as the current one, which makes all others unusable. Call it before a copy
   * begins or resumes, and before a publish is reported.
   */
  public void noteInForce() {
    RunLog log = enterUnknown();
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

  /** Records the runIds that the log lacks, and returns the log as it is then. */
  private RunLog enterUnknown() {
    RunLog log = ledger.runOnceLog().runLog(owner);
    for (int index = 0; index < seen.size(); index++) {
      String id = seen.get(index);
      if (!log.knows(id)) {
        // If a later runId is recorded already, this one must not be placed after it.
        boolean overtaken = seen.stream().skip(index + 1L).anyMatch(log::knows);
        ledger.runOnceLog().logRun(owner, id, overtaken ? RunLog.beforeTheLog(id) : log.next(id));
        log = ledger.runOnceLog().runLog(owner);
      }
    }
    return log;
  }
}
