package io.tableferry.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.collect.Iterables;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReviewBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.tableferry.testkit.cluster.Command;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * One test's namespace, at the Pod Security level "restricted". After the test, it checks every
 * status that its migrations went through, what Argo CD would make of it, and that no Secret's
 * value shows anywhere.
 */
final class Namespace implements BeforeEachCallback, AfterEachCallback {
  static final String MIGRATION = "erp";
  private static final String OF_A_MIGRATION = "tableferry.io/migration-uid";
  private static final Duration TIMEOUT = Duration.ofMinutes(8);
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  final Sandbox sandbox;
  final KubernetesClient client;
  final String name = "test-" + NUMBERS.incrementAndGet();
  private final List<JsonNode> history = new CopyOnWriteArrayList<>();
  private final List<JsonNode> runtimeHistory = new CopyOnWriteArrayList<>();
  private final List<SharedIndexInformer<?>> watches = new ArrayList<>();

  Namespace() {
    this(SharedSandbox.get());
  }

  Namespace(Sandbox sandbox) {
    this.sandbox = sandbox;
    client = sandbox.cluster().client();
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    create();
  }

  void create() {
    sandbox.createNamespace(name);
    watches.add(record("TableMigration", history));
    watches.add(record("IntegrationRuntime", runtimeHistory));
  }

  /** An informer, since a change of the CRD ends a plain watch. */
  private SharedIndexInformer<?> record(String kind, List<JsonNode> versions) {
    return resources(kind)
        .inform(
            new ResourceEventHandler<>() {
              @Override
              public void onAdd(GenericKubernetesResource resource) {
                versions.add(json(resource));
              }

              @Override
              public void onUpdate(
                  GenericKubernetesResource before, GenericKubernetesResource resource) {
                versions.add(json(resource));
              }

              @Override
              public void onDelete(GenericKubernetesResource resource, boolean finalStateUnknown) {
                versions.add(json(resource));
              }
            });
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    checkAndStop();
  }

  void checkAndStop() throws IOException {
    watches.forEach(SharedIndexInformer::close);
    List<GenericKubernetesResource> migrations = resources("TableMigration").list().getItems();
    try {
      assertThat(history.size()).isGreaterThanOrEqualTo(migrations.size());
      history.forEach(StatusRules::check);
      history.forEach(ArgoHealth::checkMigration);
      runtimeHistory.forEach(ArgoHealth::checkRuntime);
      String visible =
          json(
                  List.of(
                      history,
                      runtimeHistory,
                      runs(),
                      client.resources(Job.class).inNamespace(name).list(),
                      client.pods().inNamespace(name).list(),
                      events(),
                      client.configMaps().inNamespace(name).list()))
              + sandbox.operator().log()
              + sandbox.kubelet().logs(name);
      for (Secret secret : client.secrets().inNamespace(name).list().getItems()) {
        secret
            .getData()
            .forEach(
                (key, value) -> {
                  if (!key.equals("username")) {
                    assertThat(visible)
                        .doesNotContain(new String(Base64.getDecoder().decode(value), UTF_8));
                  }
                });
      }
    } finally {
      migrations.stream()
          .filter(migration -> !startsNoMorePods(json(migration)))
          .forEach(migration -> resources("TableMigration").resource(migration).delete());
      resources("IntegrationRuntime").delete();
    }
  }

  /** Such a migration is left, since collecting its pods is a fifth of the API server's work. */
  private static boolean startsNoMorePods(JsonNode migration) {
    String phase = migration.at("/status/phase").asText();
    return phase.equals("Succeeded")
        || (!migration.path("spec").has("sync") && List.of("Stalled", "Tried").contains(phase));
  }

  void apply(String manifests) {
    client
        .resourceList(manifests)
        .inNamespace(name)
        .fieldManager("test")
        .forceConflicts()
        .serverSideApply();
  }

