package io.tableferry.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures how time and memory grow with the size of a job. */
record Scaling(Lab lab) {
  private static final double CONNECTION_BYTES_PER_SECOND = 1e6;

  /** When each connection is slow, only more connections make a copy faster. */
  void throttledSource() throws IOException, InterruptedException {
    long rows = lab.rows() / 10;
    SourceTable even = SourceTable.employees(lab.source(), rows);
    SourceTable skewed =
        SourceTable.employees(
            lab.source(),
            "skewed",
            rows,
            "CASE WHEN n <= " + rows * 9 / 10 + " THEN n ELSE n * n * 1000 END");
    String job = "1 MB/s a connection";
    try (Throttle throttle = new Throttle(lab.source().url(), CONNECTION_BYTES_PER_SECOND, false)) {
      // The proxy alone determines the time of one partition, so one run is enough.
      Map<String, Usage> found =
          new HashMap<>(lab.measure(job, 1, List.of(behind(throttle, "one partition", even, 1))));
      found.putAll(
          lab.measure(
              job,
              lab.runs(),
              List.of(
                  behind(throttle, "32 partitions", even, 32),
                  behind(throttle, "32 partitions, skewed keys", skewed, 32))));
      lab.report()
          .speedUp("32 partitions against one", found, "32 partitions", "one partition", 13.7);
      lab.report()
          .slowDown(
              "Skewed keys against even ones",
              found,
              "32 partitions, skewed keys",
              "32 partitions",
              1.5);
    }
  }

  private Lab.Way behind(Throttle throttle, String name, SourceTable table, int partitions)
      throws IOException {
    return lab.tableferry(
        name,
        table.in(lab.source().withUrl(throttle.url())),
        lab.lake(),
        ", partitioning: {count: " + partitions + "}",
        ", parallelism: " + partitions);
  }

  /** Measures one worker's peak memory, with the launcher's default JVM options. */
  void memory() throws IOException, InterruptedException {
    SourceTable employees = SourceTable.employees(lab.source(), lab.rows());
    SourceTable tenfold =
        new SourceTable(
            lab.source(), "tenfold_" + lab.rows(), employees.columns(), "id", 10 * lab.rows());
    lab.source()
        .execute(
            "CREATE OR REPLACE VIEW "
                + tenfold.qualified()
                + " AS "
                + String.join(
                    " UNION ALL ", Collections.nCopies(10, "TABLE " + employees.qualified())));
    SourceTable wide =
        filled(
            "wide",
            20_000,
            IntStream.range(1, 1000)
                .mapToObj(column -> "c" + column + (column % 2 == 0 ? " integer" : " varchar(10)"))
                .toList(),
            IntStream.range(1, 1000)
                .mapToObj(column -> "n * " + column + " % 99991")
                .collect(joining(", ")));
    SourceTable large =
        filled(
            "large",
            5,
            List.of("body text"),
            "(SELECT repeat(string_agg(md5((n * piece)::text), ''), 100) FROM generate_series(1, 31250) piece)");
    String one = ", partitioning: {count: 1}";
    String alone = ", parallelism: 1";
    Map<String, Usage> found =
        lab.measure(
            "One worker",
            1,
            List.of(
                lab.tableferry("Employee to Parquet", employees, lab.lake(), one, alone),
                lab.tableferry("ten times the rows to Parquet", tenfold, lab.lake(), one, alone),
                lab.tableferry("1,000 columns to Parquet", wide, lab.lake(), one, alone),
                lab.tableferry("1,000 columns to PostgreSQL", wide, lab.postgres(), one, alone),
                lab.tableferry("100 MB values to Parquet", large, lab.lake(), one, alone),
                lab.tableferry("100 MB values to PostgreSQL", large, lab.postgres(), one, alone)));
    lab.report()
        .atMost(
            "A worker's highest peak, in MiB",
            found.values().stream().mapToDouble(Usage::peakMebibytes).max().orElse(0),
            512);
    lab.report()
        .slowDown(
            "Ten times the rows",
            found,
            "ten times the rows to Parquet",
            "Employee to Parquet",
            11);
  }

  private SourceTable filled(String name, int rows, List<String> columns, String values) {
    SourceTable table =
        new SourceTable(
            lab.source(),
            name,
            Stream.concat(Stream.of("id integer"), columns.stream()).toList(),
            "id",
            rows);
    table.createIfMissing(
        () ->
            lab.source()
                .execute(
                    "INSERT INTO "
                        + table.qualified()
                        + " SELECT n, "
                        + values
                        + " FROM generate_series(1, "
                        + rows
                        + ") n"));
    return table;
  }

  void growth() throws IOException, InterruptedException {
    SourceTable table = SourceTable.employees(lab.source(), lab.rows() / 10);
    Map<String, Usage> found =
        lab.measure(
            "Growth",
            1,
            List.of(partitions(table, 50), partitions(table, 500), tables(100), tables(1000)));
    lab.report().slowDown("Ten times the partitions", found, "500 partitions", "50 partitions", 11);
    lab.report().slowDown("Ten times the tables", found, "1000 tables", "100 tables", 11);
  }

  private Lab.Way partitions(SourceTable table, int count) throws IOException {
    return lab.tableferry(
        count + " partitions",
        table,
        lab.postgres(),
        ", partitioning: {count: " + count + "}",
        ", parallelism: 2");
  }

  private Lab.Way tables(int count) throws IOException {
    int rows = 100;
    List<String> names =
        IntStream.range(0, count).mapToObj(number -> "bench.of_" + count + "_" + number).toList();
    lab.source()
        .execute(
            names.stream()
                .map(
                    name ->
                        "CREATE TABLE IF NOT EXISTS "
                            + name
                            + " AS SELECT n, md5(n::text) FROM generate_series(1, "
                            + rows
                            + ") n")
                .toArray(String[]::new));
    Manifest manifest =
        new Manifest(
            Manifest.Connection.to(lab.source()),
            lab.postgres().connection(),
            "name: 'of_" + count + "_*'",
            ", parallelism: 2");
    return new Lab.Way(
        count + " tables",
        (long) rows * count,
        manifest.run(lab.folder()),
        lab.postgres()::clear,
        () -> {
          String sum =
              names.stream()
                  .map(name -> "TABLE " + name)
                  .collect(
                      joining(
                          " UNION ALL ",
                          "SELECT sum(n + hashtext(md5)::bigint) FROM (",
                          ") every_row"));
          if (lab.postgres().database().number(sum) != lab.source().number(sum)) {
            throw new IllegalStateException("the " + count + " tables arrived changed");
          }
        });
  }
}
