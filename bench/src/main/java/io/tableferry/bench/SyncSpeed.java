package io.tableferry.bench;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Measures a sync's throughput and lag. The sync's cut-over then compares every row. */
record SyncSpeed(Lab lab) {
  private static final int SECONDS = 60;
  private static final int FIRST_ROWS = 1_000_000;
  private static final int HEAP_MEBIBYTES = 512;
  private static final String ROWS =
      "INSERT INTO bench.sync_orders SELECT n, n %% 1000, n * 0.01, 'customer ' || n, md5(n::text) || repeat(' and more', 10), now(), n %% 2 = 0 FROM generate_series(%d, %d) n";

  void follow() throws IOException, InterruptedException {
    lab.postgres().clear();
    lab.source()
        .execute(
            "CREATE SCHEMA IF NOT EXISTS bench",
            "DROP TABLE IF EXISTS bench.sync_orders, bench.sync_beat",
            "CREATE TABLE bench.sync_orders (id bigint PRIMARY KEY, item int, price numeric(14,2), customer varchar(40), note varchar(200), changed timestamptz, paid boolean)",
            "CREATE TABLE bench.sync_beat (id int PRIMARY KEY, beat int)",
            "INSERT INTO bench.sync_beat VALUES (1, 0)",
            ROWS.formatted(1, FIRST_ROWS),
            "VACUUM ANALYZE bench.sync_orders");
    Process worker =
        new Program(
                command(false).command(),
                Map.of("TABLEFERRY_JAVA_OPTS", "-Xmx" + HEAP_MEBIBYTES + "m"))
            .start(lab.log());
    try (Connection source = lab.source().connect();
        Connection target = lab.postgres().database().connect()) {
      while (!Files.readString(lab.log()).contains("2 tables flowing")) {
        requireAlive(worker);
        Thread.sleep(100);
      }
      Writer writer = new Writer(source.createStatement(), target.createStatement(), worker);
      double[] lags = writer.write(1_000, 10);
      lab.report()
          .atMost(
              "Lag at 1,000 changes a second, 99th percentile, in seconds",
              Quantiles.percentiles().index(99).compute(lags),
              2);

      // The write rate is above the goal, because the time to apply the last batch counts too.
      long start = System.nanoTime();
      lags = writer.write(22_000, 200);
      lab.report()
          .atLeast(
              "Changes a second, until the last of a minute's is applied",
              lags.length * 200 / secondsSince(start),
              20_000);
      System.out.printf(
          Locale.ROOT,
          "Its lag: %.1f s at the median, %.1f s at most%n",
          Quantiles.median().compute(lags),
          Quantiles.percentiles().index(100).compute(lags));

      Duration cpuBefore = worker.info().totalCpuDuration().orElseThrow();
      double seconds = writer.oneTransaction(lab.rows());
      lab.report()
          .add(
              new Report.Line(
                  "One source transaction",
                  "Tableferry, " + HEAP_MEBIBYTES + " MiB of heap",
                  lab.rows(),
                  new Usage(
                      seconds,
                      worker.info().totalCpuDuration().orElseThrow().minus(cpuBefore).toMillis()
                          / 1e3,
                      Program.peakOf(worker.pid()))));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    } finally {
      worker.destroy();
      worker.waitFor();
      command(true).measure(lab.log());
    }
  }

  private Program command(boolean finish) throws IOException {
    return new Manifest(
            Manifest.Connection.to(lab.source()),
            lab.postgres().connection(),
            "name: 'sync_*'",
            ", sync: {mode: Continuous, transactionConsistency: true, finish: " + finish + "}")
        .run(lab.folder());
  }

  private static double secondsSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e9;
  }

  private static void requireAlive(Process worker) {
    if (!worker.isAlive()) {
      throw new IllegalStateException("the sync ended with exit code " + worker.exitValue());
    }
  }

  /**
   * Numbers its transactions, and reads the number in the target to see which of them the sync has
   * applied.
   */
  private static final class Writer {
    private final Statement source;
    private final Statement target;
    private final Process worker;
    private final Random random = new Random(1);
    private long oldest = 1;
    private long next = FIRST_ROWS + 1;
    private int beat;

    Writer(Statement source, Statement target, Process worker) {
      this.source = source;
      this.target = target;
      this.worker = worker;
    }

    /**
     * Writes 40% inserts, 40% updates and 20% deletes at this rate. Returns each transaction's lag.
     */
    double[] write(int changesPerSecond, int perTransaction)
        throws SQLException, InterruptedException {
      long fifth = perTransaction / 5;
      long[] committed = new long[SECONDS * changesPerSecond / perTransaction];
      CompletableFuture<long[]> seen = watch(committed.length);
      long start = System.nanoTime();
      for (int number = 0; number < committed.length; number++) {
        TimeUnit.NANOSECONDS.sleep(
            start
                + number * 1_000_000_000L * perTransaction / changesPerSecond
                - System.nanoTime());
        long updated = oldest + fifth + random.nextInt(FIRST_ROWS / 2);
        commit(
            ROWS.formatted(next, next + 2 * fifth - 1)
                + "; UPDATE bench.sync_orders SET price = price + 1, changed = now() WHERE id BETWEEN %d AND %d"
                    .formatted(updated, updated + 2 * fifth - 1)
                + "; DELETE FROM bench.sync_orders WHERE id BETWEEN %d AND %d"
                    .formatted(oldest, oldest + fifth - 1));
        committed[number] = System.nanoTime();
        next += 2 * fifth;
        oldest += fifth;
      }
      long[] applied = seen.join();
      return IntStream.range(0, committed.length)
          .mapToDouble(number -> (applied[number] - committed[number]) / 1e9)
          .toArray();
    }

    /**
     * Inserts the rows in one transaction. Returns the seconds from its commit until the target
     * shows it.
     */
    double oneTransaction(long rows) throws SQLException {
      CompletableFuture<long[]> seen = watch(1);
      commit(ROWS.formatted(next, next + rows - 1));
      long committed = System.nanoTime();
      return (seen.join()[0] - committed) / 1e9;
    }

    private void commit(String statements) throws SQLException {
      source.execute(statements + "; UPDATE bench.sync_beat SET beat = " + ++beat);
    }

    /** When each of the next transactions first shows in the target. */
    private CompletableFuture<long[]> watch(int transactions) {
      int before = beat;
      return CompletableFuture.supplyAsync(
          () -> {
            long[] times = new long[transactions];
            try {
              for (int seen = 0; seen < transactions; Thread.sleep(20)) {
                requireAlive(worker);
                int applied = 0;
                try (ResultSet row = target.executeQuery("SELECT beat FROM bench.sync_beat")) {
                  applied = row.next() ? row.getInt(1) - before : applied;
                }
                Arrays.fill(times, seen, applied, System.nanoTime());
                seen = applied;
              }
            } catch (SQLException | InterruptedException e) {
              throw new IllegalStateException(e);
            }
            return times;
          },
          task -> new Thread(task).start());
    }
  }
}
