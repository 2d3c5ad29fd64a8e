package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Makes a command's last lines name the replication slots that stay, on Ctrl-C and SIGTERM too. */
final class SlotWarnings implements AutoCloseable {
  private final PrintStream out;
  private final PrintStream err;
  private final Map<String, SlotMonitor> monitors = new LinkedHashMap<>();
  private final Thread onSignal = new Thread(() -> print(true));

  SlotWarnings(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
    Runtime.getRuntime().addShutdownHook(onSignal);
  }

  /** The migration's monitor, which is made if it has none yet. */
  synchronized SlotMonitor add(Migration migration, Secrets secrets) {
    return monitors.computeIfAbsent(
        migration.qualifiedName(), name -> new SlotMonitor(migration, secrets));
  }

  /** A run that succeeds has dropped its slot. After a sync, others may be worth a warning. */
  synchronized void succeeded(Migration migration) {
    if (migration.spec().sync() == null) {
      monitors.remove(migration.qualifiedName());
    } else if (monitors.containsKey(migration.qualifiedName())) {
      monitors.get(migration.qualifiedName()).cutOver();
    }
  }

  private synchronized void print(boolean exiting) {
    Map<String, CompletableFuture<List<String>>> answers = new LinkedHashMap<>();
    monitors.forEach((name, monitor) -> answers.put(name, monitor.lastCheck()));
    monitors.clear();
    List<String> lines =
        answers.entrySet().stream()
            .flatMap(
                answer ->
                    answer.getValue().join().stream()
                        .map(warning -> "warning: " + answer.getKey() + ": " + warning))
            .toList();
    if (lines.isEmpty()) {
      return;
    }
    // Steps run on until the process ends, and must not print after these lines.
    if (exiting) {
      out.close();
    }
    err.println(String.join(System.lineSeparator(), lines));
    if (exiting) {
      err.close();
    }
  }

  @Override
  public void close() {
    print(false);
    try {
      Runtime.getRuntime().removeShutdownHook(onSignal);
    } catch (IllegalStateException e) {
      // The process is ending already.
    }
  }
}
