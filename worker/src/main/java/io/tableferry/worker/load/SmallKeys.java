package io.tableferry.worker.load;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.runtime.StepContext;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Chooses the tables whose foreign keys are added in batches. The writers of both tables of a key
 * wait for the whole batch, so it takes only tables that have just been created.
 */
final class SmallKeys {
  /** An older table may have grown, or be in use. */
  private static final Duration MAX_AGE = Duration.ofHours(1);

  private SmallKeys() {}

  /** All of {@code owing} must be published. */
  static List<TableCopy> among(StepContext context, List<TableCopy> owing) {
    if (owing.size() < SmallTables.FEWEST_TABLES
        || context.target().planner().lockstep().isEmpty()) {
      return List.of();
    }
    Set<TableName> created = new HashSet<>();
    // The copies are sorted by epoch, so a table's latest publish decides.
    for (TableCopy copy : context.target().ledger().copiesOf(context.migration().qualifiedName())) {
      if (copy.published() && isNew(copy)) {
        created.add(copy.plan().target());
      } else if (copy.published()) {
        created.remove(copy.plan().target());
      }
    }
    return owing.stream()
        .filter(copy -> requireNonNull(copy.proof()).publishedRows() < SmallTables.TOO_MUCH_WORK)
        .filter(copy -> created.contains(copy.plan().target()))
        .filter(
            copy ->
                copy.plan().foreignKeys().stream().allMatch(key -> created.contains(key.parent())))
        .toList();
  }

  /** A key to a partitioned table locks each partition, which could fill the lock table. */
  private static boolean isNew(TableCopy published) {
    Instant verifiedAt = Instant.parse(requireNonNull(published.proof()).verifiedAt());
    return !published.plan().intoLiveTable()
        && !TablePartition.isCreatedBy(published.plan())
        && verifiedAt.isAfter(Instant.now().minus(MAX_AGE));
  }
}
