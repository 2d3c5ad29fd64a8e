package io.tableferry.operator.decide;

import io.tableferry.api.SyncSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import io.tableferry.resource.Phase;
import java.time.Instant;
import java.util.Collection;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Derives the phase, reason and message of a sync. It is Ready only after a recent report from the
 * current run.
 */
final class SyncPhase {
  private final SyncRounds rounds;
  private final SyncSpec spec;
  private final Instant now;

  SyncPhase(SyncRounds rounds, SyncSpec spec, Instant now) {
    this.rounds = rounds;
    this.spec = spec;
    this.now = now;
  }

  Optional<PhaseAndReason> stalled(Collection<Failure> failedLoads) {
    Optional<SyncReport> report = rounds.report().filter(said -> said.stalled() > 0);
    if (failedLoads.isEmpty() && report.isEmpty()) {
      return Optional.empty();
    }
    String what =
        failedLoads.isEmpty()
            ? RunDecider.count(report.orElseThrow().stalled(), "table") + " stalled"
            : "A table's load has stalled";
    String why =
        Stream.concat(
                failedLoads.stream(), report.stream().flatMap(said -> said.problems().stream()))
            .findFirst()
            .map(problem -> " " + problem.reason() + ": " + problem.message())
            .orElse("");
    return Optional.of(
        new PhaseAndReason(
            Phase.Syncing,
            PhaseAndReason.TABLE_STALLED,
            "%s, with %d flowing.%s"
                .formatted(what, rounds.report().map(SyncReport::flowing).orElse(0), why)));
  }

  /**
   * The Ready state, if the sync has reached it. Under sync.finish only the cut-over makes it
   * Ready, because people switch databases on that signal.
   */
  Optional<PhaseAndReason> ready() {
    return rounds
        .report()
        .filter(
            report ->
                !spec.finish()
                    && !rounds.needsPlan()
                    && report.loading() == 0
                    && report.flowing() > 0)
        .filter(
            report ->
                Lag.of(rounds, now).filter(lag -> lag.compareTo(spec.allowedLag()) < 0).isPresent())
        .map(
            report ->
                PhaseAndReason.of(
                    Phase.Syncing, RunDecider.count(report.flowing(), "table") + " in sync"));
  }

  PhaseAndReason notReady() {
    if (rounds.needsPlan()) {
      return PhaseAndReason.of(
          Phase.Planning, "The source's tables have changed, so a new run follows");
    }
    Optional<Failure> failure = rounds.transientFailure();
    if (failure.isPresent()) {
      return new PhaseAndReason(
          Phase.Syncing, failure.get().reason().name(), "Retrying: " + failure.get().message());
    }
    SyncReport report = rounds.report().orElse(null);
    // A worker that is comparing tables sends no report until it has finished.
    if (report != null
        && report.state() != SyncReport.State.Comparing
        && rounds.reporterRuns()
        && !Lag.workerReports(rounds, now)) {
      return new PhaseAndReason(
          Phase.Syncing,
          "WorkerSilent",
          "The sync's worker has not reported since %s. Read its log; deleting its pod is safe."
              .formatted(report.reportedAt()));
    }
    if (spec.finish()) {
      return report == null
          ? cuttingOver(SyncReport.State.Following, null)
          : cuttingOver(report.state(), report.waitingFor());
    }
    if (report == null || report.loading() > 0 || report.currentAsOf() == null) {
      return new PhaseAndReason(
          Phase.Syncing,
          "CatchingUp",
          report == null || report.waitingFor() == null
              ? "Applying the changes since the load"
              : "Waiting for " + report.waitingFor());
    }
    return new PhaseAndReason(
        Phase.Syncing,
        "Lagging",
        "The target is more than %s behind the source, which is sync.maxLag"
            .formatted(Throughput.brief(spec.allowedLag().toSeconds())));
  }

  private static PhaseAndReason cuttingOver(SyncReport.State state, @Nullable String waitingFor) {
    return state == SyncReport.State.AwaitingQuiet
        ? new PhaseAndReason(
            Phase.Syncing,
            state.name(),
            waitingFor == null
                ? "The cut-over waits, since the source is still being written. Stop its writers"
                : "The cut-over waits for " + waitingFor)
        : new PhaseAndReason(
            Phase.Syncing,
            "CuttingOver",
            state == SyncReport.State.Following
                ? "Applying the last changes"
                : "Comparing source and target");
  }

  static PhaseAndReason cutOver(Tally compared) {
    return PhaseAndReason.of(
        Phase.Succeeded,
        "Cut over %s, %s, verified by %s%s"
            .formatted(
                RunDecider.count(compared.tables(), "table"),
                RunDecider.count(compared.rows(), "row"),
                compared.provedBy(),
                compared.describeLosses()));
  }
}
