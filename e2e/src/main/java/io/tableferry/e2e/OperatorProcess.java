package io.tableferry.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The packaged operator, as a process with its pod's environment and only its account's rights. */
public final class OperatorProcess {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);
  private static final int EXIT_LEASE_LOST = 75;

  private final Pod pod;
  private final Container container;
  private final Path kubeconfig;
  private final Path log;
  private volatile @Nullable Process process;
  private volatile int port;

  OperatorProcess(Pod pod, Path kubeconfig, Path log) {
    this.pod = pod;
    this.container = pod.getSpec().getContainers().get(0);
    this.kubeconfig = kubeconfig;
    this.log = log;
    Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
  }

  /** Starts the operator unless it is running, and returns once its probes pass. */
  public synchronized void start() throws IOException {
    if (handle().isEmpty()) {
      launch();
    }
    Instant deadline = Instant.now().plus(START_TIMEOUT);
    while (get(container.getReadinessProbe().getHttpGet().getPath()).isEmpty()
        || get(container.getLivenessProbe().getHttpGet().getPath()).isEmpty()) {
      if (handle().isEmpty() || Instant.now().isAfter(deadline)) {
        throw new IllegalStateException("The operator did not start:\n" + log());
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(200));
    }
  }

  /** Sends SIGKILL. */
  public void kill() {
    Process running = process;
    process = null;
    if (running != null) {
      running.destroyForcibly().onExit().join();
    }
  }

  /** Sends SIGTERM, and waits until the process has ended. */
  public void stop() {
    Process running = process;
    if (running != null) {
      running.destroy();
      running
          .onExit()
          .orTimeout(pod.getSpec().getTerminationGracePeriodSeconds(), TimeUnit.SECONDS)
          .join();
    }
  }

  /** Kills the operator, which must be running, and starts it again. */
  public synchronized void restart() throws IOException {
    if (handle().isEmpty()) {
      throw new IllegalStateException("The operator was not running:\n" + log());
    }
    kill();
    start();
  }

  /** The process, while it runs. */
  public Optional<ProcessHandle> handle() {
    return Optional.ofNullable(process).filter(Process::isAlive).map(Process::toHandle);
  }

  /** The operator's metrics, in Prometheus' text format. */
  public String metrics() {
    return get("/metrics").orElseThrow();
  }

  /** The log of all replicas, which share one file. */
  public String log() throws IOException {
    return Files.readString(log);
  }

  private void launch() throws IOException {
    port = freePort();
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                Sandbox.ROOT.resolve("operator/target/quarkus-app/quarkus-run.jar").toString())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    Map<String, String> environment = builder.environment();
    environment.clear();
    container.getEnv().forEach(variable -> environment.put(variable.getName(), valueOf(variable)));
    environment.put("KUBECONFIG", kubeconfig.toString());
    environment.put("QUARKUS_HTTP_HOST", "127.0.0.1");
    environment.put("QUARKUS_HTTP_PORT", String.valueOf(port));
    Process started = builder.start();
    process = started;
    var unused = started.onExit().thenAcceptAsync(this::afterExit);
  }

  /**
   * Restarts the operator only after it lost the lease. A kubelet would restart it after any exit,
   * but here that would hide a crash.
   */
  private synchronized void afterExit(Process ended) {
    try {
      if (ended.equals(process) && ended.exitValue() == EXIT_LEASE_LOST) {
        start();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String valueOf(EnvVar variable) {
    if (variable.getValueFrom() == null) {
      return variable.getValue();
    }
    if (!variable.getValueFrom().getFieldRef().getFieldPath().equals("metadata.name")) {
      throw new IllegalArgumentException("Not supported here: " + variable);
    }
    return pod.getMetadata().getName();
  }

  private Optional<String> get(String path) {
    try {
      HttpURLConnection request =
          (HttpURLConnection)
              URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
      request.setReadTimeout(30_000);
      try (InputStream body = request.getInputStream()) {
        return Optional.of(new String(body.readAllBytes(), UTF_8));
      }
    } catch (IOException notListeningOrNotOk) {
      return Optional.empty();
    }
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
