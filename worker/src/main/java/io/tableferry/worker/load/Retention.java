package io.tableferry.worker.load;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.UserScripts;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Keeps a scheduled migration's ledger small, by deleting old copies that are no longer needed. */
public final class Retention {
  /** A table keeps this many recent copies. Older ones are deleted in groups of at least this. */
  static final int RECENT = 10;

  private final StepContext context;
  private final Ledger ledger;
  private final String owner;

  public Retention(StepContext context) {
    this.context = context;
    ledger = context.target().ledger();
    owner = context.migration().qualifiedName();
  }

  /**
   * Deletes old copies. Call it before planning, since a later change of the ledger would make the
   * plan invalid.
   */
  public void prune() {
    String scheduledAt = context.migration().scheduledAt();
    if (scheduledAt == null || !ledger.exists()) {
      return;
    }
    String runId = context.migration().spec().runId();
    List<TableCopy> copies =
        ledger.copiesOf(owner).stream().filter(copy -> copy.runId().equals(runId)).toList();
    Optional<Instant> lastPublish =
        copies.stream()
            .filter(TableCopy::published)
            .flatMap(copy -> copy.scheduledAt().stream())
            .max(Comparator.naturalOrder());
    for (List<TableCopy> history :
        copies.stream().collect(Collectors.groupingBy(TableCopy::tableKey)).values()) {
      List<TableCopy> deletable = deletable(history, Instant.parse(scheduledAt));
      if (deletable.size() < RECENT) {
        continue;
      }
      for (TableCopy copy : deletable) {
        // Remove its work tables first: no clean-up could find them once the record is deleted.
        context.target().partitions(copy).discard();
      }
      List<String> scripts =
          deletable.stream()
              .map(TableCopy::scheduledAt)
              .filter(at -> !at.equals(lastPublish))
              .distinct()
              .map(at -> UserScripts.scope(owner, runId, at))
              .toList();
      ledger.forget(deletable, scripts);
    }
  }

  /** The copies that can be deleted, among one table's copies under one runId. */
  private static List<TableCopy> deletable(List<TableCopy> history, Instant now) {
    // Keep the first copy, which shows that the runId is used. Keep the last publish of each kind,
    // which shows whose rows the table has, and which foreign keys it was created with.
    Map<List<?>, TableCopy> lastOfKind = new HashMap<>();
    history.stream()
        .filter(TableCopy::published)
        .forEach(
            copy -> lastOfKind.put(List.of(copy.keepsRowsBy(), copy.plan().intoLiveTable()), copy));
    return history.stream()
        .limit(Math.max(0, history.size() - RECENT))
        .skip(1)
        .filter(copy -> !copy.unfinished() && copy.scheduledAt().filter(now::isAfter).isPresent())
        .filter(copy -> !lastOfKind.containsValue(copy) && !hasUnretriedRejects(copy))
        .limit(10L * RECENT)
        .toList();
  }

  /** Whether the copy rejected rows that no later copy has read again. */
  private static boolean hasUnretriedRejects(TableCopy copy) {
    VerificationResult proof = copy.proof();
    return copy.published()
        && proof != null
        && proof.losses().rejectedRows() > 0
        && (copy.keepsRowsBy().isPresent() || copy.plan().reading().increment() != null);
  }
}
