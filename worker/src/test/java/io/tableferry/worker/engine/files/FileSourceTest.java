package io.tableferry.worker.engine.files;

import static io.tableferry.testkit.FaultPoints.POSTGRES_LOAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.FilesSpec;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.support.storage.FileStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which files make a table, and what is promised of them. */
class FileSourceTest {
  private FileScenario files;
  private Scenario it;

  @BeforeEach
  void start(@TempDir Path scratch) throws IOException {
    files = new FileScenario(Postgres.SERVER, scratch);
    it = files.it;
  }

  @Test
  void parquetInBlobStorageIsCutByRowGroupsAndMatchedByName() throws Exception {
    files.inBlobStorage();
    files.putParquet(
        "trips/2024/big.parquet",
        "SELECT i AS id, 'n' || i AS name, MAP {[i]: 1} AS list FROM range(10000) t(i)",
        ", ROW_GROUP_SIZE 2048");
    files.putParquet("trips/other.parquet", "SELECT 'last' AS NAME, 10000::BIGINT AS ID", "");
    files.putParquet("trips/none.parquet", "SELECT 1::BIGINT AS id, 'x' AS name WHERE false", "");
    files.put("trips/notes.md", "not a table");
    String table = "name: t, files: {path: 'trips/**/*.parquet'}, partitioning: {count: 4}";

    files.run(table).assertFailed(Reason.UnsupportedType, "column list", "nested MAP");
    files
        .run(table + ", columns: [{name: list, omit: true}, {name: id, targetType: 'numeric(4)'}]")
        .assertFailed(Reason.ValueDoesNotFit, "trips/other.parquet, row 1: column id");
    table += ", columns: [{name: list, omit: true}]";
    assertThat(files.cli("plan", table).assertSucceeded().out()).contains("4, by file", "10,001");
    it.spec.put("sampleRows", "7");
    assertThat(files.run(table).out()).contains("7 rows verified");
    it.spec.remove("sampleRows");
    files.run(table).assertSucceeded();

    assertThat(
            it.targetQuery(
                "SELECT count(*), count(DISTINCT id), count(*) FILTER (WHERE name = 'n' || id) FROM "
                    + it.inTarget("t")))
        .containsExactly("10001|10001|10000");
    files.cli("verify", table).assertSucceeded();
  }

  @Test
  void aWildcardMakesATableOfEachFile() throws Exception {
    files.putParquet("d/a.snappy.parquet", "SELECT 1 AS id, 'x' AS secret", "");
    files.put("d/more/b.v2.csv", "code,name\n2,two\n");
    files.put("d/c.csv", "id,secret\n3,x\n");
    files.put("d/more/c.tsv", "id\n4\n");
    files.put("d/notes.md", "not a table");
    it.spec.put("typeRules", "[{sourceType: text, targetType: text}]");
    String each =
        "name: '*', exclude: [notes], files: {path: d}, columns: [{name: secret, omit: true}]";

    files.run(each).assertFailed(Reason.InvalidSpec, "d/c.csv and d/more/c.tsv would both");
    files.run("name: 'x*', files: {path: d}").assertFailed(Reason.TableNotFound, "no file at d");
    files.run(each, "name: c, files: {path: d/c.csv}").assertSucceeded();

    assertThat(it.targetRows("a")).containsExactly("1");
    assertThat(it.targetRows("b.v2")).containsExactly("2|two");
    assertThat(it.targetRows("c")).containsExactly("3");
  }

  @Test
  void aTablesOwnEntryTakesTheWildcardsSettingsForItsFile() throws Exception {
    files.put("d/Prices.csv", "UnitPrice;Note\n5;n/a\n");
    it.targetTable("prices", "unit_price int, remark text(9)");
    it.targetOptions = ", names: SnakeCase";

    files
        .run(
            "name: Prices, files: {path: d/Prices.csv}, columns: [{name: Note, targetName: remark}]",
            "name: '*', files: {path: d, nullText: n/a}")
        .assertSucceeded();

    assertThat(it.targetRows("prices")).containsExactly("5|<null>");
  }

  @Test
  void columnsInTheNamesOfFoldersAreLoaded() throws Exception {
    files.putParquet("p/year=2024/city=A%2FB+C/0.parquet", "SELECT 1 AS id", "");
    files.putParquet("p/year=__HIVE_DEFAULT_PARTITION__/city=100%/0.parquet", "SELECT 2 AS id", "");
    files.put("c/year=2024/0.csv", "id\n3\n4\n");
    it.targetTable("c", "year smallint, id int");

    files
        .run(
            "name: p, files: {path: p}, columns: [{name: year, targetType: integer}]",
            "name: c, files: {path: 'c/*/*.csv'}")
        .assertSucceeded();

    assertThat(it.targetRows("p")).containsExactlyInAnyOrder("1|2024|A/B+C", "2|<null>|100%");
    assertThat(it.targetRows("c")).containsExactlyInAnyOrder("2024|3", "2024|4");
  }

