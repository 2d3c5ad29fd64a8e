package io.tableferry.bench;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.tableferry.testkit.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Measures how a copy, a Replace and a sync affect applications on the source and the target. */
final class ApplicationImpact {
  private static final String WRITES = "tpcb-like";
  private static final String READS = "select-only";
  private static final String TABLES =
      "bench.pgbench_accounts, bench.pgbench_branches, bench.pgbench_history, bench.pgbench_tellers";

  /** Time spent waiting for a lock is not writing, even while other locks are held. */
  private static final String PUBLISH_IS_WRITING =
      """
      SELECT FROM pg_locks l JOIN pg_stat_activity a USING (pid) JOIN pg_class c ON c.oid = l.relation
      WHERE a.application_name LIKE 'tableferry%' AND a.wait_event_type IS DISTINCT FROM 'Lock'
        AND l.granted AND l.mode IN ('ExclusiveLock', 'AccessExclusiveLock') AND c.relname = 'pgbench_accounts'""";

  private final Lab lab;
  private final Database source;
  private final Database target;
  private final Map<String, Pgbench> running = new LinkedHashMap<>();

  /** The migration that runs while the applications do. */
  private interface Job {
    void run() throws IOException, InterruptedException, SQLException;
  }

  ApplicationImpact(Lab lab) {
    this.lab = lab;
    this.source = lab.source();
    this.target = lab.postgres().database();
  }

  void measure() throws IOException, InterruptedException {
    lab.postgres().clear();
    try {
      Pgbench.createTables(source, "bench", Math.max(1, lab.rows() / 500_000), lab.log());
      Pgbench.createTables(target, "bench_app", 1, lab.log());
      during("A copy", this::copy);
      during("A Replace", this::replace);
      target.execute("DROP TABLE " + TABLES);
      lab.postgres().clear();
      during("A sync and its cut-over", this::sync);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    } finally {
      running.values().forEach(Pgbench::kill);
      source.execute("DROP TABLE IF EXISTS " + TABLES);
      target.execute("DROP TABLE IF EXISTS " + TABLES, "DROP SCHEMA IF EXISTS bench_app CASCADE");
    }
  }

  private void copy() throws IOException, InterruptedException {
    start("source, writers", source, "bench", WRITES);
    start("target, writers of other tables", target, "bench_app", WRITES);
    command("", "").measure(lab.log());
  }

  /** For ten seconds after the publish begins to wait, a long transaction blocks it. */
  private void replace() throws IOException, InterruptedException, SQLException {
    start("source, writers", source, "bench", WRITES);
    start("target, writers", target, "bench", WRITES);
    start("target, readers", target, "bench", READS);
    Process worker;
    try (Connection report = target.connect()) {
      report.setAutoCommit(false);
      report.createStatement().execute("LOCK TABLE bench.pgbench_history IN ROW SHARE MODE");
      worker = command(", mode: Replace", ", runId: again").start(lab.log());
      awaitOutput(worker, "pid ");
      Thread.sleep(10_000);
    }
    if (worker.waitFor() != 0) {
      throw new IllegalStateException("the Replace failed:\n" + Files.readString(lab.log()));
    }
  }

  private void sync() throws IOException, InterruptedException {
    Pgbench writers = start("source, writers", source, "bench", WRITES);
    start("source, readers", source, "bench", READS);
    start("target, writers of other tables", target, "bench_app", WRITES);
    Process worker = command("", ", sync: {mode: Continuous}").start(lab.log());
    try {
      awaitOutput(worker, "4 tables flowing");
      start("target, readers", target, "bench", READS);
      Thread.sleep(30_000);
    } finally {
      writers.stop();
      worker.destroy();
      worker.waitFor();
      command("", ", sync: {mode: Continuous, finish: true}").measure(lab.log());
    }
  }

  private void during(String name, Job job) throws IOException, InterruptedException, SQLException {
    AtomicBoolean ended = new AtomicBoolean();
    CompletableFuture<RangeSet<Long>> publishes =
        CompletableFuture.supplyAsync(
            () -> watchPublishes(ended), task -> new Thread(task).start());
    try {
      job.run();
    } finally {
      ended.set(true);
    }
    RangeSet<Long> writing = publishes.join();
    long failures = 0;
    long longest = 0;
    for (Map.Entry<String, Pgbench> application : running.entrySet()) {
      Pgbench.Result result = application.getValue().stop();
      RangeSet<Long> excluded =
          application.getKey().startsWith("target") ? writing : TreeRangeSet.create();
      long slowest = slowest(result, excluded);
      System.out.printf(
          Locale.ROOT,
          "%s, %s: %,d transactions, %d failed; the slowest took %.2f s, or %.2f s without the publish's writing%n",
          name,
          application.getKey(),
          result.transactions().size(),
          result.failures(),
          slowest(result, TreeRangeSet.create()) / 1e6,
          slowest / 1e6);
      failures += result.failures();
      longest = Math.max(longest, slowest);
    }
    running.clear();
    lab.report().atMost(name + ": pgbench's failed transactions", (double) failures, 0);
    lab.report()
        .atMost(
            name + ": its longest wait but for the publish's writing, in seconds",
            longest / 1e6,
            2);
  }

  /**
   * The longest transaction, in microseconds, without the part of it that is in the excluded times.
   */
  private static long slowest(Pgbench.Result result, RangeSet<Long> excluded) {
    return result.transactions().stream()
        .mapToLong(
            each ->
                excluded
                    .complement()
                    .subRangeSet(Range.closedOpen(each.start(), each.end()))
                    .asRanges()
                    .stream()
                    .mapToLong(part -> part.upperEndpoint() - part.lowerEndpoint())
                    .sum())
        .max()
        .orElseThrow();
  }

  /** The times at which a publish held its locks and was writing. */
  private RangeSet<Long> watchPublishes(AtomicBoolean ended) {
    RangeSet<Long> writing = TreeRangeSet.create();
    try (Connection connection = target.connect();
        Statement statement = connection.createStatement()) {
      for (long before = now(); !ended.get(); Thread.sleep(50)) {
        long now = now();
        try (ResultSet locks = statement.executeQuery(PUBLISH_IS_WRITING)) {
          if (locks.next()) {
            writing.add(Range.closedOpen(before, now));
          }
        }
        before = now;
      }
    } catch (SQLException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return writing;
  }

  private static long now() {
    return TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
  }

  private Pgbench start(String name, Database database, String schema, String script)
      throws IOException {
    Pgbench application = Pgbench.start(database, schema, script, lab.folder());
    running.put(name, application);
    return application;
  }

  private void awaitOutput(Process worker, String text) throws IOException, InterruptedException {
    while (!Files.readString(lab.log()).contains(text)) {
      if (worker.waitFor(100, TimeUnit.MILLISECONDS)) {
        throw new IllegalStateException(
            "it ended before it said \"" + text + "\":\n" + Files.readString(lab.log()));
      }
    }
  }

  private Program command(String targetSettings, String settings) throws IOException {
    return new Manifest(
            Manifest.Connection.to(source),
            lab.postgres().connection(),
            "name: 'pgbench_*'",
            settings)
        .run(lab.folder(), targetSettings);
  }
}
