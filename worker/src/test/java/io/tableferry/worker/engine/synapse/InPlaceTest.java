package io.tableferry.worker.engine.synapse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.files.FileScenario;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A source's files that the pool reads where they are. */
@Tag("slow")
class InPlaceTest {
  private static final String TRIPS =
      "SELECT i::INT AS id, TIMESTAMP_MS '2020-01-02 03:04:05.678' AS \"picked up\", DATE '2020-01-02' AS day, (i / 4)::DECIMAL(10,2) AS fare, i::SMALLINT AS seats, ['', 'a' || chr(10) || 'é', NULL][i] AS flag FROM range(%d, %d) t(i)";
  private static final String TABLE = "name: t, files: {path: trips}";

  private FileScenario files;
  private Scenario it;
  private FaultProxy proxy;

  @BeforeEach
  void start(@TempDir Path scratch) throws IOException {
    files = new FileScenario(Pool.standIn(), scratch).inBlobStorage();
    it = files.it;
    proxy = new FaultProxy(it.targetLogin.url());
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
  }

  @AfterEach
  void stop() throws IOException {
    proxy.close();
  }

  @Test
  void parquetIsLoadedWithoutStagingAndNotIfItChangesUnderThePool() throws Exception {
    files.putParquet("trips/1.parquet", TRIPS.formatted(1, 3), "");
    files.putParquet("trips/2.parquet", TRIPS.formatted(9, 10), "");
    it.targetTable(
        "t",
        "id bigint, [picked up] datetime2(7), day date, fare numeric(10,2), seats int, flag nvarchar(10)");
    assertThat(files.cli("plan", TABLE).assertSucceeded().out())
        .contains("reads the files in place");

    FaultProxy.Hold loading = proxy.holdRequest("trips/2.parquet'", 0);
    FutureTask<Outcome> run = new FutureTask<>(() -> files.run(TABLE));
    new Thread(run).start();
    loading.awaitReached();
    assertThat(Azurite.shared().blobs(it.staging.url()))
        .isNotEmpty()
        .noneMatch(name -> name.endsWith(".parquet"));
    files.putParquet("trips/2.parquet", TRIPS.formatted(3, 4), "");
    loading.release();
    run.get().assertFailed(Reason.SourceChanged, "trips/2.parquet has changed");
    assertThat(it.targetRows("t")).isEmpty();

    files.run(TABLE).assertSucceeded();
    assertThat(it.targetQuery("SELECT id, fare, flag FROM " + it.inTarget("t")))
        .containsExactlyInAnyOrder("1|0.25|", "2|0.50|a\né", "3|0.75|<null>");
    assertThat(Azurite.shared().blobs(it.staging.url())).isEmpty();
    // The source's files are still there.
    files.cli("verify", TABLE).assertSucceeded();
  }

  @Test
  void whatThePoolMightMisreadIsStaged() throws Exception {
    files.putParquet("fine.parquet", "SELECT TIMESTAMP '2020-01-02 03:04:05.678901' AS at", "");
    files.putParquet("byte.parquet", "SELECT 200::UTINYINT AS n", "");
    files.put("text.csv", "id,s\n1,\"\"\n2,\n");
    it.targetTable("c", "id int, s nvarchar(5)");
    it.targetOptions = ", method: CopyInto";
    String[] tables = {
      "name: a, files: {path: fine.parquet}",
      "name: b, files: {path: byte.parquet}",
      "name: c, files: {path: text.csv}"
    };

    assertThat(files.cli("plan", tables).assertSucceeded().out())
        .contains(
            "since column at is TIMESTAMP(MICROS",
            "since column n is INTEGER(8,false)",
            "blank lines in text")
        .doesNotContain("reads the files in place");
    files.run(tables).assertSucceeded();

    assertThat(it.targetRows("a")).containsExactly("2020-01-02 03:04:05.678901");
    assertThat(it.targetRows("b")).containsExactly("200");
    assertThat(it.targetRows("c")).containsExactlyInAnyOrder("1|", "2|<null>");
  }

  @Test
  void orcIsCountedFromItsFootersAndLoadedByThePool() throws Exception {
    for (String name : List.of("zlib.orc", "snappy.orc", "uncompressed.orc")) {
      files.put("trips/" + name, Resources.toByteArray(Resources.getResource("files/" + name)));
    }
    files.put("cut.orc", "ORC");

    files.run(TABLE).assertFailed(Reason.InvalidSpec, "verify is Checksum");
    it.spec.put("verify", "Count");
    files.run("name: t, files: {path: cut.orc}").assertFailed(Reason.UnreadableFile, "cut.orc");
    files
        .run(TABLE + ", columns: [{name: amount, targetType: 'decimal(9,1)'}]")
        .assertFailed(Reason.InvalidSpec, "column amount could be altered");
    assertThat(files.cli("plan", TABLE).assertSucceeded().out())
        .contains("about 6 ", "reads the files in place", "decimal(9,2)");
    files.run(TABLE).assertSucceeded();

    assertThat(proxy.timesSent("trips/zlib.orc' WITH (FILE_TYPE = 'ORC'")).isOne();
    assertThat(it.targetQuery("SELECT id, amount, name FROM " + it.inTarget("t")))
        .hasSize(6)
        .containsOnly("1|-0.01|a", "2|<null>|<null>");
  }

