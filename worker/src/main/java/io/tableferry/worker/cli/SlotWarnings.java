package io.tableferry.worker.cli;

import io.tableferry.contract.Migration;
import io.tableferry.worker.spi.Secrets;
import java.io.PrintStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Warns of the replication slots that remain when a command ends, also on Ctrl-C or SIGTERM. */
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

  /** Returns the migration's monitor, and creates it on the first call. */
  synchronized SlotMonitor add(Migration migration, Secrets secrets) {
    return monitors.computeIfAbsent(
        migration.qualifiedName(), name -> new SlotMonitor(migration, secrets));
  }

  /** A successful run has dropped its own slot. After a sync, we still warn of other slots. */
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
    // Steps keep running until the process exits. Closing the streams keeps the warnings last.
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
