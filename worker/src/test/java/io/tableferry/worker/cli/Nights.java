package io.tableferry.worker.cli;

import static io.tableferry.worker.TestMain.TIMINGS;

import io.tableferry.contract.Migration;
import io.tableferry.contract.Report;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Runs a scenario for scheduled times of the test's choosing, as the operator would. */
public final class Nights {
  private static final Instant FIRST = Instant.parse("2020-01-01T02:00:00Z");

  private final Scenario scenario;
  private int last;

  public Nights(Scenario scenario) {
    this.scenario = scenario;
  }

  public Outcome next(String... tables) throws InterruptedException {
    return run(++last, tables);
  }

  public Outcome run(int night, String... tables) throws InterruptedException {
    Manifests manifests = Manifests.read(List.of(scenario.manifest(tables)), "default");
    Migration migration = manifests.migrations(null).get(0).at(FIRST.plus(Duration.ofDays(night)));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Report report;
    try (ProgressDisplay display =
        new ProgressDisplay(
            migration.name(), new PrintStream(out, true, StandardCharsets.UTF_8), false)) {
      report = LocalRun.run(migration, manifests.secrets("default"), display, TIMINGS, plan -> {});
    }
    return new Outcome(
        report.exitCode(),
        out.toString(StandardCharsets.UTF_8),
        report.failure() == null
            ? ""
            : "error: " + report.failure().reason() + ": " + report.failure().message());
  }
}
