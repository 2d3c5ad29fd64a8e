package io.tableferry.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.api.reconciler.RetryInfo;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.tableferry.operator.decide.PhaseAndReason;
import io.tableferry.resource.Condition;
import io.tableferry.resource.IntegrationRuntime;
import io.tableferry.resource.Progress;
import io.tableferry.resource.SlotStatus;
import io.tableferry.resource.SyncStatus;
import io.tableferry.resource.TableMigration;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Exports the resources' status as Prometheus metrics. Gauges are read from the caches at each
 * scrape, so a deleted resource's series disappear. No label holds a table, a run or a message.
 */
final class OperatorMetrics implements Metrics {
  static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

  private final PrometheusRegistry registry = new PrometheusRegistry();
  private final Counter reconciles =
      Counter.builder()
          .name("tableferry_reconciles_total")
          .help("Reconciles, by kind of resource and result.")
          .labelNames("controller", "result")
          .withoutExemplars()
          .register(registry);
  private volatile @Nullable Overview overview;

  OperatorMetrics() {
    JvmMetrics.builder().register(registry);
    gauge("leader", "1 on the replica that leads.")
        .callback(series -> series.call(overview == null ? 0 : 1))
        .register(registry);
    gauge("migration_status", "Always 1; the labels are the migration's phase and reason.")
        .labelNames("namespace", "migration", "phase", "reason")
        .callback(
            series ->
                migrations()
                    .forEach(
                        migration ->
                            PhaseAndReason.recorded(
                                    migration.getStatus().phase(),
                                    migration.getStatus().conditions())
                                .ifPresent(
                                    is ->
                                        series.call(
                                            1,
                                            migration.getMetadata().getNamespace(),
                                            migration.getMetadata().getName(),
                                            is.phase().name(),
                                            is.reason()))))
        .register(registry);
    ofProgress("rows", "Rows copied. It falls back when a worker dies.", Progress::rows);
    ofProgress(
        "rows_per_second",
        "The recent rate of copying.",
        progress -> requireNonNullElse(progress.rowsPerSecond(), 0L));
    ofProgress("tables", "Tables in the plan.", progress -> all(progress.tables()));
    ofProgress("tables_published", "Tables published.", progress -> done(progress.tables()));
    ofProgress("partitions", "Partitions in the plan.", progress -> all(progress.partitions()));
    ofProgress("partitions_copied", "Partitions copied.", progress -> done(progress.partitions()));
    ofSync(
        "lag_seconds",
        "How far a sync's tables are behind the source.",
        sync -> Optional.ofNullable(sync.lagSeconds()));
    ofSync(
        "last_applied_timestamp_seconds",
        "When a sync last applied a change.",
        sync ->
            Optional.ofNullable(sync.lastAppliedAt())
                .map(time -> Instant.parse(time).getEpochSecond()));
    ofSync("changes", "Changes applied since a sync began.", sync -> Optional.of(sync.changes()));
    ofEach(
        "migration",
        "max_lag_seconds",
        "A sync's maxLag.",
        this::migrations,
        migration ->
            Optional.ofNullable(migration.getSpec().sync())
                .map(sync -> sync.allowedLag().toSeconds()));
    ofSlot(
        "retained_log_bytes",
        "The log that the source keeps for a sync's replication slot.",
        SlotStatus::retainedBytes);
    ofSlot("max_retained_log_bytes", "A sync's maxRetainedLog.", SlotStatus::maxRetainedBytes);
    ofSlot(
        "slot_dropped",
        "1 if a sync's slot was dropped for passing maxRetainedLog.",
        slot -> slot.droppedAt() == null ? 0L : 1L);
    ofSlot(
        "slot_check_failing",
        "1 if the latest check of a sync's slot failed.",
        slot -> slot.checkFailure() == null ? 0L : 1L);

    ofRuntime(
        "ready", "1 if the runtime is Ready.", runtime -> Optional.of(isReady(runtime) ? 1 : 0));
    ofRuntime(
        "max_workers",
        "The runtime's maxWorkers, if it has one.",
        runtime -> Optional.ofNullable(runtime.getSpec().maxWorkers()));
    ofRuntime(
        "workers",
        "Workers in use.",
        runtime ->
            Optional.ofNullable(runtime.getStatus().capacity())
                .map(capacity -> capacity.workersInUse()));
    ofRuntime(
        "migrations_waiting",
        "Migrations that wait for capacity.",
        runtime ->
            Optional.ofNullable(runtime.getStatus().capacity())
                .map(capacity -> capacity.migrationsWaiting()));
  }

  void lead(Overview overview) {
    this.overview = overview;
  }

  String scrape() {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try {
      PrometheusTextFormatWriter.create().write(text, registry.scrape());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString(UTF_8);
  }

  @Override
  public void reconciliationSucceeded(HasMetadata resource, Map<String, Object> metadata) {
    reconciles.labelValues(resource.getPlural(), "success").inc();
  }

  @Override
  public void reconciliationFailed(
      HasMetadata resource, RetryInfo retry, Exception failure, Map<String, Object> metadata) {
    reconciles.labelValues(resource.getPlural(), "error").inc();
  }

  private void ofProgress(String name, String help, Function<Progress, Long> value) {
    ofEach(
        "migration",
        name,
        help,
        this::migrations,
        migration -> Optional.ofNullable(migration.getStatus().progress()).map(value));
  }

  private void ofSync(String name, String help, Function<SyncStatus, Optional<Long>> value) {
    ofEach(
        "migration",
        name,
        help,
        this::migrations,
        migration -> Optional.ofNullable(migration.getStatus().sync()).flatMap(value));
  }

  private void ofSlot(String name, String help, Function<SlotStatus, Long> value) {
    ofSync(name, help, sync -> Optional.ofNullable(sync.slot()).map(value));
  }

  private void ofRuntime(
      String name, String help, Function<IntegrationRuntime, Optional<? extends Number>> value) {
    ofEach("runtime", name, help, this::runtimes, value);
  }

  private <R extends HasMetadata> void ofEach(
      String kind,
      String name,
      String help,
      Supplier<List<R>> resources,
      Function<R, Optional<? extends Number>> value) {
    gauge(kind + "_" + name, help)
        .labelNames("namespace", kind)
        .callback(
            series ->
                resources
                    .get()
                    .forEach(
                        resource ->
                            value
                                .apply(resource)
                                .ifPresent(
                                    number ->
                                        series.call(
                                            number.doubleValue(),
                                            resource.getMetadata().getNamespace(),
                                            resource.getMetadata().getName()))))
        .register(registry);
  }

  private static GaugeWithCallback.Builder gauge(String name, String help) {
    return GaugeWithCallback.builder().name("tableferry_" + name).help(help);
  }

  private List<TableMigration> migrations() {
    return overview == null ? List.of() : overview.migrations();
  }

  private List<IntegrationRuntime> runtimes() {
    return overview == null ? List.of() : overview.runtimes();
  }

  private static boolean isReady(IntegrationRuntime runtime) {
    return runtime.getStatus().conditions().stream()
        .anyMatch(
            condition ->
                condition.type().equals(Condition.READY) && condition.status().equals("True"));
  }

  /** The status holds these counts as text such as "9/12", for kubectl's columns. */
  private static long done(String fraction) {
    return Long.parseLong(fraction.substring(0, fraction.indexOf('/')));
  }

  private static long all(String fraction) {
    return Long.parseLong(fraction.substring(fraction.indexOf('/') + 1));
  }
}
