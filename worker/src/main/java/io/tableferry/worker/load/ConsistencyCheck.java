package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.Consistency;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.PointInTime;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.ReadPoint;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Source;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Finds out whether a loaded copy shows one point in time of its source, and which. */
final class ConsistencyCheck {
  private final StepContext context;
  private final Source source;
  private final TableCopy copy;
  private final RowSelection allRows;
  private final List<ReadPoint> readPoints;
  private final Checksum checksum;
  private final long rowsRead;

  ConsistencyCheck(StepContext context, TableCopy copy, Collection<Receipt> receipts) {
    this.context = context;
    this.source = context.source();
    this.copy = copy;
    allRows = copy.plan().reading().allRows();
    readPoints = receipts.stream().map(receipt -> requireNonNull(receipt.moment())).toList();
    checksum = receipts.stream().map(Receipt::checksum).reduce(Checksum.EMPTY, Checksum::plus);
    rowsRead = receipts.stream().mapToLong(Receipt::rowsRead).sum();
  }

  /** The source time that the rows show. Empty if there is none, so the copy must be repeated. */
  Optional<PointInTime> establish(List<PartialChecksum> shares) {
    FileList files = allRows.relation().files();
    if (files != null) {
      return Optional.of(byVersions(files));
    }
    return switch (context.consistencyOf(copy.plan())) {
      case PerPartition ->
          Optional.of(asRead(Guarantee.PerPartition, Math.abs(source.count(allRows) - rowsRead)));
      case Frozen -> wasAlwaysFrozen() ? Optional.of(frozen()) : bySecondRead(shares);
      case Snapshot ->
          countedSnapshot().map(this::byOneSnapshot).orElseGet(() -> bySecondRead(shares));
    };
  }

  /** Whether {@link #establish} would have to read the source's rows again. */
  boolean needsSecondRead(List<PartialChecksum> shares) {
    return allRows.relation().files() == null
        && !findAllUnchanged(shares)
        && switch (context.consistencyOf(copy.plan())) {
          case PerPartition -> false;
          case Frozen -> !wasAlwaysFrozen();
          case Snapshot -> countedSnapshot().isEmpty();
        };
  }

  /** Frozen counts only if it was already set when each partition was read. */
  private boolean wasAlwaysFrozen() {
    return readPoints.stream().allMatch(moment -> moment.consistency() == Consistency.Frozen);
  }

  private boolean findAllUnchanged(List<PartialChecksum> shares) {
    return shares.stream().flatMap(share -> share.unchanged().stream()).distinct().count()
        == readPoints.size();
  }

  /**
   * Whether verify workers may do the second read. Not if the source has snapshot transactions,
   * since the publish step can use those.
   */
  static boolean mayReadAgainInParts(StepContext context, TableCopy copy) {
    RowSelection rows = copy.plan().reading().allRows();
    return context.consistencyOf(copy.plan()) == Consistency.Snapshot
        && rows.relation().files() == null
        && !context.source().snapshots().isolates(rows);
  }

  /**
   * Reads these partitions from the source again, if the check needs it. Stops at the first changed
   * partition, and returns those before it.
   */
  List<Integer> unchangedAmong(List<Integer> partitions, Map<Integer, Receipt> receipts) {
    if (!mayReadAgainInParts(context, copy) || countedSnapshot().isPresent()) {
      return List.of();
    }
    Verifier.requireSameColumns(context, copy);
    return partitions.stream()
        .takeWhile(partition -> readsAs(partition, requireNonNull(receipts.get(partition))))
        .toList();
  }

  /** Reads a partition from the source again, and compares it with its receipt. */
  boolean readsAs(int partition, Receipt first) {
    return readsAs(copy.plan().reading().partition(partition), first.checksum(), first.rowsRead());
  }

  /** Reads the whole table from the source again, and compares it with the receipts. */
  boolean readsAsBefore() {
    return readsAs(allRows, checksum, rowsRead);
  }

