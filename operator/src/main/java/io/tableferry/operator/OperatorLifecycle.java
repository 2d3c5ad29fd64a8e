package io.tableferry.operator;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Constants;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.tableferry.operator.children.Jobs;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.Set;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts the operator's work once this pod is elected leader. The other operator pods watch
 * nothing, so a new leader starts with fresh caches, as after a restart.
 */
@Singleton
@Readiness
final class OperatorLifecycle implements HealthCheck {
  private static final Logger LOG = LoggerFactory.getLogger(OperatorLifecycle.class);

  /**
   * The API server's own limit. Giving up sooner and asking again would only add load to a busy
   * server.
   */
  private static final int REQUEST_TIMEOUT_MILLIS = 60_000;

  private final Settings settings;
  private final OperatorMetrics metrics = new OperatorMetrics();
  private final @Nullable Leadership leadership;
  private volatile @Nullable Operator operator;
  private boolean stopped;

  OperatorLifecycle(Settings settings) {
    this.settings = settings;
    leadership = settings.lease().map(Leadership::new).orElse(null);
  }

  void serveMetrics(@Observes Router router) {
    router
        .get("/metrics")
        .blockingHandler(
            request ->
                request
                    .response()
                    .putHeader("Content-Type", OperatorMetrics.CONTENT_TYPE)
                    .end(metrics.scrape()));
  }

  void start(@Observes StartupEvent event) {
    if (leadership == null) {
      lead();
    } else {
      leadership.seek(this::lead);
    }
  }

  private synchronized void lead() {
    if (stopped) {
      return;
    }
    try {
      Config config = Config.autoConfigure(null);
      config.setRequestTimeout(REQUEST_TIMEOUT_MILLIS);
      KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
      Reconcilers reconcilers =
          new Reconcilers(
              client,
              new Jobs(settings.workerImage(), settings.logFormat() == Settings.LogFormat.JSON),
              Clock.systemUTC());
      Operator leading =
          new Operator(
              sdk ->
                  sdk.withKubernetesClient(client)
                      .withConcurrentReconciliationThreads(8)
                      .withMetrics(metrics));
      Set<String> namespaces = settings.namespaces().orElse(Constants.DEFAULT_NAMESPACES_SET);
      leading.register(
          reconcilers.migrations(), controller -> controller.settingNamespaces(namespaces));
      leading.register(
          reconcilers.runtimes(), controller -> controller.settingNamespaces(namespaces));
      leading.start();
      operator = leading;
      metrics.lead(reconcilers.overview());
      LOG.info(
          "Watching {}",
          settings.namespaces().map(names -> String.join(", ", names)).orElse("all namespaces"));
    } catch (RuntimeException e) {
      LOG.error(
          "Could not start watching. Check that the CRDs are installed, and the operator's role in each namespace.",
          e);
      Quarkus.asyncExit(1);
    }
  }

  /** The lease is released last, so that two leaders never work at once. */
  synchronized void stop(@Observes ShutdownEvent event) {
    stopped = true;
    if (operator != null) {
      operator.stop();
    }
    if (leadership != null) {
      leadership.resign();
    }
  }

  /** A standby replica reports ready. Otherwise a rolling update would wait for it for ever. */
  @Override
  public HealthCheckResponse call() {
    Operator leading = operator;
    boolean ready =
        leading == null
            ? leadership != null && leadership.standsBy()
            : leading.getRuntimeInfo().allEventSourcesAreHealthy();
    return HealthCheckResponse.named(leading == null ? "standby" : "watches").status(ready).build();
  }
}
