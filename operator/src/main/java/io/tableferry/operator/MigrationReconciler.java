package io.tableferry.operator;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.rate.RateLimited;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.retry.GradualRetry;
import io.tableferry.operator.children.Jobs;
import io.tableferry.operator.children.Pods;
import io.tableferry.operator.decide.Decision;
import io.tableferry.operator.decide.MigrationDecider;
import io.tableferry.operator.decide.Observed;
import io.tableferry.operator.decide.PhaseAndReason;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigration;
import io.tableferry.resource.TableMigrationStatus;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reconciles a TableMigration: observes, decides, applies, and writes the status once. It also
 * drives the migration's runs, so that stopping one run and starting the next cannot race.
 *
 * <p>It ignores generations, because a retry is requested by an annotation. It receives deletion
 * events too, because only some migrations have a finalizer.
 */
@ControllerConfiguration(
    name = "migrations",
    generationAwareEventProcessing = false,
    triggerReconcilerOnAllEvents = true)
@RateLimited(maxReconciliations = 2, within = 500, unit = TimeUnit.MILLISECONDS)
@GradualRetry(maxAttempts = -1, maxInterval = 60_000)
public final class MigrationReconciler implements Reconciler<TableMigration> {
  private static final Duration AFTER_REFUSAL = Duration.ofSeconds(30);

  /**
   * How often to poll while a Job is unfinished. An unfinished Job can block the deletion of its
   * namespace, and no watch tells us of that deletion.
   */
  private static final Duration WHILE_UNFINISHED = Duration.ofSeconds(30);

  private static final Duration UNTIL_CACHED = Duration.ofSeconds(1);

  private final Applier applier;
  private final PodAdmitter admitter;
  private final Overview overview;
  private final Jobs jobs;
  private final Clock clock;
  private @Nullable Observer observer;
  private @Nullable Recreations recreations;

  /** For each migration, the resource version that our last status write made out of date. */
  private final Map<ResourceID, String> replaced = new ConcurrentHashMap<>();

  MigrationReconciler(
      Applier applier, PodAdmitter admitter, Overview overview, Jobs jobs, Clock clock) {
    this.applier = applier;
    this.admitter = admitter;
    this.overview = overview;
    this.jobs = jobs;
    this.clock = clock;
  }

  @Override
  public List<EventSource<?, TableMigration>> prepareEventSources(
      EventSourceContext<TableMigration> context) {
    observer = new Observer(context, admitter);
    overview.showMigrations(context.getPrimaryCache(), observer.sources());
    recreations = new Recreations(context.getPrimaryCache());
    List<EventSource<?, TableMigration>> sources = new ArrayList<>(observer.sources());
    sources.add(recreations);
    return sources;
  }

  List<Event> warningsOf(HasMetadata child) {
    return requireNonNull(observer).warningsOf(child);
  }

  @Override
  public UpdateControl<TableMigration> reconcile(
      TableMigration migration, Context<TableMigration> context) {

    UpdateControl<TableMigration> next = UpdateControl.noUpdate();
    String outdated = replaced.remove(ResourceID.fromResource(migration));
    if (context.isPrimaryResourceDeleted()) {
      requireNonNull(observer).forget(migration);
      requireNonNull(recreations).lookForSuccessorOf(migration);
      return next;
    }
    if (!overview.complete()) {
      return next.rescheduleAfter(Overview.UNTIL_COMPLETE);
    }
    if (migration.getMetadata().getResourceVersion().equals(outdated)) {
      return next.rescheduleAfter(UNTIL_CACHED); // the cache lacks our last write
    }
    // Decide from the caches first. Most events change nothing, and then cost no request.
    Observed seen = requireNonNull(observer).observeCached(migration, clock.instant());
    Decision decision = MigrationDecider.decide(seen, jobs);
    Duration lookAgain = decision.lookAgain();
    if (!decision.actions().isEmpty()
        || !decision.status().equals(migration.getStatus())
        || admitter.refusalOf(seen.pods()).isPresent()) {
      seen = observer.observe(migration, clock.instant());
      lookAgain = act(seen);
    }
    if (seen.runtime() == null && !seen.pods().stream().allMatch(Pods::ended)) {
      // The runtime was deleted, so its reconciler no longer admits this run's pods.
      admitter.admit(migration.getMetadata().getNamespace(), migration.getSpec().runtime(), null);
      lookAgain = RuntimeReconciler.WHILE_GATED;
    }
    if (!seen.jobs().stream().allMatch(Jobs::ended)) {
      lookAgain =
          lookAgain == null ? WHILE_UNFINISHED : Comparators.min(lookAgain, WHILE_UNFINISHED);
    }
    return lookAgain == null ? next : next.rescheduleAfter(lookAgain);
  }

  /** Decides, applies and writes the status. Returns when to reconcile again, if ever. */
  private @Nullable Duration act(Observed seen) {
    TableMigration migration = seen.migration();
    Decision decision = MigrationDecider.decide(seen, jobs);
    requireNonNull(observer).expect(migration, decision.actions());
    Optional<String> refusal =
        applier
            .applyAll(decision.actions(), migration.isMarkedForDeletion())
            .or(
                () ->
                    admitter
                        .refusalOf(seen.pods())
                        .filter(
                            cause ->
                                decision.status().phase() != Phase.Stalled
                                    && decision.status().phase() != Phase.Succeeded));
    write(
        seen,
        refusal
            .map(cause -> MigrationDecider.refused(seen, decision.status(), cause))
            .orElse(decision.status()));
    return refusal.isPresent() ? AFTER_REFUSAL : decision.lookAgain();
  }

  private void write(Observed seen, TableMigrationStatus status) {
    TableMigration migration = seen.migration();
    TableMigrationStatus before = migration.getStatus();
    if (status.equals(before) || !applier.writeStatus(new TableMigration(), migration, status)) {
      return;
    }
    replaced.put(ResourceID.fromResource(migration), migration.getMetadata().getResourceVersion());
    Optional<PhaseAndReason> was = PhaseAndReason.recorded(before.phase(), before.conditions());
    PhaseAndReason is = PhaseAndReason.recorded(status.phase(), status.conditions()).orElseThrow();
    if (was.isEmpty()
        || was.get().phase() != is.phase()
        || !was.get().reason().equals(is.reason())) {
      applier.announce(migration, is);
    }
  }
}
