package io.tableferry.bench;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.tableferry.bench.baselines.BareJdbc;
import io.tableferry.bench.baselines.SparkSql;
import io.tableferry.testkit.Database;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Compares Tableferry with Spark and with the floor, which is the least work that moves the rows.
 * All copy the same table in four partitions, two at a time.
 */
record Routes(Lab lab, String title, SourceTable table) {
  static final String DEFAULTS = "Tableferry";
  static final String COUNT = "Tableferry, verify: Count";
  static final String SPARK = "Spark";
  private static final String FLOOR = "Floor: ";

  void toParquet() throws IOException, InterruptedException {
    Destination.Folder lake = lab.lake();
    String job = title + " to Parquet";
    Lab.Way floor =
        new Lab.Way(
            FLOOR + "JDBC read alone",
            table.rows(),
            bareJdbc("", lab.source()),
            () -> {},
            () -> {
              if (!Files.readAllLines(lab.log()).contains(String.valueOf(table.rows()))) {
                throw new IllegalStateException("the bare read missed rows");
              }
            });
    Map<String, Usage> found =
        lab.measure(
            job,
            lab.runs(),
            List.of(
                tableferry(DEFAULTS, lake, ""),
                new Lab.Way(
                    SPARK,
                    table.rows(),
                    spark(
                        "INSERT OVERWRITE DIRECTORY '"
                            + lake.of(table)
                            + "' USING parquet SELECT * FROM source"),
                    lake::clear,
                    lab.arrived(table, lake)),
                floor));
    lab.report().speedUp(job + ", against Spark", found, DEFAULTS, SPARK, 2.4);
  }

  void toPostgres() throws IOException, InterruptedException {
    Database target = lab.postgres().database();
    String lanes =
        Lists.partition(table.queries(), 2).stream()
            .map(
                lane ->
                    lane.stream()
                        .map(
                            query ->
                                "psql -Xq \"$SOURCE\" -c 'COPY (%s) TO STDOUT (FORMAT binary)' | psql -Xq \"$TARGET\" -c 'COPY %s FROM STDIN (FORMAT binary)'"
                                    .formatted(query, table.qualified()))
                        .collect(joining("; ", "(", ") &")))
            .collect(joining(" "));
    Program pipes =
        new Program(
            List.of(
                "bash",
                "-c",
                "psql -Xq \"$TARGET\" -c '%s' || exit; %s wait; psql -Xq \"$TARGET\" -c '%s'"
                    .formatted(table.createTable(), lanes, table.createIndex())),
            Map.of("SOURCE", libpqUrl(lab.source()), "TARGET", libpqUrl(target)));
    toServer(
        "PostgreSQL",
        lab.postgres(),
        "&reWriteBatchedInserts=true",
        "two psql pipes",
        pipes,
        () -> {},
        2.8,
        0.88);
  }

  void toTds(Destination.Server server) throws IOException, InterruptedException {
    toServer(
        "TDS",
        server,
        ";useBulkCopyForBatchInsert=true;bulkCopyForBatchInsertTableLock=true",
        "SQLServerBulkCopy",
        bareJdbc(table.qualified(), server.database()),
        () -> server.database().execute(createTable(server)),
        1.6,
        0.93);
  }

