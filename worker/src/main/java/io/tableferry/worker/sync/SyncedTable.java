package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Stopwatch;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CdcSpec;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The state of one table while the Sync step runs. */
final class SyncedTable {

  TableCopy copy;

  /** Null until the table is published and CDC has passed the time of the publish. */
  @Nullable RowShape shape;

  /** When this worker first saw that the copy is published. */
  @Nullable Instant publishedBy;

  /** The table's first batch must reach this position, which is later than all copied rows. */
  @Nullable LogPosition firstBatchEnd;

  TableOffset offset;
  @Nullable Failure problem;
  final Stopwatch sinceCheck = Stopwatch.createStarted();

  /** The enum labels that are recorded in the offset, so that renaming one is detected. */
  final Set<Change.Label> confirmed = new HashSet<>();

  /** The source partitions that are recorded in the offset, so that removing one is detected. */
  final Set<Long> confirmedPartitions = new HashSet<>();

  private @Nullable NetChanges pending;

  SyncedTable(TableCopy copy, TableOffset offset) {
    this.copy = copy;
    this.offset = offset;
  }

  TableName source() {
    return copy.plan().source();
  }

  boolean streams() {
    return shape != null && problem == null;
  }

  boolean flows() {
    return streams() && offset.caughtUp() && offset.stalledSince() == null;
  }

  CdcSpec following() {
    return requireNonNull(copy.plan().following());
  }

  CapturedTable captured() {
    return new CapturedTable(
        source(), requireNonNull(shape).mapping.sourceColumns(), following().key());
  }

  StartOffset startOffset() {
    return new StartOffset(
        offset.position(),
        requireNonNullElse(offset.capture(), requireNonNull(following().from()).capture()));
  }

  NetChanges changes() {
    if (pending == null) {
      pending = new NetChanges(requireNonNull(shape), !offset.caughtUp());
    }
    return pending;
  }

  Optional<NetChanges> pending() {
    return Optional.ofNullable(pending);
  }

  void dropChanges() {
    pending = null;
  }

  /** Runs the checks, and stalls the table if they fail permanently. */
  void stallOnFailure(Runnable checks) {
    try {
      checks.run();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      stall(e.failure());
    }
  }

  void stall(Failure why) {
    if (problem == null) {
      problem =
          new MigrationException(why.reason(), why.message() + " " + nextStep(why))
              .about(source())
              .failure();
      offset = offset.stalled(Instant.now());
      pending = null;
    }
  }

  /** Whether the source must keep the changes after this table's offset. */
  boolean holdsLog() {
    return problem == null || (!needsReload(problem) && copy.published() && offset.holdsLog());
  }

  private static String nextStep(Failure why) {
    if (why.reason() == Reason.ChangesLost) {
      return "There is a gap in the table's changes. Set its reload to a new value, to load it again.";
    }
    return needsReload(why)
        ? "Then set its reload to a new value, to load it again."
        : "Then retry the migration.";
  }

  private static boolean needsReload(Failure why) {
    return why.reason() == Reason.ChangesLost
        || why.reason() == Reason.SchemaChanged
        || why.reason() == Reason.TargetChanged;
  }
}