  /** Applies a migration from the connection source to the connection target. */
  void migrate(String furtherSpec) {
    migrate("{connection: target}", furtherSpec);
  }

  void migrate(String target, String furtherSpec) {
    apply(migrationManifest(target, furtherSpec));
  }

  static String migrationManifest(String target, String furtherSpec) {
    return """
        apiVersion: tableferry.io/v1alpha1
        kind: TableMigration
        metadata: {name: %s}
        spec: {source: {connection: source}, target: %s, %s}
        """
        .formatted(MIGRATION, target, furtherSpec);
  }

  void retry(String token) {
    resources("TableMigration")
        .withName(MIGRATION)
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            "{\"metadata\": {\"annotations\": {\"tableferry.io/retry\": \"" + token + "\"}}}");
  }

  Command kubectl(String input, String... arguments) {
    return sandbox
        .cluster()
        .kubectl(
            input,
            Stream.concat(Stream.of("-n", name), Stream.of(arguments)).toArray(String[]::new));
  }

  /** Whether the API server would let the user do this here. */
  boolean may(String user, String verb, String group, String resource) {
    return client
        .authorization()
        .v1()
        .subjectAccessReview()
        .create(
            new SubjectAccessReviewBuilder()
                .withNewSpec()
                .withUser(user)
                .withNewResourceAttributes()
                .withNamespace(name)
                .withVerb(verb)
                .withGroup(group)
                .withResource(resource)
                .endResourceAttributes()
                .endSpec()
                .build())
        .getStatus()
        .getAllowed();
  }

  /** The migration's line in {@code kubectl get}, with single spaces. */
  String row() {
    return tableRow("tablemigrations/" + MIGRATION);
  }

  /**
   * Asks the API server for the table that kubectl prints. Starting kubectl itself takes seconds
   * under emulation.
   */
  private String tableRow(String resource) {
    HttpClient http = client.getHttpClient();
    HttpRequest request =
        http.newHttpRequestBuilder()
            .uri(
                client.getMasterUrl()
                    + "apis/tableferry.io/v1alpha1/namespaces/"
                    + name
                    + "/"
                    + resource)
            .header("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
            .build();
    JsonNode table =
        client
            .getKubernetesSerialization()
            .unmarshal(http.sendAsync(request, String.class).join().body(), JsonNode.class);
    return IntStream.range(0, table.path("columnDefinitions").size())
        .filter(column -> table.at("/columnDefinitions/" + column + "/priority").asInt() == 0)
        .mapToObj(column -> table.at("/rows/0/cells/" + column).asText(""))
        .collect(joining(" "))
        .strip()
        .replaceAll(" +", " ");
  }

  JsonNode status() {
    return status(MIGRATION);
  }

  JsonNode status(String migrationName) {
    return json(resources("TableMigration").withName(migrationName).get()).path("status");
  }

  /** Waits until Ready has this reason for the current spec. A stall with another reason fails. */
  JsonNode awaitReason(String reason) {
    return awaitReason(MIGRATION, reason);
  }

  JsonNode awaitReason(String migrationName, String reason) {
    JsonNode migration =
        awaitMigration(
            migrationName,
            seen ->
                seen.at("/status/observedGeneration").asLong()
                        == seen.at("/metadata/generation").asLong()
                    && (seen.at("/status/conditions/0/reason").asText().equals(reason)
                        || seen.at("/status/phase").asText().equals("Stalled")));
    assertThat(migration.at("/status/conditions/0/reason").asText())
        .as("%s", migration.path("status"))
        .isEqualTo(reason);
    return migration.path("status");
  }

  /** Waits until the migration shows its run of this number. */
  void awaitAttempt(int attempt) {
    awaitStatus(status -> status.path("run").asText().startsWith(MIGRATION + "-" + attempt + "-"));
  }

  JsonNode awaitStatus(Predicate<JsonNode> done) {
    return awaitMigration(MIGRATION, seen -> done.test(seen.path("status"))).path("status");
  }

  /**
   * Makes one request, since the informer may not have seen the test's last edit yet. Later
   * versions come from the informer, because polling would slow an emulated API server.
   */
  private JsonNode awaitMigration(String migrationName, Predicate<JsonNode> done) {
    JsonNode current = json(resources("TableMigration").withName(migrationName).require());
    return poll(
        Duration.ofMillis(100),
        () ->
            Stream.concat(Stream.of(current), history.stream())
                .filter(seen -> seen.at("/metadata/name").asText().equals(migrationName))
                .max(Comparator.comparing(seen -> seen.at("/metadata/resourceVersion").asLong()))
                .orElseThrow(),
        done);
  }

  <T> T eventually(Callable<T> read, Predicate<? super T> done) {
    return poll(Duration.ofSeconds(1), read, done);
  }

  private static <T> T poll(Duration interval, Callable<T> read, Predicate<? super T> done) {
    return await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(interval)
        .atMost(TIMEOUT)
        .until(read, done);
  }

  /** Waits until the runtime's status passes this test. */
  void awaitRuntimeStatus(Predicate<JsonNode> done) {
    poll(
        Duration.ofMillis(100),
        () -> Iterables.getLast(runtimeHistory, MissingNode.getInstance()).path("status"),
        done);
  }

  /** The runtime's line in {@code kubectl get}, with single spaces. */
  String runtimeRow() {
    return tableRow("integrationruntimes/default");
  }

  /** Every reason that Ready has had, in order. */
  List<String> reasons() {
    return history.stream()
        .map(seen -> seen.at("/status/conditions/0/reason").asText())
        .filter(reason -> !reason.isEmpty())
        .distinct()
        .toList();
  }

  List<JsonNode> runs() {
    return resources("MigrationRun").list().getItems().stream().map(this::json).toList();
  }

  /** Those of migrations, and not the probes of runtimes. */
  List<Job> jobs() {
    return client
        .resources(Job.class)
        .inNamespace(name)
        .withLabel(OF_A_MIGRATION)
        .list()
        .getItems();
  }

  List<Pod> pods() {
    return client.pods().inNamespace(name).withLabel(OF_A_MIGRATION).list().getItems();
  }

  List<Pod> pods(String step) {
    return pods().stream().filter(pod -> isStep(pod, step)).toList();
  }

  /** Like {@link #pods()}, for polling. It may lag behind the API server. */
  List<Pod> cachedPods() {
    return sandbox.kubelet().pods(name).stream()
        .filter(pod -> pod.getMetadata().getLabels().containsKey(OF_A_MIGRATION))
        .toList();
  }

  List<Event> events() {
    return client.v1().events().inNamespace(name).list().getItems();
  }

  /** Keeps the pods of this step from starting until the result is run. */
  Runnable holdBack(String step) {
    return sandbox
        .kubelet()
        .holdBack(pod -> pod.getMetadata().getNamespace().equals(name) && isStep(pod, step));
  }

  /** Saves the CPU time of the connection probes, where other tests probe the same connections. */
  void runNoProbes() {
    holdBack("probe");
  }

  NonNamespaceOperation<
          GenericKubernetesResource,
          GenericKubernetesResourceList,
          Resource<GenericKubernetesResource>>
      resources(String kind) {
    return client
        .genericKubernetesResources(
            new ResourceDefinitionContext.Builder()
                .withGroup("tableferry.io")
                .withVersion("v1alpha1")
                .withKind(kind)
                .withPlural(kind.toLowerCase(Locale.ROOT) + "s")
                .withNamespaced(true)
                .build())
        .inNamespace(name);
  }

  static boolean isStep(Pod pod, String step) {
    return step.equals(pod.getMetadata().getLabels().get("tableferry.io/step"));
  }

  private JsonNode json(Object object) {
    return client.getKubernetesSerialization().convertValue(object, JsonNode.class);
  }
}
