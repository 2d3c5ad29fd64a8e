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
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One table of a sync, as the Sync step goes along. */
final class SyncedTable {
  /** A stalled table makes the source keep its log for so long, and then needs a reload. */
  static final Duration HOLD = Duration.ofHours(6);

  private static final String RELOAD = " Then set its reload to a new value, to load it again.";

  TableCopy copy;

  /** Null until it is published, and while it waits for a head that is later than its publish. */
  @Nullable RowShape shape;

  /** When its copy was first seen published. */
  @Nullable Instant publishedBy;

  /** Its first batch must reach this, which is later than any of the copy's rows. */
  @Nullable LogPosition firstBatchEnd;

  TableOffset place;
  @Nullable Failure problem;
  final Stopwatch sinceCheck = Stopwatch.createStarted();

  /** Those whose renaming its bookmark would show. */
  final Set<Change.Label> confirmed = new HashSet<>();

  /** Those whose removal its bookmark would show. */
  final Set<Long> confirmedPartitions = new HashSet<>();

  private @Nullable NetChanges pending;

  SyncedTable(TableCopy copy, TableOffset place) {
    this.copy = copy;
    this.place = place;
  }

  boolean streams() {
    return shape != null && problem == null;
  }

  boolean flows() {
    return streams() && place.caughtUp() && place.stalledSince() == null;
  }

  CdcSpec following() {
    return requireNonNull(copy.plan().following());
  }

  CapturedTable captured() {
    return new CapturedTable(
        copy.plan().source(), requireNonNull(shape).mapping.sourceColumns(), following().key());
  }

  StartOffset bookmark() {
    return new StartOffset(
        place.position(),
        requireNonNullElse(place.capture(), requireNonNull(following().from()).capture()));
  }

  NetChanges changes() {
    if (pending == null) {
      pending = new NetChanges(requireNonNull(shape), !place.caughtUp());
    }
    return pending;
  }

  Optional<NetChanges> pending() {
    return Optional.ofNullable(pending);
  }

  void dropChanges() {
    pending = null;
  }

  void stall(Failure why) {
    if (problem == null) {
      String message =
          why.message()
              + (why.reason() == Reason.ChangesLost
                  ? RELOAD.replace("Then set", "Set")
                  : needsReload(why) ? RELOAD : " Then retry the migration.");
      problem = new MigrationException(why.reason(), message).about(copy.plan().source()).failure();
      place = place.stalled(Instant.now());
      pending = null;
    }
  }

  /** Whether the source must keep the changes after its place. */
  boolean holdsLog() {
    return problem == null
        || (!needsReload(problem) && copy.state() == TableCopy.State.Published && holdsLog(place));
  }

  static boolean holdsLog(TableOffset place) {
    return place.stalledSince() == null
        || Instant.parse(place.stalledSince()).plus(HOLD).isAfter(Instant.now());
  }

  private static boolean needsReload(Failure why) {
    return why.reason() == Reason.ChangesLost
        || why.reason() == Reason.SchemaChanged
        || why.reason() == Reason.TargetChanged;
  }
}
