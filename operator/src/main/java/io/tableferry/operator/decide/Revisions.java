package io.tableferry.operator.decide;

import com.google.common.collect.Lists;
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
 * What a migration's status remembers of its earlier specs, so that a revert to one copies over
 * nothing. Its runs would not do: they are pruned, and a suspended or blocked migration has none.
 *
 * @param runIds in the order in which they first came
 */
record Revisions(List<String> runIds, @Nullable LedgerInUse ledger) {
  /** Each plan step enters them in the ledger, which forgets none. */
  static final int RUN_IDS_KEPT = 100;

  static Revisions of(Observed seen) {
    TableMigrationStatus before = seen.migration().getStatus();
    List<MigrationRun> runs = seen.newestRunsFirst();
    // An earlier release kept no list.
    Stream<String> earlier =
        before.runIds().isEmpty()
            ? Lists.reverse(runs).stream().map(run -> run.getSpec().migration().spec().runId())
            : before.runIds().stream();
    List<String> all =
        Stream.concat(earlier, Stream.of(seen.migration().getSpec().runId()))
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

  /** One ledger knows nothing of another's publishes, and would let any runId copy over them. */
  Optional<PhaseAndReason> objection(TableMigrationSpec spec) {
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
   * Whether a runId has come and gone with no run to tell the ledger. A success from before it must
   * be planned again, or that runId would still count as new.
   */
  boolean hasNewsFor(List<MigrationRun> runs) {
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