  /** Files need no second read. Listing them again shows whether any has a new version. */
  private PointInTime byVersions(FileList files) {
    if (files.format().hasRowCount() && files.size().rows() != rowsRead) {
      throw context.abandon(
          copy,
          Reason.VerificationFailed,
          "%d rows were read, but the files' footers count %d, so it was not published. Write the files again."
              .formatted(rowsRead, files.size().rows()));
    }
    String now = ReadPoint.now();
    Optional<String> change = source.fileTables().orElseThrow().changeSince(files);
    if (change.isEmpty()) {
      return PointInTime.at(Guarantee.Unchanged, now);
    }
    if (context.consistencyOf(copy.plan()) != Consistency.PerPartition) {
      throw context.abandon(
          copy,
          Reason.SourceChanged,
          change.get()
              + " The table was not published. Retry once nothing writes there, or accept the files as they were listed with consistency: PerPartition.");
    }
    context.listener().note(copy.plan().source() + ": " + change.get());
    return asRead(Guarantee.PerPartition, 0);
  }

  private PointInTime frozen() {
    long inSource = source.count(allRows);
    if (inSource != rowsRead) {
      throw context.abandon(
          copy,
          Reason.SourceChanged,
          "%d rows were copied, but the source now has %d, so it was not published. Stop writes to the source, or remove consistency: Frozen; then retry."
              .formatted(rowsRead, inSource));
    }
    return asRead(Guarantee.Frozen, 0);
  }

  /** The first partition's read, with the table's row count, if all reads used its snapshot. */
  private Optional<ReadPoint> countedSnapshot() {
    return readPoints.stream()
        .filter(moment -> moment.rowsInSnapshot() != null)
        .findFirst()
        .filter(
            counted ->
                readPoints.stream()
                    .allMatch(moment -> Objects.equals(moment.snapshot(), counted.snapshot())));
  }

  private Optional<PointInTime> byOneSnapshot(ReadPoint counted) {
    long inSnapshot = requireNonNull(counted.rowsInSnapshot());
    if (inSnapshot != rowsRead && readPoints.size() > 1) {
      // A filter on the clock can select other rows for each partition, so copy the table as one.
      return Optional.empty();
    } else if (inSnapshot != rowsRead) {
      throw context.abandon(
          copy,
          Reason.VerificationFailed,
          "%d rows were copied, but the source counts %d in the same snapshot, so it was not published. Check that its where, query or view picks the same rows each time; then retry."
              .formatted(rowsRead, inSnapshot));
    }
    return Optional.of(counted.time().with(Guarantee.Snapshot));
  }

  /**
   * Reads the source again and compares checksums. Reading the whole table also proves that the
   * partitions missed no row.
   */
  private Optional<PointInTime> bySecondRead(List<PartialChecksum> shares) {
    if (findAllUnchanged(shares) && source.count(allRows) == rowsRead) {
      return shares.stream()
          .map(PartialChecksum::time)
          .min(Comparator.comparing(SourceTime::at))
          .map(time -> time.with(Guarantee.Unchanged));
    }
    Snapshots snapshots = source.snapshots();
    if (!snapshots.isolates(allRows)) {
      PointInTime now = snapshots.now().with(Guarantee.Unchanged);
      return readsAsBefore() ? Optional.of(now) : Optional.empty();
    }
    try (Snapshots.Open snapshot = snapshots.transactions().orElseThrow().begin(List.of(allRows))) {
      if (!readsAsBefore()) {
        return Optional.empty();
      }
      PartitionLoad.requireOpen(snapshot);
      return Optional.of(snapshot.takenAt().with(Guarantee.Snapshot));
    }
  }

  private boolean readsAs(RowSelection selection, Checksum expected, long expectedRows) {
    Batch batch = new Batch(copy.plan().mapping().columns().size());
    try (SourceRows rows = SourceRows.read(context, copy.plan(), selection)) {
      while (rows.read(batch)) {
        // SourceRows computes the checksum as it reads.
      }
      Receipt again = rows.receipt();
      return again.checksum().equals(expected) && again.rowsRead() == expectedRows;
    }
  }

  private PointInTime asRead(Guarantee guarantee, long driftRows) {
    PointInTime span =
        readPoints.stream()
            .map(moment -> moment.time().with(guarantee))
            .reduce(PointInTime::and)
            .orElseThrow();
    return new PointInTime(guarantee, span.asOf(), span.until(), driftRows, span.lag());
  }
}
