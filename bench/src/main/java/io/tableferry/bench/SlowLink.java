package io.tableferry.bench;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.Database;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Measures copies to a distant server, with Tableferry's defaults. Each job has a source database
 * of its own, because pgcopydb copies whole databases.
 */
record SlowLink(Lab lab) {
  private static final Duration ROUND_TRIP = Duration.ofMillis(20);
  private static final double LINK_BYTES_PER_SECOND = 100e6 / 8;
  private static final double CONNECTION_BYTES_PER_SECOND = 1e6;
  private static final String PLAN = "tableferry plan";
  private static final String VERIFY = "tableferry verify";
  private static final String DUMP = "pg_dump into psql";
  private static final String PGCOPYDB = "pgcopydb";

  /** The two ends of a job, each behind a proxy, and the traffic of each way's last run. */
  private final class Route implements AutoCloseable {
    final Database source;
    final Destination.Server target;
    final Throttle toSource;
    final Throttle toTarget;
    final Map<String, Throttle.Traffic> targetTraffic = new HashMap<>();

    Route(Database source, Destination.Server target, double rate, boolean shared, Duration delay)
        throws IOException {
      this.source = source;
      this.target = target;
      toSource = new Throttle(source.url(), shared ? Throttle.FULL_SPEED : rate, shared, delay);
      toTarget = new Throttle(target.database().url(), rate, shared, delay);
    }

    Program tableferry(String verb) throws IOException {
      return new Manifest(
              Manifest.Connection.to(source.withUrl(toSource.url())),
              Manifest.Connection.to(target.database().withUrl(toTarget.url())),
              "name: '*'",
              "")
          .command(verb, lab.folder(), "");
    }

    Program shell(String command) {
      return new Program(
          List.of("bash", "-o", "pipefail", "-c", command),
          Map.of(
              "SOURCE", Routes.libpqUrl(source.withUrl(toSource.url())),
              "TARGET", Routes.libpqUrl(target.database().withUrl(toTarget.url()))));
    }

    /** The ways that copy, each into an empty target. */
    List<Lab.Way> copies(long rows, Lab.Action check, String... names) throws IOException {
      List<Lab.Way> ways = new ArrayList<>();
      for (String name : names) {
        Program program =
            switch (name) {
              case DUMP ->
                  shell("pg_dump --no-owner \"$SOURCE\" | psql -Xq -v ON_ERROR_STOP=1 \"$TARGET\"");
              case PGCOPYDB ->
                  shell(
                      "pgcopydb clone --no-owner --restart --dir \"$PWD/pgcopydb\" --source \"$SOURCE\" --target \"$TARGET\"");
              default -> tableferry("run");
            };
        ways.add(way(name, rows, program, this::empty, check));
      }
      return ways;
    }

    void empty() {
      if (target.database().type().equals("PostgreSQL")) {
        target
            .database()
            .execute("DROP SCHEMA IF EXISTS bench, " + Manifest.LEDGER + " CASCADE", "CHECKPOINT");
      } else {
        target.clear();
      }
    }

    Lab.Way way(String name, long rows, Program program, Lab.Action before, Lab.Action check) {
      return new Lab.Way(
          name,
          rows,
          program,
          before,
          () -> {
            Throttle.Traffic read = toSource.takeTraffic();
            Throttle.Traffic written = toTarget.takeTraffic();
            targetTraffic.put(name, written);
            System.out.printf(
                Locale.ROOT,
                "%s: %,d requests to the source and %,d to the target; %,d bytes to the target and %,d back%n",
                name,
                read.requests(),
                written.requests(),
                written.sent(),
                written.received());
            check.run();
          });
    }

    @Override
    public void close() throws IOException {
      toSource.close();
      toTarget.close();
      empty();
    }
  }

  void smallTables() throws IOException, InterruptedException {
    int tables = 100;
    int rows = 200;
    Database source = tables("small", tables, rows, number -> number % 2 == 1);
    try (Route route = new Route(source, lab.postgres(), Throttle.FULL_SPEED, true, ROUND_TRIP)) {
      List<Lab.Way> ways =
          route.copies(
              (long) tables * rows, arrived(source, tables), Routes.DEFAULTS, DUMP, PGCOPYDB);
      ways.add(route.way(PLAN, 0, route.tableferry("plan"), route::empty, () -> {}));
      String job = "100 small tables, 20 ms away";
      Map<String, Usage> found = lab.measure(job, lab.runs(), ways);
      for (String peer : List.of(DUMP, PGCOPYDB)) {
        lab.report().speedUp(job + ", against " + peer, found, Routes.DEFAULTS, peer, 1);
      }
      Usage plan = found.get(PLAN);
      if (plan != null) {
        lab.report().atMost(job + ", seconds to plan", plan.seconds(), 5);
      }
    }
  }