  /** Every way ends with the same table and its index. */
  private void toServer(
      String engine,
      Destination.Server server,
      String sparkOptions,
      String floorName,
      Program floor,
      Lab.Action beforeFloor,
      double timesSpark,
      double shareOfFloor)
      throws IOException, InterruptedException {
    String job = title + " to " + engine;
    String url = withLogin(server.database());
    Program spark =
        spark(
            "CREATE TEMPORARY VIEW target USING jdbc OPTIONS (url '%s', dbtable '%s', batchsize 10000)"
                .formatted(url + sparkOptions, table.qualified()),
            "INSERT INTO target SELECT * FROM source",
            SparkSql.JDBC + url + "\n" + table.createIndex());
    Map<String, Usage> found =
        lab.measure(
            job,
            lab.runs(),
            List.of(
                tableferry(DEFAULTS, server, ""),
                tableferry(COUNT, server, ", verify: Count"),
                new Lab.Way(
                    SPARK,
                    table.rows(),
                    spark,
                    () -> {
                      server.clear();
                      server.database().execute(createTable(server));
                    },
                    lab.arrived(table, server)),
                new Lab.Way(
                    FLOOR + floorName,
                    table.rows(),
                    floor,
                    () -> {
                      server.clear();
                      beforeFloor.run();
                    },
                    lab.arrived(table, server))));
    lab.report().speedUp(job + ", against Spark", found, DEFAULTS, SPARK, timesSpark);
    lab.report()
        .speedUp(
            job + ", Count against " + floorName, found, COUNT, FLOOR + floorName, shareOfFloor);
  }

  /** With the types that Tableferry would choose. */
  private String createTable(Destination.Server server) {
    return server.database().type().equals("SqlServer")
        ? table.createTable().replace(" varchar", " nvarchar")
        : table.createTable();
  }

  private Lab.Way tableferry(String name, Destination destination, String settings)
      throws IOException {
    return lab.tableferry(
        name,
        table,
        destination,
        ", partitioning: {count: " + SourceTable.PARTITIONS + "}",
        ", parallelism: 2" + settings);
  }

  private Program spark(String... statements) throws IOException {
    List<String> sql =
        new ArrayList<>(
            List.of(
                "CREATE TEMPORARY VIEW source USING jdbc OPTIONS (url '%s', dbtable '%s', partitionColumn '%s', lowerBound 1, upperBound %d, numPartitions %d, fetchsize 10000)"
                    .formatted(
                        withLogin(lab.source()),
                        table.qualified(),
                        table.key(),
                        table.greatestKey(),
                        SourceTable.PARTITIONS)));
    sql.addAll(List.of(statements));
    List<String> options =
        new ArrayList<>(
            List.of(
                "-Xmx2g",
                "-XX:+UseParallelGC",
                "-Dspark.master=local[2]",
                "-Dspark.app.name=bench",
                "-Dspark.ui.enabled=false",
                "-Dspark.log.level=ERROR",
                "-Dspark.sql.datetime.java8API.enabled=true",
                "--add-modules=jdk.incubator.vector"));
    Stream.of(
            "java.lang",
            "java.lang.invoke",
            "java.nio",
            "java.util",
            "sun.nio.ch",
            "sun.util.calendar",
            "jdk.internal.ref")
        .forEach(name -> options.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
    String classPath =
        Manifest.ROOT.resolve("bench/target/classes")
            + ":"
            + Files.readString(Manifest.ROOT.resolve("bench/spark/target/classpath"));
    return Program.java(
        classPath,
        options,
        SparkSql.class,
        sql,
        Map.of("SPARK_LOCAL_IP", "127.0.0.1", "SPARK_LOCAL_HOSTNAME", "localhost"));
  }

  private Program bareJdbc(String into, Database target) {
    List<String> arguments = new ArrayList<>(List.of(into, table.createIndex()));
    arguments.addAll(table.queries());
    return Program.java(
        System.getProperty("java.class.path"),
        List.of("-XX:+UseSerialGC"),
        BareJdbc.class,
        arguments,
        Map.of(BareJdbc.SOURCE, withLogin(lab.source()), BareJdbc.TARGET, withLogin(target)));
  }

  static String libpqUrl(Database database) {
    return withLogin(database).substring("jdbc:".length());
  }

  private static String withLogin(Database database) {
    String login =
        database.type().equals("SqlServer")
            ? ";packetSize=16000;user=%s;password=%s"
            : (database.url().contains("?") ? "&" : "?") + "user=%s&password=%s";
    return database.url() + login.formatted(database.username(), database.password());
  }
}
