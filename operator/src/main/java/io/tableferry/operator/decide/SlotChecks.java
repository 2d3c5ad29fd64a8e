package io.tableferry.operator.decide;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.tableferry.api.SyncSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.SlotReport;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Pods;
import io.tableferry.operator.children.SlotCheck;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunSpec;
import io.tableferry.resource.Phase;
import io.tableferry.resource.SlotStatus;
import io.tableferry.resource.SyncStatus;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a sync's replication slot within sync.maxRetainedLog. A small Job measures the slot every
 * minute, and drops it if it is over the limit. These Jobs belong to the migration and not to a
 * run, so they go on while it is suspended, stalled or invalid. Only the latest Job is kept.
 */
final class SlotChecks {
  static final Duration INTERVAL = Duration.ofMinutes(1);

  /** The longer wait after a refused login, so that a wrong password does not lock the account. */
  private static final Duration AFTER_REFUSED_LOGIN = Duration.ofMinutes(5);

  /** One WAL segment, in bytes. A smaller change of the slot's size is rarely worth a write. */
  private static final long SMALL_CHANGE = 16 << 20;

  private final Observed seen;
  private final List<MigrationRunSpec> sources;
  private final List<Job> jobs;
  private final Optional<Job> lastEnded;
  private final @Nullable SlotStatus before;
  private final long limit;

  SlotChecks(Observed seen) {
    this.seen = seen;
    sources = Routes.connectionsToSlot(seen);
    jobs =
        seen.jobs().stream()
            .filter(SlotCheck::marks)
            .sorted(Comparator.comparingLong(job -> SlotCheck.of(job).number()))
            .toList();
    lastEnded = jobs.stream().filter(SlotChecks::ended).reduce((older, newer) -> newer);
    before = recorded(seen).orElse(null);
    SyncSpec sync = seen.migration().getSpec().sync();
    limit =
        sync != null
            ? sync.maxRetainedBytes()
            : before != null ? before.maxRetainedBytes() : SyncSpec.DEFAULT_MAX_RETAINED_BYTES;
  }

  static Optional<SlotStatus> recorded(Observed seen) {
    return Optional.ofNullable(seen.migration().getStatus().sync()).map(SyncStatus::slot);
  }

  static @Nullable String knownName(Observed seen) {
    return Routes.lastPlanned(seen)
        .map(run -> run.getStatus().plan())
        .map(RunPlan::slot)
        .or(() -> recorded(seen).map(SlotStatus::name))
        .orElse(null);
  }

  /** Why the slot was dropped. Empty once a new slot exists. */
  Optional<String> dropped() {
    return slot().map(SlotStatus::droppedBecause);
  }

  /**
   * The failure of a run during which the slot was dropped. A later run finds the missing changes
   * by itself.
   */
  Optional<Failure> failureOf(MigrationRun run) {

    return slot()
        .map(SlotStatus::droppedAt)
        .filter(time -> run.getSpec().migration().spec().sync() != null)
        .filter(time -> !Instant.parse(time).isBefore(created(run)))
        .flatMap(time -> dropped())
        .map(why -> new Failure(Reason.ChangesLost, why));
  }

  TableMigrationStatus noteIn(TableMigrationStatus status) {
    SyncStatus sync = status.sync();
    return sync == null
        ? status
        : status.withSync(sync.withSlot(mayHaveSlot(status) ? slot().orElse(null) : null));
  }

  /** Starts a check if one is due, and deletes the Jobs of older checks. */
  List<Action> advance(TableMigrationStatus status, Jobs builder) {
    List<Action> actions = new ArrayList<>();
    jobs.stream()
        .filter(job -> !job.isMarkedForDeletion())
        .filter(job -> !mayHaveSlot(status) || (ended(job) && !lastEnded.equals(Optional.of(job))))
        .forEach(job -> actions.add(new Action.Delete(job)));
    if (nextDue(status).filter(due -> !due.isAfter(seen.now())).isPresent()) {
      Optional<SlotCheck> last = lastEnded.map(SlotCheck::of);
      // After an edit of a connection, the slot may be at the old one or the new one, so try each
      // in turn.
      int source =
          last.filter(check -> check.circumstances().equals(circumstances()))
              .map(check -> check.source() + (found().isPresent() ? 0 : 1))
              .orElse(0);
      SlotCheck next =
          new SlotCheck(
              last.map(check -> check.number() + 1).orElse(0L),
              circumstances(),
              source % sources.size());
      actions.add(
          new Action.Create(
              builder.checkSlot(
                  seen.migration(), next, sources.get(next.source()), knownName(seen), limit)));
    }
    return actions;
  }

  @Nullable Duration lookAgain(TableMigrationStatus status, @Nullable Duration otherwise) {
    return nextDue(status)
        .filter(seen.now()::isBefore)
        .map(due -> Duration.between(seen.now(), due))
        .filter(wait -> otherwise == null || wait.compareTo(otherwise) < 0)
        .orElse(otherwise);
  }

  /** A migration that has succeeded has no slot: a cut-over or a run without sync drops it. */
  private static boolean mayHaveSlot(TableMigrationStatus status) {
    return status.sync() != null && status.phase() != Phase.Succeeded;
  }

