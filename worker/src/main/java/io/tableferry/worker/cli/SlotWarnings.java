package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.worker.engine.Secrets;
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

  /** For a migration that is known to have left no slot. */
  synchronized void remove(Migration migration) {
    SlotMonitor monitor = monitors.remove(migration.qualifiedName());
    if (monitor != null) {
      monitor.stop();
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
