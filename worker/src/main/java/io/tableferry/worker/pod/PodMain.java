package io.tableferry.worker.pod;

import io.tableferry.api.ByteSizes;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PodContract;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.SlotReport;
import io.tableferry.contract.Step;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Task;
import io.tableferry.worker.commands.Cleanup;
import io.tableferry.worker.commands.ConnectionProbe;
import io.tableferry.worker.commands.Steps;
import io.tableferry.worker.runtime.Redactor;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.runtime.Watchdogs;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.sync.CaptureGuard;
import io.tableferry.worker.sync.SourceSlots;
import java.util.List;
import java.util.Map;

/** {@code tableferry pod}: runs this pod's step, connection test, slot check or clean-up. */
public final class PodMain {
  private final PodEnvironment pod;
  private final Log log;
  private final Secrets secrets;

  private PodMain(PodEnvironment pod, Log log) {
    this.pod = pod;
    this.log = log;
    // A pod has no terminal, and its log never gets a server's hidden message.
    this.secrets = new Redactor(pod, pod.has(PodContract.DEBUG) ? log::debug : null, null);
  }

  /** Runs the pod's task, and returns the exit code. */
  public static int run(Map<String, String> variables) {
    PodEnvironment pod = new PodEnvironment(variables);
    if (!pod.has(PodContract.OUTCOME_FILE)) {
      System.err.println(
          "tableferry pod is what the operator's Jobs run. Without a cluster, use tableferry run.");
      return 2;
    }
    Log log = new Log(variables, System.out::println);
    Outcome outcome = new Outcome(pod.path(PodContract.OUTCOME_FILE), log);
    // On SIGTERM the JVM exits at once. The servers then roll back its open transactions.
    Failure stopped =
        new Failure(Reason.WorkerLost, "A worker was stopped before it had finished.");
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> outcome.recordOnce(Report.failed(stopped))));

    Report report;
    try {
      pod.requireFile(PodContract.CA_BUNDLE, "caBundle");
      pod.requireFile(PodContract.KERBEROS_CONFIG, "kerberosConfig");
      ProcessSetup.adopt(variables);
      report = new PodMain(pod, log).perform();
    } catch (MigrationException e) {
      report = Report.failed(e.failure());
    }
    outcome.recordOnce(report);
    return report.exitCode();
  }

  private Report perform() {
    if (pod.has(PodContract.PROBE)) {
      return probe(pod.json(PodContract.PROBE, ConnectionSpec.class));
    }
    if (pod.has(PodContract.CHECK_SLOT)) {
      return checkSlot(pod.json(PodContract.CHECK_SLOT, Migration.class));
    }
    return pod.has(PodContract.CLEAN)
        ? clean(pod.json(PodContract.CLEAN, Migration.class))
        : step(pod.task());
  }

  private Report step(Task task) {
    Step step = task.step();
    begin(task.migration(), step.kind().name());
    log.about("unit", step.unit());
    log.about("index", task.index());
    String name = task.migration().qualifiedName();
    log.info("%s: %s, unit %d, index %d".formatted(name, step.kind(), step.unit(), task.index()));
    try (Reporter reporter =
            new Reporter(task, new RunStatus(pod, task.migration().namespace()), log);
        Watchdogs unusedWatchdogs = Watchdogs.ofPod(task, secrets, log::warn);
        CaptureGuard unused =
            Demand.guardsSource(task)
                ? new CaptureGuard(task.migration(), secrets, log::warn)
                : null) {
      Report report = Steps.run(task, secrets, Timings.DEFAULT, reporter);
      Failure failure = report.failure();
      if (failure == null) {
        reporter.succeeded(report);
      } else {
        reporter.failed(failure, report.tally());
      }
      return report;
    }
  }

  private Report probe(ConnectionSpec connection) {
    log.about("step", "Probe");
    log.about("connection", connection.name());
    log.info("Testing connection " + connection.name());
    return ConnectionProbe.run(connection, secrets);
  }

  private Report checkSlot(Migration migration) {
    begin(migration, "CheckSlot");
    Report report = enforce(migration, Long.parseLong(pod.text(PodContract.MAX_RETAINED_BYTES)));
    if (report.slot() != null) {
      // Check once for a synced table that lost its key, as no sync worker may be running.
      new CaptureGuard(migration, secrets, log::warn).close();
    }
    return report;
  }

  private Report enforce(Migration migration, long maxRetainedBytes) {
    String known = pod.has(PodContract.SLOT) ? pod.text(PodContract.SLOT) : null;
    Report report = new SourceSlots(migration, secrets, known).enforce(maxRetainedBytes);
    SlotReport slot = report.slot();
    if (slot != null) {
      String kept = ByteSizes.describe(slot.retainedBytes());
      String dropped = slot.dropped() ? ", and was dropped" : "";
      log.info("Replication slot %s kept %s of log%s".formatted(slot.name(), kept, dropped));
    }
    return report;
  }

  private Report clean(Migration migration) {
    begin(migration, "Clean");
    log.info(migration.qualifiedName() + ": Clean");
    if (pod.has(PodContract.SLOT)) {
      // Drop the slot by name. If the target's URL was edited, the clean-up cannot find the name.
      enforce(migration, -1);
    }
    StepListener listener =
        new StepListener() {
          @Override
          public void progress(Tally soFar) {}

          @Override
          public void note(String line) {
            log.info(line);
          }
        };
    Cleanup.Result result =
        Cleanup.run(migration, new Cleanup.Options(true, false), secrets, listener);
    result.abandoned().forEach(table -> log.info("Gave up the copy of " + table));
    result.removed().forEach(item -> log.info("Removed " + item.what() + ", of " + item.of()));
    List<Failure> problems = result.problems();
    problems.stream().skip(1).forEach(problem -> log.error(problem.describe()));
    return problems.isEmpty() ? Report.done(Tally.NONE) : Report.failed(problems.get(0));
  }

  private void begin(Migration migration, String step) {
    log.about("namespace", migration.namespace());
    log.about("migration", migration.name());
    log.about("step", step);
  }
}
