package io.tableferry.operator;

import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.config.informer.FieldSelectorBuilder;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.operator.admit.Verdict;
import io.tableferry.operator.children.Names;
import io.tableferry.operator.children.Pods;
import io.tableferry.operator.decide.Action;
import io.tableferry.operator.decide.Observed;
import io.tableferry.resource.IntegrationRuntime;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.Phase;
import io.tableferry.resource.TableMigration;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Watches the resources that affect migrations, and collects those of one migration. */
final class Observer {
  static final long PAGE = 500;

  /** How long the answer to "is this namespace being deleted?" is cached. */
  private static final Duration NAMESPACE_MEMORY = Duration.ofSeconds(5);

  private static final String BY_UID = "uid";

  private final KubernetesClient client;
  private final PodAdmitter admitter;
  private final InformerEventSource<IntegrationRuntime, TableMigration> runtimes;
  private final InformerEventSource<MigrationRun, TableMigration> runs;
  private final InformerEventSource<Job, TableMigration> jobs;
  private final InformerEventSource<Pod, TableMigration> pods;
  private final InformerEventSource<Event, TableMigration> warnings;
  private final Children<MigrationRun> ownRuns;
  private final Children<Job> ownJobs;
  private final LoadingCache<String, Boolean> namespacesEnding =
      CacheBuilder.newBuilder()
          .expireAfterWrite(NAMESPACE_MEMORY)
          .build(CacheLoader.from(this::ending));

  Observer(EventSourceContext<TableMigration> context, PodAdmitter admitter) {
    this.admitter = admitter;
    client = context.getClient();
    runtimes =
        new InformerEventSource<>(
            InformerEventSourceConfiguration.from(IntegrationRuntime.class, TableMigration.class)
                .withSecondaryToPrimaryMapper(
                    runtime ->
                        context
                            .getPrimaryCache()
                            .list(
                                runtime.getMetadata().getNamespace(),
                                migration ->
                                    migration
                                        .getSpec()
                                        .runtime()
                                        .equals(runtime.getMetadata().getName()))
                            .map(ResourceID::fromResource)
                            .collect(Collectors.toSet()))
                // Without this mapper the SDK keeps an index, which misses migrations created after
                // their runtime.
                .withPrimaryToSecondaryMapper(
                    (TableMigration migration) -> Set.of(runtimeOf(migration)))
                // A runtime's status changes with every pod, and does not affect migrations.
                .withOnUpdateFilter((now, before) -> !now.getSpec().equals(before.getSpec()))
                .build(),
            context);
    runs = children(MigrationRun.class, context);
    jobs = children(Job.class, context);
    ownRuns = new Children<>(runs::list, id -> fetch(MigrationRun.class, id));
    ownJobs = new Children<>(jobs::list, id -> fetch(Job.class, id));
    pods = children(Pod.class, context);
    pods.setGenericFilter(Observer::slim);
    pods.addIndexers(
        Map.of(BY_UID, pod -> List.of(pod.getMetadata().getLabels().get(Names.MIGRATION_UID))));
    warnings =
        new InformerEventSource<>(
            InformerEventSourceConfiguration.from(Event.class, TableMigration.class)
                .withFieldSelector(new FieldSelectorBuilder().withField("type", "Warning").build())
                .withSecondaryToPrimaryMapper(this::migrationWarnedBy)
                .build(),
            context);
    warnings.addIndexers(
        Map.of(
            BY_UID, event -> List.of(requireNonNullElse(event.getInvolvedObject().getUid(), ""))));
  }

  List<EventSource<?, TableMigration>> sources() {
    return List.of(runtimes, runs, jobs, pods, warnings);
  }

  /**
   * Observes from the caches, which may be out of date. Use it only to find that there is nothing
   * to do.
   */
  Observed observeCached(TableMigration migration, Instant now) {
    return gather(migration, ownJobs.cached(migration), ownRuns.cached(migration), now);
  }

  /**
   * Observes accurately enough to act on. A view without our own recent writes would start a step
   * twice, miss a Job that must stop, or undo a stall.
   *
   * <p>Jobs are read before runs. A worker reports to its run before it exits, so the run then has
   * the report of every Job that was seen complete.
   */
  Observed observe(TableMigration migration, Instant now) {
    List<Job> itsJobs = ownJobs.withOwnWrites(migration);
    List<MigrationRun> itsRuns = ownRuns.current(migration);
    namespacesEnding.invalidate(migration.getMetadata().getNamespace());
    return gather(migration, itsJobs, itsRuns, now);
  }

