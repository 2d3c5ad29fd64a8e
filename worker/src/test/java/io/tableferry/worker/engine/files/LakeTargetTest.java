package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LakeTargetTest {
  private static final String T = "name: t, partitioning: {column: id, count: 3}";

  @TempDir Path scratch;

  @ParameterizedTest
  @EnumSource
  void createsAppendsAndReplaces(Lake.Kind kind) throws Exception {
    Lake lake = new Lake(kind, scratch);
    Scenario scenario = lake.scenario;
    scenario.sourceTable("t", "id int primary key, v text(5)", "1, 'a'", "5, ''", "9, NULL");
    scenario.sourceTable("none", "id int");
    assertThat(lake.cli("plan", T).assertSucceeded().out())
        .contains("string")
        .doesNotContain("bulk copy");
    assertThat(lake.files("")).isEmpty();
    scenario.spec.put("sampleRows", "2");
    assertThat(lake.run(T).out()).contains("2 rows verified");
    assertThat(lake.files("s/")).isEmpty();
    scenario.spec.clear();

    lake.run(T, "name: none").assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1|a", "5|", "9|null");
    assertThat(lake.query("none", "SELECT count(id) FROM FILES")).containsExactly("0");
    List<String> published = lake.files("");
    assertThat(lake.files("s/t/")).hasSize(3);
    assertThat(lake.run(T, "name: none").assertSucceeded().out()).contains("Published s.t: 3 rows");
    assertThat(lake.files("")).isEqualTo(published);
    lake.cli("verify", T, "name: none").assertSucceeded();
    Outcome.ofCli("report", "-o", "json", "-f", lake.manifest(T).toString()).assertReports(3, 3);

    lake.again("Create");
    lake.run(T).assertFailed(Reason.TargetNotEmpty);
    scenario.source.insert(scenario.inSource("none"), List.of("7"));
    lake.run("name: none").assertSucceeded();
    assertThat(lake.rows("none")).containsExactly("7");
    assertThat(lake.files("s/none/")).hasSize(1);

    lake.again("Append");
    lake.run(T + ", where: id > 1").assertSucceeded();
    lake.run(T + ", where: id > 1").assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1|a", "5|", "5|", "9|null", "9|null");
    lake.again("Append");
    lake.run(T + ", columns: [{name: v, omit: true}]")
        .assertFailed(Reason.TargetIncompatible, "column v");

    scenario
        .source
        .database()
        .execute("ALTER TABLE " + scenario.inSource("t") + " DROP v, ADD n bigint DEFAULT 4");
    lake.run(T).assertFailed(Reason.TargetIncompatible, "no column n");
    lake.again("Replace");
    scenario.targetOptions = ", allow: [ClearedColumns]";
    if (kind == Lake.Kind.AzureBlob) {
      lake.secret = Map.of("sasToken", Azurite.shared().sasToken("rwdlc"));
    }
    lake.run(T).assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1|4", "5|4", "9|4");
    lake.assertNothingLeft();

    lake.delete(lake.files("s/t/").get(0));
    assertThat(lake.cli("verify", T).exitCode()).isNotZero();
    lake.run(T).assertFailed(Reason.NewRunIdNeeded);
    for (String file : lake.files("s/t/")) {
      lake.delete(file);
    }
    scenario.spec.put("verify", "Count");
    lake.run(T).assertSucceeded();
    assertThat(lake.rows("t")).hasSize(3);
  }

  @Test
  void leavesAloneWhatIsNotAPlainTable() throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, scratch);
    lake.scenario.sourceTable("t", "id int primary key", "1");
    lake.put("s/t/notes.txt", new byte[1]);
    lake.run("name: t").assertFailed(Reason.TargetNotEmpty);
    lake.again("Replace");
    lake.run("name: t").assertFailed(Reason.TargetIncompatible, "notes.txt");
    lake.delete("s/t/notes.txt");
    lake.put("s/t/_delta_log/0.json", new byte[1]);
    lake.run("name: t").assertFailed(Reason.TargetIncompatible, "Delta");
    lake.delete("s/t/_delta_log/0.json");
    lake.putQuery("s/t/y=1/a.parquet", "SELECT 2 AS id");
    lake.run("name: t").assertFailed(Reason.TargetIncompatible, "subfolder y=1");
    lake.delete("s/t/y=1/a.parquet");
    lake.again("Upsert");
    lake.run("name: t").assertFailed(Reason.InvalidSpec, "Create, Replace or Append");
    lake.again("Append");
    lake.scenario.targetOptions = ", postSql: [SELECT 1]";
    lake.run("name: t").assertFailed(Reason.InvalidSpec, "runs no SQL");
    lake.scenario.targetOptions = "";
    assertThat(lake.files(""))
        .as("nothing but the record of the runIds")
        .allMatch(name -> name.matches("_tableferry/(format|runs)/.*"));

    lake.put("s/t/_SUCCESS", new byte[0]);
    lake.putQuery("s/t/a.parquet", "SELECT 2 AS id");
    lake.putQuery("s/t/b.parquet", "SELECT 'x' AS id");
    lake.run("name: t").assertFailed(Reason.TargetIncompatible, "b.parquet");
    lake.delete("s/t/b.parquet");
    lake.run("name: t").assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1", "2");
    lake.again("Replace");
    lake.run("name: t").assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1");
    assertThat(lake.files("s/t/")).hasSize(2).contains("s/t/_SUCCESS");

    lake.route = lake.url + "unmounted";
    lake.run("name: t").assertFailed(Reason.InvalidSpec, "mount its volume");
  }

  @ParameterizedTest
  @EnumSource
  void everyNameGetsAFolderOfItsOwn(Lake.Kind kind) throws Exception {
    Lake lake = new Lake(kind, scratch);
    lake.scenario.sourceTable("t", "id int", "1");
    Map<String, String> folders =
        Map.of(
            "../x",
            "~2E.~2Fx",
            "_a=b%",
            "~5Fa~3Db~25",
            "~5Fa",
            "~7E5Fa",
            "Order Details+.",
            "Order Details+~2E");
    lake.run(
            folders.keySet().stream()
                .map(name -> "name: t, targetName: " + Scenario.yaml(name))
                .toArray(String[]::new))
        .assertSucceeded();
    for (String folder : folders.values()) {
      assertThat(lake.rows(folder)).containsExactly("1");
    }
    lake.assertNothingLeft();
    lake.run("name: t, targetName: a", "name: t, targetName: A")
        .assertFailed(Reason.InvalidSpec, "both");
    lake.scenario.sourceTable("twins", "a int, \"A\" int");
    lake.run("name: twins").assertFailed(Reason.TargetIncompatible, "treat as the same name");
  }

  @Test
  void filesGoIntoFilesButNeverOverThemselves() throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, scratch);
    lake.scenario.sourceLogin = new Database("Directory", lake.url, "", "");
    lake.putQuery("in/a.parquet", "SELECT 1 AS id");
    lake.putQuery("in/b.parquet", "SELECT 2 AS id");
    lake.run("name: t, files: {path: in}").assertSucceeded();
    lake.again("Replace");
    for (String path : List.of("s/t", "s/t/*.parquet", "**/*.parquet", "*/t", "s/*", "s*")) {
      lake.run("name: t, files: {path: '" + path + "'}")
          .assertFailed(Reason.InvalidSpec, "reaches into");
    }
    assertThat(lake.rows("t")).containsExactly("1", "2");
  }

  @Test
  void noOtherSpellingLetsAReplaceDeleteItsSource() throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, scratch);
    Path root = Path.of(URI.create(lake.url));
    lake.putQuery("s/t/a.parquet", "SELECT 1 AS id, 2 AS kept");
    lake.again("Replace");
    lake.scenario.targetOptions = ", allow: [ClearedColumns]";
    String table = "name: t, files: {path: '%s'}, columns: [{name: kept, omit: true}]";
    Path alias = Files.createSymbolicLink(scratch.resolve("alias"), root);
    Files.createSymbolicLink(
        Files.createDirectory(root.resolve("in")).resolve("b.parquet"),
        root.resolve("s/t/a.parquet"));

    for (String url : List.of(alias.toUri().toString(), lake.url + "s/../")) {
      lake.scenario.sourceLogin = new Database("Directory", url, "", "");
      for (String path : List.of("s//t", "in")) {
        lake.run(table.formatted(path)).assertFailed(Reason.InvalidSpec, "reaches into");
      }
    }
    // As a second mount of the volume shows it.
    Path mount = Files.createDirectory(scratch.resolve("mount"));
    Files.createLink(mount.resolve("a.parquet"), root.resolve("s/t/a.parquet"));
    lake.scenario.sourceLogin = new Database("Directory", mount.toUri().toString(), "", "");
    lake.run(table.formatted("a.parquet")).assertFailed(Reason.InvalidSpec, "may be that file");

    assertThat(lake.rows("t")).containsExactly("1|2");
  }

  /** The testkit's reader of ORC brings libraries to the tests that the worker does not ship. */
  @Test
  void parquetIsReadAndWrittenWithoutHadoop() throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, scratch);
    lake.scenario.sourceLogin = new Database("Directory", lake.url, "", "");
    for (String codec : List.of("snappy", "gzip", "zstd", "lz4_raw")) {
      lake.put(
          "in/" + codec + ".parquet",
          FileScenario.parquet(scratch, "SELECT 1 AS id, 'a' AS s", ", COMPRESSION " + codec));
    }
    String shipped =
        Splitter.on(File.pathSeparator)
            .splitToStream(System.getProperty("java.class.path"))
            .filter(
                jar ->
                    !jar.matches(
                        ".*(hadoop-client|hive-storage|orc-core|orc-shims|snappy-java|zstd-jni|lz4-java).*"))
            .collect(Collectors.joining(File.pathSeparator));
    assertThat(shipped).isNotEqualTo(System.getProperty("java.class.path"));

    try (CliProcess run =
        new CliProcess(
            List.of("-cp", shipped),
            "run",
            "-f",
            lake.manifest("name: t, files: {path: in}").toString())) {
      run.finish().assertSucceeded();
    }

    assertThat(lake.rows("t")).hasSize(4).containsOnly("1|a");
  }

  @Test
  void postgresValuesArriveWithTheirTypes() throws Exception {
    assertArrive(
        new Lake(Lake.Kind.Directory, scratch),
        """
        boolean | true | BOOLEAN | true
        smallint | -32768 | SMALLINT | -32768
        int | 2147483647 | INTEGER | 2147483647
        bigint | 9223372036854775807 | BIGINT | 9223372036854775807
        real | 'NaN' | FLOAT | nan
        float8 | '-Infinity' | DOUBLE | -inf
        numeric(38,10) | -9999999999999999999999999999.9999999999 | DECIMAL(38,10) | -9999999999999999999999999999.9999999999
        numeric(4,2) | 0.5 | DECIMAL(4,2) | 0.50
        numeric(2,-3) | 12000 | DECIMAL(5,0) | 12000
        numeric | 1e40 + 1e-30 | VARCHAR | 10000000000000000000000000000000000000000.000000000000000000000000000001
        numeric(50,2) | 'NaN' | VARCHAR | NaN
        numeric | 1.5 | DECIMAL(9,3) | 1.500 | decimal(9,3)
        text | 'é😀' | VARCHAR | é😀
        jsonb | '{"a":1}' | JSON | {"a": 1}
        bytea | '\\x00ff' | BLOB | \\x00\\xFF
        uuid | 'f0112233-4455-6677-8899-aabbccddeeff' | VARCHAR | f0112233-4455-6677-8899-aabbccddeeff
        uuid | 'f0112233-4455-6677-8899-aabbccddeeff' | UUID | f0112233-4455-6677-8899-aabbccddeeff | uuid
        date | '1582-10-10' | DATE | 1582-10-10
        date | '0044-03-15 BC' | DATE | 0044-03-15 (BC)
        time | '24:00' | VARCHAR | 24:00:00
        time | '23:59:59.999999' | TIME | 23:59:59.999999 | time
        timestamp(6) | '0001-01-01 00:00:00.000001' | TIMESTAMP | 0001-01-01 00:00:00.000001
        timestamptz | '1970-01-01 01:59:59.999999+02' | TIMESTAMP WITH TIME ZONE | -1
        int[] | '{1,NULL}' | VARCHAR | {1,NULL}
        """);
  }

  @Test
  void sqlServerValuesArriveWithTheirTypes() throws Exception {
    assertArrive(
        new Lake(Lake.Kind.AzureBlob, SqlServer.SERVER, scratch),
        """
        bit | 1 | BOOLEAN | true
        tinyint | 255 | UTINYINT | 255
        money | -922337203685477.5808 | DECIMAL(19,4) | -922337203685477.5808
        nvarchar(9) | N'é😀' | VARCHAR | é😀
        binary(2) | 0x00ff | BLOB | \\x00\\xFF
        uniqueidentifier | 'f0112233-4455-6677-8899-aabbccddeeff' | VARCHAR | f0112233-4455-6677-8899-aabbccddeeff
        date | '0001-01-01' | DATE | 0001-01-01
        time(7) | '23:59:59.9999999' | VARCHAR | 23:59:59.9999999
        datetime2(7) | '9999-12-31 23:59:59.9999990' | TIMESTAMP | 9999-12-31 23:59:59.999999
        datetime2(7) | '9999-12-31 23:59:59.9999999' | VARCHAR | 9999-12-31T23:59:59.9999999 | string
        datetimeoffset(7) | '2020-01-01 00:00:00.0000001 +05:30' | VARCHAR | 2020-01-01T00:00:00.0000001+05:30 | string
        """);
  }

  /** A line is the source's type, a literal, DuckDB's type and text, and perhaps a targetType. */
  private static void assertArrive(Lake lake, String table) throws IOException {
    List<List<String>> cases = table.lines().map(Splitter.on(" | ")::splitToList).toList();
    List<String> columns = new ArrayList<>();
    List<String> settings = new ArrayList<>();
    List<String> reads = new ArrayList<>();
    for (List<String> line : cases) {
      String name = "c" + columns.size();
      columns.add(name + " " + line.get(0));
      if (line.size() > 4) {
        settings.add("{name: %s, targetType: '%s'}".formatted(name, line.get(4)));
      }
      String value = line.get(2).endsWith("ZONE") ? "epoch_us(" + name + ")" : name;
      reads.add(
          "SELECT typeof(%1$s), %2$s::varchar, (SELECT count(*) FROM FILES WHERE %1$s IS NULL) FROM FILES WHERE %1$s IS NOT NULL"
              .formatted(name, value));
    }
    lake.scenario.sourceTable(
        "t",
        String.join(", ", columns),
        cases.stream().map(line -> line.get(1)).collect(joining(", ")),
        String.join(", ", Collections.nCopies(cases.size(), "NULL")));
    String entry = "name: t, columns: " + settings;
    lake.run(entry).assertSucceeded();
    assertThat(lake.query("t", String.join(" UNION ALL ", reads)))
        .containsExactlyInAnyOrderElementsOf(
            cases.stream().map(line -> line.get(2) + "|" + line.get(3) + "|1").toList());
    assertThat(
            lake.query(
                "t",
                "SELECT DISTINCT stats_null_count FROM parquet_metadata(FILES) WHERE type NOT IN ('FLOAT', 'DOUBLE')"))
        .containsExactly("1");
    assertThat(lake.query("t", "SELECT key::varchar FROM parquet_kv_metadata(FILES)"))
        .containsExactly("org.apache.spark.version");
    lake.cli("verify", entry).assertSucceeded();
    lake.again("Append");
    lake.run(entry).assertSucceeded();
    assertThat(lake.query("t", "SELECT count(*) FROM FILES")).containsExactly("4");
  }

  @Test
  void whatParquetCannotHoldNeedsAnAllowedLoss() throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, SqlServer.SERVER, scratch);
    lake.scenario.sourceTable("t", "at datetimeoffset(7)", "'1970-01-01 02:00:00.0000019 +02:00'");
    lake.run("name: t").assertFailed(Reason.ValueDoesNotFit, "6 fractional digits");
    lake.run("name: t, columns: [{name: at, allow: [Truncate]}]")
        .assertFailed(Reason.ValueDoesNotFit, "DropOffset");
    assertThat(lake.files("s/")).isEmpty();
    lake.run("name: t, columns: [{name: at, allow: [Truncate, DropOffset]}]").assertSucceeded();
    assertThat(lake.query("t", "SELECT epoch_us(\"at\") FROM FILES")).containsExactly("1");
    lake.assertNothingLeft();

    lake = new Lake(Lake.Kind.Directory, scratch);
    lake.scenario.sourceTable(
        "t",
        "d date, n numeric(5,2), f float8",
        "'infinity', 1, 1",
        "NULL, 'NaN', 1",
        "NULL, 2, 1",
        "NULL, 3, 'NaN'");
    lake.run("name: t, columns: [{name: n, targetType: 'decimal(39,0)'}]")
        .assertFailed(Reason.InvalidSpec, "targetType");
    lake.scenario.spec.put("maxRejectedRows", "2");
    assertThat(lake.run("name: t").assertSucceeded().out()).contains("2 rejected");
    // Statistics must hide neither NaN nor the numbers beside it.
    assertThat(lake.query("t", "SELECT n FROM FILES WHERE f > 5")).containsExactly("3.00");
    assertThat(lake.query("t", "SELECT n FROM FILES WHERE f < 5")).containsExactly("2.00");
    assertThat(new String(lake.read("_tableferry/rejects/s/t/1/rejects.json"), UTF_8))
        .contains("infinity", "NaN");
  }
}
