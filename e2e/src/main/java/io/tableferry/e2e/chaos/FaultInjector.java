package io.tableferry.e2e.chaos;

import static org.awaitility.Awaitility.await;

import io.tableferry.testkit.cluster.Command;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Injects faults into one migration. A fault counts only if its process or connection was alive;
 * otherwise it waits for its trigger again.
 */
final class FaultInjector implements AutoCloseable {
  private static final Duration MAX_FREEZE = Duration.ofSeconds(20);
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final ProxiedServers proxied;
  private final Runner runner;
  private final BlockingQueue<PlannedFault.HeldConnection> heldConnections =
      new LinkedBlockingQueue<>();
  private final Set<ProcessHandle> frozen = new HashSet<>();
  private final List<FaultEnd> ends = new ArrayList<>();
  private volatile boolean closed;

  /** When and how a freeze, a stall or a delayed delivery ends. */
  private record FaultEnd(BooleanSupplier due, Runnable action) {}

  FaultInjector(ProxiedServers proxied, Runner runner, List<PlannedFault> plannedFaults) {
    this.proxied = proxied;
    this.runner = runner;
    proxied.proxies.forEach(
        (server, proxy) ->
            proxy.tap(
                passage -> {
                  for (PlannedFault planned : plannedFaults) {
                    Optional<PlannedFault.HeldConnection> held =
                        closed ? Optional.empty() : planned.see(server, passage);
                    if (held.isPresent()) {
                      heldConnections.add(held.get());
                      held.get().gate().acquire();
                    }
                  }
                }));
  }

  /**
   * Ends the faults whose time is over, and waits briefly for a trigger. Returns the fault if one
   * was injected.
   */
  Optional<PlannedFault> injectNext(Runner.Run run) throws IOException, InterruptedException {
    for (FaultEnd end : List.copyOf(ends)) {
      if (end.due().getAsBoolean()) {
        ends.remove(end);
        end.action().run();
      }
    }
    PlannedFault.HeldConnection held = heldConnections.poll(250, TimeUnit.MILLISECONDS);
    if (held == null) {
      return Optional.empty();
    }
    if (!held.passage().line().open() || !inject(held, run)) {
      retryLater(held);
      return Optional.empty();
    }
    return Optional.of(held.planned());
  }

  private boolean inject(PlannedFault.HeldConnection held, Runner.Run run) throws IOException {
    PlannedFault planned = held.planned();
    switch (planned.fault) {
      case Kill, Freeze, Duplicate, FreezeAndDuplicate -> {
        Optional<ProcessHandle> worker = stopOne(run, planned.workerChoice);
        return worker.isPresent() && injectInto(worker.get(), held, run);
      }
      case Stall -> {
        ends.add(new FaultEnd(after(planned.duration), held::release));
        return true;
      }
      case Cut -> held.passage().line().cut();
      case RestartSource -> restart(Trigger.Server.Source);
      case RestartTarget -> restart(Trigger.Server.Target);
      case RestartAzurite -> restart(Trigger.Server.Azurite);
      case RestartLeader -> runner.leader().orElseThrow().restart();
    }
    held.release();
    return true;
  }

  /** The worker has been stopped, so it cannot end by itself before the fault is injected. */
  private boolean injectInto(ProcessHandle worker, PlannedFault.HeldConnection held, Runner.Run run)
      throws IOException {
    PlannedFault planned = held.planned();
    if (planned.fault == Fault.Kill) {
      worker.destroyForcibly();
      await("the end of a killed worker").atMost(TIMEOUT).until(() -> !worker.isAlive());
      frozen.remove(worker);
      releaseHeldConnections();
      ends.add(new FaultEnd(after(planned.duration), held::release));
      return true;
    }
    BooleanSupplier wake = after(planned.duration);
    if (planned.fault != Fault.Freeze) {
      int connections = proxied.connections();
      Process duplicate = run.duplicate(worker).orElse(null);
      if (duplicate == null) {
        wake(worker);
        return false;
      }
      await("a duplicate's first connection")
          .atMost(TIMEOUT)
          .until(() -> proxied.connections() > connections);
      BooleanSupplier tooLong = after(MAX_FREEZE);
      wake =
          () -> planned.fault == Fault.Duplicate || !duplicate.isAlive() || tooLong.getAsBoolean();
    }
    ends.add(new FaultEnd(wake, () -> wake(worker)));
    held.release();
    return true;
  }

  /** Sends SIGSTOP to one worker. Returns nothing unless the system then shows it as stopped. */
  private Optional<ProcessHandle> stopOne(Runner.Run run, int workerChoice) {
    List<ProcessHandle> awake =
        run.workers().stream().filter(worker -> !frozen.contains(worker)).toList();
    if (awake.isEmpty()) {
      return Optional.empty();
    }
    ProcessHandle worker = awake.get(workerChoice % awake.size());
    signal("STOP", worker);
    await("a worker to stop").atMost(TIMEOUT).until(() -> isStopped(worker) || !worker.isAlive());
    return Optional.of(worker).filter(ProcessHandle::isAlive).filter(frozen::add);
  }

  private void wake(ProcessHandle worker) {
    frozen.remove(worker);
    signal("CONT", worker);
  }

  private void restart(Trigger.Server server) throws IOException {
    proxied.restart(server);
    releaseHeldConnections();
  }

  /** Other connections that were being held may have been closed by the last fault. */
  private void releaseHeldConnections() {
    List<PlannedFault.HeldConnection> waiting = new ArrayList<>();
    heldConnections.drainTo(waiting);
    waiting.forEach(FaultInjector::retryLater);
  }

  private static void retryLater(PlannedFault.HeldConnection held) {
    held.planned().rearm();
    held.release();
  }

  private static BooleanSupplier after(Duration duration) {
    Instant end = Instant.now().plus(duration);
    return () -> Instant.now().isAfter(end);
  }

  private static void signal(String name, ProcessHandle worker) {
    if (worker.isAlive()) {
      Command.run("", List.of("sh", "-c", "kill -" + name + " " + worker.pid()));
    }
  }

  private static boolean isStopped(ProcessHandle worker) {
    return Command.run("", List.of("ps", "-o", "stat=", "-p", String.valueOf(worker.pid())))
        .output()
        .strip()
        .startsWith("T");
  }

  /** Ends all faults, and injects no more. */
  @Override
  public void close() {
    closed = true;
    releaseHeldConnections();
    ends.forEach(end -> end.action().run());
    ends.clear();
    List.copyOf(frozen).forEach(this::wake);
  }
}
