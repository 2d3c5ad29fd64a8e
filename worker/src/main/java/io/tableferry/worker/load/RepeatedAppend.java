package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Uses checksums to find out whether an earlier publish has already appended the same rows. */
final class RepeatedAppend {
  private RepeatedAppend() {}

  /**
   * The earlier publish of the same rows. Empty if there is none, or a new runId asks for them
   * again.
   *
   * @param history the table's copies in all of the target's ledgers
   */
  static Optional<TableCopy> find(
      Target target, TableCopy append, Checksum rows, List<TableCopy> history) {
    List<TableCopy> same = new ArrayList<>();
    // Sum by migration too: one full load may repeat all the increments of another migration.
    Map<String, Checksum> sums = new HashMap<>();
    for (TableCopy earlier : stillInTable(history)) {
      Checksum theirs = proofOf(earlier).checksumRead().orElse(Checksum.EMPTY);
      Checksum sum = sums.merge(earlier.owner(), theirs, Checksum::plus);
      if ((rows.equals(theirs) || rows.equals(sum)) && !isEarlierTimeOfSchedule(earlier, append)) {
        same.add(earlier);
      }
    }
    boolean asked =
        !append.runId().isEmpty()
            && same.stream().noneMatch(earlier -> earlier.runId().equals(append.runId()));
    return same.isEmpty() || asked || target.catalog().count(append.plan().target()) < rows.rows()
        ? Optional.empty()
        : Optional.of(same.get(0));
  }

  /** A schedule in mode Append is meant to append at each run, even if the rows are the same. */
  private static boolean isEarlierTimeOfSchedule(TableCopy earlier, TableCopy append) {
    return earlier.owner().equals(append.owner())
        && append.scheduledAt().isPresent()
        && !append.scheduledAt().equals(earlier.scheduledAt());
  }

  /**
   * The publishes whose rows are still in the table: the last one that replaced all rows, and later
   * ones.
   */
  private static List<TableCopy> stillInTable(List<TableCopy> history) {
    List<TableCopy> publishes = new ArrayList<>();
    history.stream()
        .filter(TableCopy::published)
        .sorted(Comparator.comparing(copy -> proofOf(copy).verifiedAt()))
        .forEach(
            copy -> {
              VerificationResult proof = proofOf(copy);
              if (copy.plan().mirrorsSource()
                  || Long.valueOf(proof.publishedRows()).equals(proof.tableRows())) {
                publishes.clear();
              }
              publishes.add(copy);
            });
    return publishes;
  }

  private static VerificationResult proofOf(TableCopy published) {
    return requireNonNull(published.proof());
  }
}
