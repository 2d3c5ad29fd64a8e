package io.tableferry.operator.decide;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.resource.LedgerInUse;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigrationStatus;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a migration's status remembers of earlier specs, so that reverting to one does not copy over
 * published tables. The runs cannot tell this: old ones are deleted, and some specs get none.
 *
 * @param runIds the values of spec.runId, oldest first
 */
record Revisions(List<String> runIds, @Nullable LedgerInUse ledger) {
  /**
   * The status keeps only the latest runIds. Each plan step also records them in the ledger, which
   * keeps all.
   */
  static final int RUN_IDS_KEPT = 100;

  static Revisions of(Observed seen) {
    TableMigrationStatus before = seen.migration().getStatus();
    List<MigrationRun> runs = seen.newestRunsFirst();

    List<String> all =
        Stream.concat(before.runIds().stream(), Stream.of(seen.migration().getSpec().runId()))
            .filter(runId -> !runId.isEmpty())
            .distinct()
            .toList();
    return new Revisions(
        all.stream().skip(Math.max(0, all.size() - RUN_IDS_KEPT)).toList(),
        runs.stream()
            .filter(run -> run.getStatus().plan() != null)
            .map(run -> run.getSpec().migration())
            .filter(planned -> !planned.spec().onlyTries())
            .findFirst()
            .map(Revisions::ledgerOf)
            .orElse(before.ledger()));
  }

  private static LedgerInUse ledgerOf(Migration planned) {
    List<String> known = planned.runIds();
    return new LedgerInUse(
        planned.spec().target().ledgerSchema(),
        known.isEmpty() ? planned.spec().runId() : known.get(known.size() - 1));
  }

  /**
   * Blocks a change of ledgerSchema without a new runId. The new ledger would not know what is
   * published, and would allow a copy over it.
   */
  Optional<PhaseAndReason> blockedBy(TableMigrationSpec spec) {
    if (ledger == null
        || spec.onlyTries()
        || ledger.schema().equals(spec.target().ledgerSchema())
        || runIds.indexOf(spec.runId()) > runIds.indexOf(ledger.newestRunId())) {
      return Optional.empty();
    }
    return Optional.of(
        new PhaseAndReason(
            Phase.Stalled,
            Reason.NewRunIdNeeded.name(),
            "What this migration has published is recorded in schema %s, and target.ledgerSchema now names another. Put it back, or, to copy all tables again, set spec.runId to a value never used before."
                .formatted(ledger.schema())));
  }

  /**
   * Whether the newest runId never had a run, so that the ledger has not recorded it. The migration
   * must then be planned again even after a success. Otherwise that runId would still count as
   * unused.
   */
  boolean hasUnrecordedRunId(List<MigrationRun> runs) {
    return !runIds.isEmpty()
        && runs.stream()
            .map(run -> run.getSpec().migration())
            .flatMap(told -> Stream.concat(told.runIds().stream(), Stream.of(told.spec().runId())))
            .noneMatch(runIds.get(runIds.size() - 1)::equals);
  }

  TableMigrationStatus noteIn(TableMigrationStatus status) {
    return status.withRevisions(runIds, ledger);
  }
}