  @Test
  void orcOfManyTypesArrivesWholeOrNotAtAll(@TempDir Path scratch) throws Exception {
    files.put("trips/1.orc", orc(scratch, CompressionKind.ZLIB, 0, 1500));
    files.put("trips/2.orc", orc(scratch, CompressionKind.SNAPPY, 1500, 1502));
    files.put("trips/none.orc", orc(scratch, CompressionKind.NONE, 0, 0));
    it.spec.put("verify", "Count");
    String table = TABLE + ", partitioning: {count: 2}, columns: [{name: seen, allow: [Round]}]";

    files.cli("plan", table).assertSucceeded();

    // The pool reads a row more than the footers counted.
    FaultProxy.Hold loading = proxy.holdRequest("trips/2.orc'", 0);
    FutureTask<Outcome> run = new FutureTask<>(() -> files.run(table));
    new Thread(run).start();
    loading.awaitReached();
    files.put("trips/2.orc", orc(scratch, CompressionKind.SNAPPY, 1500, 1503));
    loading.release();
    run.get().assertFailed(Reason.SourceChanged, "trips/2.orc has changed");
    assertThat(it.targetTables()).doesNotContain("t");

    assertThat(files.run(table).assertSucceeded().out()).contains("1,503 rows");
    files.run(table).assertSucceeded();

    assertThat(it.targetQuery("SELECT id FROM " + it.inTarget("t")))
        .hasSize(1503)
        .doesNotHaveDuplicates();
    assertThat(
            it.targetQuery(
                "SELECT id, seats, km, fare, note, day, seen FROM "
                    + it.inTarget("t")
                    + " WHERE id >= 1500"))
        .containsExactlyInAnyOrder(
            "1500|-128|0.5|15.00||2020-01-02|2020-01-02 03:04:05.6789010",
            "1501|-128|0.5|15.01|a\né|2020-01-02|2020-01-02 03:04:05.6789010",
            "1502|-128|0.5|15.02|<null>|2020-01-02|2020-01-02 03:04:05.6789010");
    assertThat(Azurite.shared().blobs(it.staging.url())).isEmpty();
  }

  /** Rows with these ids, the last excluded, by Apache's writer. */
  private static byte[] orc(Path scratch, CompressionKind codec, int from, int to)
      throws IOException {
    Path file = scratch.resolve(UUID.randomUUID() + ".orc");
    TypeDescription schema =
        TypeDescription.fromString(
            "struct<id:bigint,paid:boolean,seats:smallint,km:double,fare:decimal(9,2),note:string,tag:binary,day:date,seen:timestamp>");
    Configuration settings = new Configuration(false);
    try (RawLocalFileSystem disk = new RawLocalFileSystem()) {
      disk.initialize(URI.create("file:///"), settings);
      try (Writer writer =
          OrcFile.createWriter(
              new org.apache.hadoop.fs.Path(file.toUri()),
              OrcFile.writerOptions(settings)
                  .fileSystem(disk)
                  .setSchema(schema)
                  .compress(codec)
                  .useUTCTimestamp(true))) {
        VectorizedRowBatch batch = schema.createRowBatch(Math.max(1, to - from));
        batch.reset();
        for (int id = from; id < to; id++) {
          int row = batch.size++;
          ((LongColumnVector) batch.cols[0]).vector[row] = id;
          ((LongColumnVector) batch.cols[1]).vector[row] = id % 2;
          ((LongColumnVector) batch.cols[2]).vector[row] = -128;
          ((DoubleColumnVector) batch.cols[3]).vector[row] = 0.5;
          ((DecimalColumnVector) batch.cols[4])
              .set(row, HiveDecimal.create(BigDecimal.valueOf(id, 2)));
          ((BytesColumnVector) batch.cols[5])
              .setVal(row, (id % 3 == 0 ? "" : "a\né").getBytes(UTF_8));
          batch.cols[5].noNulls = false;
          batch.cols[5].isNull[row] = id % 3 == 2;
          ((BytesColumnVector) batch.cols[6]).setVal(row, new byte[] {0, -1});
          ((LongColumnVector) batch.cols[7]).vector[row] = LocalDate.of(2020, 1, 2).toEpochDay();
          TimestampColumnVector seen = (TimestampColumnVector) batch.cols[8];
          seen.setIsUTC(true);
          seen.set(row, Timestamp.from(Instant.parse("2020-01-02T03:04:05.678901Z")));
        }
        writer.addRowBatch(batch);
      }
    }
    return Files.readAllBytes(file);
  }
}