  void oneTable(String engine, Destination.Server target) throws IOException, InterruptedException {
    long rows = lab.rows();
    Lab own = lab.from(Bench.database(lab.source(), "bench_link_" + rows));
    SourceTable table = SourceTable.employees(own.source(), rows);
    try (Route route = new Route(own.source(), target, LINK_BYTES_PER_SECOND, true, ROUND_TRIP)) {
      Lab.Action arrived = own.arrived(table, target);
      List<Lab.Way> ways = route.copies(rows, arrived, Routes.DEFAULTS);
      ways.add(route.way(VERIFY, rows, route.tableferry("verify"), () -> {}, () -> {}));
      if (target.equals(lab.postgres())) {
        ways.addAll(route.copies(rows, arrived, PGCOPYDB));
      }
      String job = "Employee to " + engine + ", 20 ms and 100 Mbit/s";
      Map<String, Usage> found = lab.measure(job, lab.runs(), ways);
      lab.report().speedUp(job + ", against pgcopydb", found, Routes.DEFAULTS, PGCOPYDB, 1);

      Throttle.Traffic copy = route.targetTraffic.get(Routes.DEFAULTS);
      Throttle.Traffic verify = route.targetTraffic.get(VERIFY);
      Usage usage = found.get(Routes.DEFAULTS);
      if (copy != null && usage != null) {
        double percent = copy.sent() / 100.0;
        lab.report()
            .atLeast(
                job + ", % of the link's rate",
                100 * copy.sent() / usage.seconds() / LINK_BYTES_PER_SECOND,
                85);
        lab.report().atMost(job + ", % of the bytes that come back", copy.received() / percent, 2);
        if (verify != null) {
          lab.report().atMost(job + ", the same for verify", verify.received() / percent, 2);
        }
      }
    }
  }

  /** When each connection is slow, a step that only one worker does decides the time. */
  void foreignKeyGroup() throws IOException, InterruptedException {
    int tables = 50;
    int rows = Math.toIntExact(lab.rows() / 250);
    String job = "50 tables, 1 MB/s a connection";
    Map<String, Usage> found = new HashMap<>();
    for (String kind : List.of("untied", "tied")) {
      Database source = tables(kind, tables, rows, number -> kind.equals("tied") && number > 0);
      try (Route route =
          new Route(source, lab.postgres(), CONNECTION_BYTES_PER_SECOND, false, Duration.ZERO)) {
        found.putAll(
            lab.measure(
                job,
                lab.runs(),
                route.copies((long) tables * rows, arrived(source, tables), kind)));
      }
    }
    lab.report().slowDown("One foreign-key group against none", found, "tied", "untied", 1.2);
  }

  /** Each table has a key and an index. Some also have a foreign key to the table before them. */
  private Database tables(String name, int count, int rows, IntPredicate hasParent) {
    Database source = Bench.database(lab.source(), "bench_" + name);
    List<String> sql =
        new ArrayList<>(List.of("DROP SCHEMA IF EXISTS bench CASCADE", "CREATE SCHEMA bench"));
    for (int number = 0; number < count; number++) {
      sql.add(
          """
          CREATE TABLE bench.t%1$d (id integer PRIMARY KEY, parent integer %2$s, name varchar(40), made date);
          INSERT INTO bench.t%1$d SELECT n, 1 + n * 7 %% %3$d, md5(n::text), date '2020-01-01' + n %% 1000 FROM generate_series(1, %3$d) n;
          CREATE INDEX ON bench.t%1$d (parent)"""
              .formatted(
                  number, hasParent.test(number) ? "REFERENCES bench.t" + (number - 1) : "", rows));
    }
    sql.add("VACUUM (FREEZE, ANALYZE)");
    source.execute(sql.toArray(String[]::new));
    return source;
  }

  /** Compares the sum of all rows' hashes, and the numbers of indexes and constraints. */
  private Lab.Action arrived(Database source, int tables) {
    String summary =
        IntStream.range(0, tables)
            .mapToObj(number -> "TABLE bench.t" + number)
            .collect(
                joining(
                    " UNION ALL ",
                    """
                    SELECT count(*), sum(hashtext(every_row::text)),
                      (SELECT count(*) FROM pg_indexes WHERE schemaname = 'bench'),
                      (SELECT count(*) FROM pg_constraint WHERE connamespace = 'bench'::regnamespace AND convalidated)
                    FROM (""",
                    ") every_row"));
    return () -> {
      if (!lab.postgres().database().query(summary).equals(source.query(summary))) {
        throw new IllegalStateException("the " + tables + " tables arrived changed");
      }
    };
  }
}
