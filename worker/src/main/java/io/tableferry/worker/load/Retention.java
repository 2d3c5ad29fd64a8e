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

/** Keeps a schedule's ledger small, by forgetting old copies that nothing asks about any more. */
public final class Retention {
  /** So many of a table's last copies always stay, and as many must be spare before any go. */
  static final int RECENT = 10;

  private final StepContext context;
  private final Ledger ledger;
  private final String owner;

  public Retention(StepContext context) {
    this.context = context;
    ledger = context.target().ledger();
    owner = context.migration().qualifiedName();
  }

  /** Before the survey, whose decisions hold only while the history stays as it is. */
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
      List<TableCopy> spare = spare(history, Instant.parse(scheduledAt));
      if (spare.size() < RECENT) {
        continue;
      }
      for (TableCopy copy : spare) {
        // After this, no clean-up could find what it has left.
        context.target().partitions(copy).discard();
      }
      List<String> scripts =
          spare.stream()
              .map(TableCopy::scheduledAt)
              .filter(at -> !at.equals(lastPublish))
              .distinct()
              .map(at -> UserScripts.scope(owner, runId, at))
              .toList();
      ledger.forget(spare, scripts);
    }
  }

  /** Of one table's copies under one runId. */
  private static List<TableCopy> spare(List<TableCopy> history, Instant now) {
    // The first shows since when the runId is spent. The last publish of each kind shows whose rows
    // the table has, and which foreign keys it was created with.
    Map<List<?>, TableCopy> lastOfKind = new HashMap<>();
    history.stream()
        .filter(TableCopy::published)
        .forEach(
            copy -> lastOfKind.put(List.of(copy.keepsRowsBy(), copy.plan().intoLiveTable()), copy));
    return history.stream()
        .limit(Math.max(0, history.size() - RECENT))
        .skip(1)
        .filter(copy -> !copy.unfinished() && copy.scheduledAt().filter(now::isAfter).isPresent())
        .filter(copy -> !lastOfKind.containsValue(copy) && !lastingRejects(copy))
        .limit(10L * RECENT)
        .toList();
  }

  /** Rows that it rejected, and that no later copy has tried again. */
  private static boolean lastingRejects(TableCopy copy) {
    VerificationResult proof = copy.proof();
    return copy.published()
        && proof != null
        && proof.losses().rejectedRows() > 0
        && (copy.keepsRowsBy().isPresent() || copy.plan().reading().increment() != null);
  }
}
