package io.tableferry.bench;

import com.google.common.base.Splitter;
import io.tableferry.testkit.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A running pgbench, which stands for the application on a database. */
final class Pgbench {
  private static final String TRANSACTIONS_A_SECOND = "200";

  private final Process process;
  private final Path folder;

  /** One transaction, in microseconds since 1970. */
  record Transaction(long start, long end) {}

  /** Failures include deadlocks, and clients that an error ended. */
  record Result(List<Transaction> transactions, long failures) {}

  private Pgbench(Process process, Path folder) {
    this.process = process;
    this.folder = folder;
  }

  /**
   * Creates pgbench's four tables, with their foreign keys. Each step of the scale is 100,000
   * accounts.
   */
  static void createTables(Database database, String schema, long scale, Path log)
      throws IOException, InterruptedException {
    database.execute("CREATE SCHEMA IF NOT EXISTS " + schema);
    program(database, schema, "--initialize", "--quiet", "--foreign-keys", "--scale=" + scale)
        .measure(log);
    // A sync needs a key.
    database.execute(
        "ALTER TABLE " + schema + ".pgbench_history ADD COLUMN id bigserial PRIMARY KEY");
  }

  /** The script is one of pgbench's own: tpcb-like, which writes all tables, or select-only. */
  static Pgbench start(Database database, String schema, String script, Path scratch)
      throws IOException {
    Path folder = Files.createTempDirectory(scratch, "pgbench");
    return new Pgbench(
        program(
                database,
                schema,
                "--builtin=" + script,
                "--no-vacuum",
                "--client=4",
                "--rate=" + TRANSACTIONS_A_SECOND,
                "--time=3600",
                "--log")
            .start(folder.resolve("output")),
        folder);
  }

  Result stop() throws IOException, InterruptedException {
    if (process.isAlive()) {
      // SIGALRM is how pgbench ends its --time. Any other signal would lose the end of its log.
      new ProcessBuilder("bash", "-c", "kill -ALRM " + process.pid()).start().waitFor();
    }
    long failures = process.waitFor() == 0 ? 0 : 1;
    if (failures > 0) {
      System.out.println(Files.readString(folder.resolve("output")));
    }
    List<Transaction> transactions = new ArrayList<>();
    for (String line : Files.readAllLines(folder.resolve("pgbench_log." + process.pid()))) {
      // client, number, latency, script, end in seconds and microseconds, delay of the start
      List<String> fields = Splitter.on(' ').splitToList(line);
      if (fields.get(2).equals("failed")) {
        failures++;
      } else if (!fields.get(2).equals("skipped")) {
        long end = 1_000_000 * Long.parseLong(fields.get(4)) + Long.parseLong(fields.get(5));
        long latency = Long.parseLong(fields.get(2)) - Long.parseLong(fields.get(6));
        transactions.add(new Transaction(end - latency, end));
      }
    }
    return new Result(transactions, failures);
  }

  void kill() {
    process.destroyForcibly();
  }

  private static Program program(Database database, String schema, String... options) {
    List<String> command = new ArrayList<>(List.of("pgbench"));
    command.addAll(List.of(options));
    command.add(database.url().substring("jdbc:".length()));
    return new Program(
        command,
        Map.of(
            "PGUSER", database.username(),
            "PGPASSWORD", database.password(),
            "PGOPTIONS", "-c search_path=" + schema));
  }
}