  /** Notes the children that these actions will write. Call it before applying them. */
  void expect(TableMigration migration, List<Action> actions) {
    for (HasMetadata child : actions.stream().flatMap(Observer::childOf).toList()) {
      if (child instanceof Job) {
        ownJobs.noteWrite(migration, child);
      } else if (child instanceof MigrationRun) {
        ownRuns.noteWrite(migration, child);
      }
    }
  }

  void forget(TableMigration migration) {
    ownJobs.forget(migration);
    ownRuns.forget(migration);
  }

  private static Stream<HasMetadata> childOf(Action action) {
    if (action instanceof Action.Create create) {
      return Stream.of(create.child());
    }
    if (action instanceof Action.Resize resize) {
      return Stream.of(resize.job());
    }
    return action instanceof Action.Delete delete ? Stream.of(delete.child()) : Stream.empty();
  }

  private <R extends HasMetadata> Optional<R> fetch(Class<R> kind, ResourceID id) {
    return Optional.ofNullable(
        client
            .resources(kind)
            .inNamespace(id.getNamespace().orElseThrow())
            .withName(id.getName())
            .get());
  }

  private Observed gather(
      TableMigration migration, List<Job> itsJobs, List<MigrationRun> itsRuns, Instant now) {
    String namespace = migration.getMetadata().getNamespace();
    List<Pod> itsPods = pods.byIndex(BY_UID, migration.getMetadata().getUid());
    List<Event> itsWarnings =
        Stream.<HasMetadata>concat(itsJobs.stream(), itsPods.stream())
            .flatMap(child -> warningsOf(child).stream())
            .toList();
    IntegrationRuntimeSpec runtime =
        runtimes.get(runtimeOf(migration)).map(IntegrationRuntime::getSpec).orElse(null);
    Verdict admission =
        itsPods.stream().anyMatch(pod -> Pods.inPhase(pod, "Pending"))
            ? admitter.look(namespace, migration.getSpec().runtime(), runtime)
            : Verdict.NONE;
    boolean atRest =
        migration.getStatus().phase() == Phase.Succeeded
            && migration.getStatus().observedGeneration()
                == migration.getMetadata().getGeneration();
    return new Observed(
        migration,
        runtime,
        itsRuns,
        itsJobs,
        itsPods,
        itsWarnings,
        admission,
        !atRest && namespacesEnding.getUnchecked(namespace),
        now);
  }

  List<Event> warningsOf(HasMetadata child) {
    return warnings.byIndex(BY_UID, child.getMetadata().getUid());
  }

  /**
   * Whether the namespace is being deleted. Kubernetes deletes a namespace's pods first, so the
   * migration itself does not show that yet.
   */
  private boolean ending(String namespace) {
    try {
      Namespace found = client.namespaces().withName(namespace).get();
      return found == null || found.isMarkedForDeletion();
    } catch (KubernetesClientException e) {
      if (e.getCode() == HTTP_FORBIDDEN) {
        return false;
      }
      throw e;
    }
  }

  /**
   * Drops the spec of an ended pod to save memory. A large copy leaves thousands of ended pods in
   * the cache, and only their status is read.
   */
  private static boolean slim(Pod pod) {
    if (Pods.ended(pod)) {
      pod.setSpec(new PodSpec());
      pod.getMetadata().setManagedFields(List.of());
    }
    return true;
  }

  private static ResourceID runtimeOf(TableMigration migration) {
    return new ResourceID(migration.getSpec().runtime(), migration.getMetadata().getNamespace());
  }

  private static <R extends HasMetadata> InformerEventSource<R, TableMigration> children(
      Class<R> kind, EventSourceContext<TableMigration> context) {
    return new InformerEventSource<>(
        InformerEventSourceConfiguration.from(kind, TableMigration.class)
            .withLabelSelector(Names.MIGRATION_UID)
            .withInformerListLimit(PAGE)
            .withSecondaryToPrimaryMapper(Observer::migrationOf)
            .build(),
        context);
  }

  private static Set<ResourceID> migrationOf(HasMetadata child) {
    String name = child.getMetadata().getAnnotations().get(Names.MIGRATION);
    return name == null
        ? Set.of()
        : Set.of(new ResourceID(name, child.getMetadata().getNamespace()));
  }

  /**
   * The migration that a Warning event is about. If the pod or Job is not cached yet, its arrival
   * starts the reconcile instead.
   */
  private Set<ResourceID> migrationWarnedBy(Event event) {
    InformerEventSource<? extends HasMetadata, TableMigration> cache =
        "Job".equals(event.getInvolvedObject().getKind()) ? jobs : pods;
    if (!cache.isRunning() || event.getInvolvedObject().getName() == null) {
      return Set.of();
    }
    return cache
        .get(
            new ResourceID(event.getInvolvedObject().getName(), event.getMetadata().getNamespace()))
        .map(Observer::migrationOf)
        .orElse(Set.of());
  }
}