  @Test
  void textReplacesAndAppendsInSqlServer(@TempDir Path scratch) throws Exception {
    FileScenario into = new FileScenario(SqlServer.SERVER, scratch);
    into.it.targetTable(
        "t", "id tinyint, name nchar(3), cost money, at datetimeoffset(7)", "9, NULL, NULL, NULL");
    into.put("t.csv", "ID;Name;Cost;At\n200;é  ;1.25;2024-06-01T12:00:00.1234567+05:30\n");

    for (String mode : List.of("Replace", "Append")) {
      into.it.mode = mode;
      into.it.spec.put("runId", mode);
      into.run("name: t, files: {path: t.csv}").assertSucceeded();
    }

    assertThat(into.it.targetRows("t"))
        .hasSize(2)
        .containsOnly("200|é  |1.2500|2024-06-01 12:00:00.1234567 +05:30");
  }

  @Test
  void textBecomesParquet(@TempDir Path lake) throws Exception {
    it.targetLogin = new Database("Directory", lake.toUri().toString(), "", "");
    files.put("t.csv", "id,cost\n1,1.25\n");

    files
        .run(
            "name: t, files: {path: t.csv}, columns: [{name: id, targetType: int}, {name: cost, targetType: 'decimal(9,2)'}]")
        .assertSucceeded();

    assertThat(
            new Database("DuckDB", "jdbc:duckdb:", null, null)
                .column(
                    "SELECT typeof(cost) || cost FROM '%s/%s/t/*.parquet'"
                        .formatted(lake, it.targetSchema)))
        .containsExactly("DECIMAL(9,2)1.25");
  }

  @Test
  void aFileThatAppearsOrChangesMidRunStopsThePublish() throws Exception {
    it.targetTable("t", "id int, n int");
    files.put("a.csv", "id,n\n1,1\n");
    String table = "name: t, files: {path: '*.csv'}";

    whileLoading(table, "b.csv", "id,n\n2,2\n")
        .assertFailed(Reason.SourceChanged, "b.csv has appeared");
    whileLoading(table, "b.csv", "id,n\n2,22\n")
        .assertFailed(Reason.SourceChanged, "b.csv", "changed");
    assertThat(it.targetRows("t")).isEmpty();

    it.spec.put("consistency", "PerPartition");
    assertThat(whileLoading(table, "c.csv", "id,n\n3,3\n").assertSucceeded().out())
        .contains("c.csv has appeared")
        .doesNotContain("Unchanged");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|1", "2|22");
  }

  @Test
  void partitionsOfAnEarlierVersionAreNotResumed() throws Exception {
    it.targetTable("t", "id int, n int");
    it.spec.put("parallelism", "1");
    files.put("a.csv", "id,n\n1,1\n");
    files.put("b.csv", "id,n\n2,x\n");
    String table = "name: t, files: {path: '*.csv'}, partitioning: {count: 2}";
    files.run(table).assertFailed(Reason.ValueDoesNotFit, "b.csv, line 2");

    rewriteQuietly("a.csv", "id,n\n1,3\n");
    rewriteQuietly("b.csv", "id,n\n2,4\n");
    files.run(table).assertSucceeded();

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|3", "2|4");
  }

