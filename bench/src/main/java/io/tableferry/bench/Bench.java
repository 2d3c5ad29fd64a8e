package io.tableferry.bench;

import com.google.common.base.Strings;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code ./dev bench}. */
@Command(
    name = "./dev bench",
    showDefaultValues = true,
    description =
        "Measures whole processes, checks what they wrote, and leaves a table and a chart in target/bench. It needs Linux, psql and pgbench.",
    footer = {
      "",
      "TABLEFERRY_TEST_SQLSERVER_URL, _USERNAME and _PASSWORD name the server for tds, which is left out without them.",
      "TABLEFERRY_BENCH_POSTGRES_URL, _USERNAME and _PASSWORD name a superuser's PostgreSQL in place of the built-in one; it gets databases whose names begin with bench_, and keeps the source's tables for the next time.",
      "The parts small and link need pgcopydb (apt-get install pgcopydb), and a pg_dump that is as new as the server. With Debian 12's, name a PostgreSQL 15 as above, or give --ways '(?i)tableferry'."
    })
public final class Bench implements Callable<Integer> {
  private enum Part {
    parquet,
    postgres,
    tds,
    small,
    link,
    group,
    staging,
    throttled,
    memory,
    growth,
    start,
    sync,
    applications
  }

  private enum Table {
    employee,
    lineitem
  }

  @Parameters(paramLabel = "PART", description = "Any of ${COMPLETION-CANDIDATES}.")
  private List<Part> parts = List.of(Part.values());

  @Option(
      names = "--rows",
      description = "Rows in each table. The parts with a slow link take fewer.")
  private long rows = 5_000_000;

  @Option(names = "--runs", description = "Runs of each way; the median counts.")
  private int runs = 3;

  @Option(
      names = "--tables",
      split = ",",
      description = "The tables for the parts parquet, postgres and tds.")
  private List<Table> tables = List.of(Table.values());

  @Option(names = "--ways", description = "Run only the ways whose names match this pattern.")
  private String ways = ".";

  @Option(names = "--help", usageHelp = true)
  boolean help;

  private Bench() {}

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Bench()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    // The built-in server stops when this JVM does.
    Database server =
        fromEnvironment("TABLEFERRY_BENCH_POSTGRES", "PostgreSQL")
            .orElseGet(
                () ->
                    PostgresServer.start(Map.of("shared_buffers", "1GB", "max_wal_size", "8GB"))
                        .superuser("postgres"));
    Path folder = Files.createTempDirectory("tableferry-bench");
    Report report = new Report();
    try {
      Lab lab =
          new Lab(
              database(server, "bench_from"),
              new Destination.Server(database(server, "bench_to")),
              folder,
              rows,
              runs,
              Pattern.compile(ways),
              report);
      for (Part part : parts) {
        run(part, lab);
      }
    } finally {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
      Path results = Files.createDirectories(Manifest.ROOT.resolve("target/bench"));
      Files.writeString(results.resolve("results.md"), report.markdown());
      Files.writeString(results.resolve("chart.svg"), Chart.svg(report.lines()));
      System.out.println("\n" + report.markdown());
    }
    return 0;
  }

  private void run(Part part, Lab lab) throws IOException, InterruptedException {
    switch (part) {
      case parquet, postgres, tds -> {
        for (Table table : tables) {
          route(part, table, lab);
        }
      }
      case small -> new SlowLink(lab).smallTables();
      case link -> {
        new SlowLink(lab).oneTable("PostgreSQL", lab.postgres());
        if (tds().isPresent()) {
          new SlowLink(lab).oneTable("TDS", new Destination.Server(tds().get()));
        }
      }
      case group -> new SlowLink(lab).foreignKeyGroup();
      case staging -> new Staging(lab).overlap();
      case throttled -> new Scaling(lab).throttledSource();
      case memory -> new Scaling(lab).memory();
      case growth -> new Scaling(lab).growth();
      case sync -> new SyncSpeed(lab).follow();
      case applications -> new ApplicationImpact(lab).measure();
      case start -> new StartupTime(lab).firstRow();
    }
  }

  private void route(Part part, Table table, Lab lab) throws IOException, InterruptedException {
    Optional<Database> tds = tds();
    if (part == Part.tds && tds.isEmpty()) {
      System.out.println(
          "Leaving out " + table + " to TDS: TABLEFERRY_TEST_SQLSERVER_URL is not set.");
      return;
    }

    Routes routes =
        table == Table.employee
            ? new Routes(lab, "Employee", SourceTable.employees(lab.source(), rows))
            : new Routes(lab, "lineitem", SourceTable.lineItems(lab.source(), rows));
    switch (part) {
      case parquet -> routes.toParquet();
      case postgres -> routes.toPostgres();
      default -> routes.toTds(new Destination.Server(tds.orElseThrow()));
    }
  }

  private static Optional<Database> tds() {
    return fromEnvironment("TABLEFERRY_TEST_SQLSERVER", "SqlServer");
  }

  /** A database on the same server, which is created if it is missing. */
  static Database database(Database server, String name) {
    if (server.number("SELECT count(*) FROM pg_database WHERE datname = '" + name + "'") == 0) {
      server.execute("CREATE DATABASE " + name);
    }
    return server.withUrl(server.url().replaceFirst("(//[^/]*/)[^?]*", "$1" + name));
  }

  private static Optional<Database> fromEnvironment(String prefix, String type) {
    return Optional.ofNullable(System.getenv(prefix + "_URL"))
        .map(
            url ->
                new Database(
                    type,
                    url,
                    Strings.nullToEmpty(System.getenv(prefix + "_USERNAME")),
                    Strings.nullToEmpty(System.getenv(prefix + "_PASSWORD"))));
  }
}