  private Optional<Instant> nextDue(TableMigrationStatus status) {
    if (!mayHaveSlot(status) || sources.isEmpty() || !jobs.stream().allMatch(SlotChecks::ended)) {
      return Optional.empty();
    }
    if (lastEnded.isEmpty()) {
      // Give the first plan time to create the slot.
      return Optional.of(
          newestRun()
              .filter(run -> before == null && Routes.lastPlanned(seen).isEmpty())
              .map(run -> created(run).plus(INTERVAL))
              .orElse(seen.now()));
    }
    Job last = lastEnded.get();
    if (!SlotCheck.of(last).circumstances().equals(circumstances())) {
      return Optional.of(seen.now());
    }
    boolean gone =
        report().filter(report -> report.failure() == null).isPresent() && found().isEmpty();
    if (gone && sources.size() == 1 && newestRunEnded()) {
      return Optional.empty(); // only a new run can create another slot
    }
    boolean refused =
        report().map(Report::failure).map(Failure::reason).orElse(null)
                == Reason.AuthenticationFailed
            && sources.size() == 1;
    return Optional.of(created(last).plus(refused ? AFTER_REFUSED_LOGIN : INTERVAL));
  }

  private static Instant created(HasMetadata child) {
    return Instant.parse(child.getMetadata().getCreationTimestamp());
  }

  /** A hash of the migration's state. When it changes, the slot is checked at once. */
  private String circumstances() {
    return SlotCheck.digest(
        List.of(
            limit,
            sources,
            seen.migration().getSpec().suspended(),
            newestRun().map(run -> run.getMetadata().getName()).orElse(""),
            newestRun().map(run -> run.getStatus().plan()).isPresent(),
            newestRunEnded()));
  }

  private Optional<MigrationRun> newestRun() {
    return seen.newestRunsFirst().stream().findFirst();
  }

  private boolean newestRunEnded() {
    return newestRun().map(run -> run.getStatus().phase()).filter(Phase::ended).isPresent();
  }

  /** The slot's status, updated with the result of the latest check. */
  private Optional<SlotStatus> slot() {
    String failure = checkFailure().orElse(null);
    Optional<Report> report = report().filter(said -> said.failure() == null);
    if (before == null && failure == null && report.isEmpty()) {
      return Optional.empty();
    }
    SlotStatus old = requireNonNullElse(before, new SlotStatus(null, 0, limit, null, null, null));
    SlotReport slot = report.map(Report::slot).orElse(null);
    if (slot == null) {
      boolean gone = report.isPresent();
      return Optional.of(
          new SlotStatus(
              gone ? null : old.name(),
              gone ? 0 : old.retainedBytes(),
              limit,
              old.droppedAt(),
              old.droppedBecause(),
              failure));
    }
    if (slot.dropped()) {
      String time = Pruning.endOf(lastEnded.orElseThrow()).orElseThrow().toString();
      // Keep the first message, because the limit may have been raised since.
      String why =
          time.equals(old.droppedAt()) ? old.droppedBecause() : slot.overLimit(limit).message();
      return Optional.of(new SlotStatus(null, 0, limit, time, why, failure));
    }
    boolean small =
        old.name() != null
            && Math.abs(slot.retainedBytes() - old.retainedBytes())
                < Math.min(limit / 100, Math.max(SMALL_CHANGE, old.retainedBytes() / 10));
    return Optional.of(
        new SlotStatus(
            slot.name(),
            small ? old.retainedBytes() : slot.retainedBytes(),
            limit,
            null,
            null,
            failure));
  }

  private Optional<String> checkFailure() {
    if (sources.isEmpty() && before != null && Routes.inUse(seen) != null) {
      return Optional.of(
          "The migration's runs are gone, and its spec cannot be run. Fix the spec.");
    }
    PodDiagnosis diagnosis = seen.diagnosis();
    Optional<String> earlier = Optional.ofNullable(before).map(SlotStatus::checkFailure);
    return jobs.stream()
        .filter(job -> !ended(job))
        .flatMap(job -> diagnosis.waiting(job).stream())
        .map(PhaseAndReason::message)
        .findFirst()
        .or(
            () ->
                lastEnded.flatMap(
                    job ->
                        Jobs.failure(job)
                            .map(JobCondition::getReason)
                            .map(
                                reason ->
                                    diagnosis
                                        .lastFailure(job)
                                        .map(Failure::message)
                                        .or(() -> earlier)
                                        .orElse("Its Job failed: " + reason + "."))));
  }

  private Optional<Report> report() {
    return lastEnded.stream()
        .flatMap(job -> seen.podsOf(job).stream())
        .filter(pod -> Pods.inPhase(pod, "Succeeded") == Jobs.succeeded(lastEnded.orElseThrow()))
        .flatMap(pod -> Pods.report(pod).stream())
        .findFirst();
  }

  /** The slot, if the latest check found one and did not drop it. */
  private Optional<SlotReport> found() {
    return report().map(Report::slot).filter(slot -> !slot.dropped());
  }

  /** Counts a failing Job as ended, because its pod may never end if the node is lost. */
  private static boolean ended(Job job) {
    return Jobs.ended(job) || Jobs.failure(job).isPresent();
  }
}