  @Test
  void aRewriteThatKeepsSizeAndTimeIsNoticed() throws Exception {
    files.put("a.csv", "id\n1\n");
    FileStore store =
        FileStore.open(
            new ObjectMapper()
                .convertValue(
                    Map.of("name", "f", "type", "Directory", "url", files.folder.toUri() + ""),
                    ConnectionSpec.class),
            null);
    FileCatalog catalog = new FileCatalog(store);
    Supplier<FileList> listing =
        () -> catalog.list(FilesSpec.at("a.csv"), List.of(), List.of(), note -> {});
    FileList listed = listing.get();
    String json = LedgerJson.write(listed);
    FileList released =
        LedgerJson.read(json.replaceFirst(",\"changeTime\":\"[^\"]+\"", ""), FileList.class);
    assertThat(released).isNotEqualTo(listed);
    assertThat(released.serves(listed)).isTrue();
    assertThat(catalog.changeSince(released)).isEmpty();

    // The file system's clock may not have advanced yet.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              rewriteQuietly("a.csv", "id\n2\n");
              return catalog.changeSince(listed).isPresent();
            });

    assertThat(listed.serves(listing.get())).isFalse();
    assertThatThrownBy(() -> FileSource.stored(listed.entries().get(0)).text(store))
        .hasMessageContaining("was changed");
  }

  /** Keeps the modification time, as cp -p and rsync do. */
  private void rewriteQuietly(String name, String text) throws IOException {
    FileTime before = Files.getLastModifiedTime(files.folder.resolve(name));
    files.put(name, text);
    Files.setLastModifiedTime(files.folder.resolve(name), before);
  }

  @Test
  void whatCannotWorkIsRefusedByName() throws Exception {
    files.putParquet("a/1.parquet", "SELECT 1 AS id, 2 AS fee", "");
    files.putParquet("a/2.parquet", "SELECT 1 AS id, 'x' AS fee", "");
    files.putParquet("a/3.parquet", "SELECT 1 AS id", "");
    files.putParquet("b/1.parquet", "SELECT 1 AS id, 2 AS tip", "");

    files.putParquet("delta/day=1/1.parquet", "SELECT 1 AS id", "");
    files.put("delta/_delta_log/0.json", "{}");
    files.put("cut.parquet", "PAR1 and no more");
    files.put("odd.dat", "");
    files.put("twins/a.csv", "id\n1\n");
    files.put("twins/a.csv.gz", "");
    files.putParquet("stream/9.parquet", "SELECT 1 AS id", "");
    files.put("stream/_spark_metadata/0", "v1");

    refused(
        "{path: a}", Reason.UnreadableFile, "a/2.parquet has column fee as STRING", "a/1.parquet");
    refused("{path: '*/1.parquet'}", Reason.UnreadableFile, "b/1.parquet has a column tip");

    refused("{path: 'delta/day=1/*.parquet'}", Reason.InvalidSpec, "Delta");
    refused("{path: stream}", Reason.InvalidSpec, "Spark streaming");
    refused("{path: twins}", Reason.InvalidSpec, "twins/a.csv.gz", "twice");
    refused("{path: cut.parquet}", Reason.UnreadableFile, "cut.parquet", "cut short");
    refused("{path: odd.dat}", Reason.InvalidSpec, "files.format");
    refused("{path: B}", Reason.TableNotFound, "matches no file");
    refused("{path: '../*'}", Reason.InvalidSpec, "not a path below");
    refused("{path: b, delimiter: ';'}", Reason.InvalidSpec, "settings for delimited text");
    refused("{path: b, dateFormat: dd/MM/yy}", Reason.InvalidSpec, "twoDigitYearsFrom");
    refused(
        "{path: b}, where: id > 0, partitioning: {column: id}, columns: [{name: id, expression: '1'}]",
        Reason.InvalidSpec,
        "Remove expression and partitioning.column and where");
  }

  @ParameterizedTest
  @CsvSource({
    "a,a,true",
    "a,a/b/c,true",
    "a/,a/b,true",
    "a,ab/c,false",
    "a/*.csv,a/b/c.csv,false",
    "a/**/*.csv,a/c.csv,true",
    "a/**/*.csv,a/b/c/d.csv,true",
    "a/**,a/b/c,true",
    "**,a,true",
    "a/**/*.csv,a/_tmp/d.csv,false",
    "a/*,a/.b.crc,false",
    "_a/_b*,_a/_b1,true",
    "*.csv,A.CSV,false",
    "a/y=*,a/y=1/b,true",
    "a.b,aXb,false"
  })
  void patterns(String path, String name, boolean taken) {
    assertThat(new PathPattern(path).takes(name)).isEqualTo(taken);
  }

  private void refused(String spec, Reason reason, String... words) throws IOException {
    files.run("name: t, files: " + spec).assertFailed(reason, words);
  }

  private Outcome whileLoading(String table, String name, String content) throws Exception {
    Database direct = it.targetLogin;
    try (FaultProxy proxy = new FaultProxy(direct.url())) {
      it.targetLogin = direct.withUrl(proxy.url());
      FaultProxy.Hold loading = proxy.holdRequest(POSTGRES_LOAD, 0);
      FutureTask<Outcome> run = new FutureTask<>(() -> files.run(table));
      new Thread(run).start();
      loading.awaitReached();
      files.put(name, content);
      loading.release();
      return run.get();
    } finally {
      it.targetLogin = direct;
    }
  }
}
