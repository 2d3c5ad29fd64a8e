package io.tableferry.worker.support.parquet;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.engine.files.FileScenario;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.ValueText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalInputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that DuckDB and pyarrow wrote. src/test/resources/files/write.py made pyarrow's. */
class ParquetFileTest {
  private static final String[][] TYPES = {
    {"true", "true"},
    {"(-128)::TINYINT", "-128"},
    {"255::UTINYINT", "255"},
    {"65535::USMALLINT", "65535"},
    {"4294967295::UINTEGER", "4294967295"},
    {"18446744073709551615::UBIGINT", "18446744073709551615"},
    {"0.1::FLOAT", "0.1"},
    {"'NaN'::DOUBLE", "NaN"},
    {"-1.5::DECIMAL(4,2)", "-1.50"},
    {"-1.5::DECIMAL(18,2)", "-1.50"},
    {"-1.5::DECIMAL(38,20)", "-1.50000000000000000000"},
    {"'Zoë 😀'", "Zoë 😀"},
    {"''", ""},
    {"'\\x00\\xFF'::BLOB", "00ff"},
    {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    {"DATE '0001-01-01'", "0001-01-01"},
    {"DATE '-infinity'", "-infinity"},
    {"TIME '23:59:59.999999'", "23:59:59.999999"},
    {"TIMESTAMP_MS '1969-12-31 23:59:59.999'", "1969-12-31T23:59:59.999"},
    {"TIMESTAMP '0001-01-01 00:00:00.000001'", "0001-01-01T00:00:00.000001"},
    {"TIMESTAMP_NS '1969-12-31 23:59:59.999999999'", "1969-12-31T23:59:59.999999999"},
    {"TIMESTAMPTZ '2024-01-01 01:00:00+01'", "2024-01-01T00:00:00Z"},
    {"TIMESTAMP 'infinity'", "infinity"}
  };

  @TempDir Path scratch;

  @ParameterizedTest
  @CsvSource({"uncompressed,V1", "snappy,V1", "gzip,V2", "zstd,V2", "lz4_raw,V1", "brotli,V1"})
  void readsEveryTypeAndCodec(String codec, String version) throws Exception {
    String values =
        Stream.of(TYPES)
            .map(type -> "CASE WHEN i % 3 > 0 THEN " + type[0] + " END")
            .collect(joining(", "));
    String expected = Stream.of(TYPES).map(type -> type[1]).collect(joining("|"));
    ParquetFile file =
        open(
            FileScenario.parquet(
                scratch,
                "SELECT i, i::TEXT AS text, " + values + " FROM range(5000) t(i)",
                ", ROW_GROUP_SIZE 2048, COMPRESSION %s, PARQUET_VERSION %s"
                    .formatted(codec, version)));

    assertThat(file.rowCount()).isEqualTo(5000);
    assertThat(rows(file))
        .isEqualTo(
            IntStream.range(0, 5000)
                .mapToObj(
                    row ->
                        row
                            + "|"
                            + row
                            + (row % 3 > 0 ? "|" + expected : "|null".repeat(TYPES.length)))
                .toList());
  }

  @Test
  void readsNestedValuesAcrossRowGroups() throws Exception {
    String query =
        "SELECT CASE WHEN i % 2 = 0 THEN [{'a': [i, NULL]}, NULL, {'a': []}, {'a': NULL}] END AS v, MAP {'k': i} AS m, MAP {[1]: 2} AS odd FROM range(3000) t(i)";
    ParquetFile file =
        open(FileScenario.parquet(scratch, query, ", ROW_GROUP_SIZE 2048, PARQUET_VERSION V2"));

    assertThat(rows(file))
        .isEqualTo(
            IntStream.range(0, 3000)
                .mapToObj(
                    row ->
                        (row % 2 == 0
                                ? "[{\"a\":[" + row + ",null]},null,{\"a\":[]},{\"a\":null}]"
                                : "null")
                            + "|{\"k\":%d}".formatted(row))
                .toList());
  }

  @Test
  void readsLz4WithAndWithoutHadoopFrames() throws Exception {
    byte[] bare = {0x30, 'a', 'b', 'c'};
    byte[] framed = {0, 0, 0, 3, 0, 0, 0, 4, 0x30, 'a', 'b', 'c'};
    for (byte[] page : List.of(bare, framed)) {
      byte[] plain = new byte[3];
      assertThat(Codecs.unpack(CompressionCodecName.LZ4, page, 0, plain, 3, "f")).isEqualTo(3);
      assertThat(plain).containsExactly('a', 'b', 'c');
    }
  }

  @Test
  void readsInt96AndSecondVersionPages() throws Exception {
    assertThat(rows(open(sample("v2.parquet"))))
        .containsExactly(
            "1|1500-01-01|1850-01-01T00:00:00.000000001|-0.01|a|null",
            "2|2024-02-29|2024-02-29T23:59:59.999999999|null|null|null");
  }

  @Test
  void oldDatesInSparksLegacyCalendarAreUnreadable() throws Exception {
    assertThat(rows(open(sample("legacy.parquet"))))
        .containsExactly(
            "1|?|?|-0.01|a|null", "2|2024-02-29|2024-02-29T23:59:59.999999999|null|null|null");
  }

  @Test
  void damageIsNamedAndNeverRead() throws Exception {
    byte[] whole = sample("v2.parquet");
    List<String> rows = rows(open(whole));
    ParquetFile intact = open(whole);
    int refused = 0;
    for (long at = 4; at < 4 + intact.rowGroups().get(0).getCompressedSize(); at++) {
      byte[] damaged = whole.clone();
      damaged[(int) at] = (byte) ~damaged[(int) at];
      try {
        assertThat(rows(open(damaged))).as("byte " + at).isEqualTo(rows);
      } catch (MigrationException e) {
        assertThat(e).hasMessageStartingWith("f.parquet ");
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }

  private static byte[] sample(String name) throws IOException {
    return Resources.toByteArray(Resources.getResource("files/" + name));
  }

  private ParquetFile open(byte[] content) throws IOException {
    return ParquetFile.open(
        new LocalInputFile(Files.write(scratch.resolve("f.parquet"), content)), "f.parquet");
  }

  private static List<String> rows(ParquetFile file) {
    List<Column> columns = file.withNested();
    List<String> rows = new ArrayList<>();
    Batch batch = new Batch(columns.size());
    try (RowReader reader = file.readAs(columns, 0, file.rowGroups().size())) {
      while (reader.read(batch)) {
        IntStream.range(0, batch.size())
            .forEach(
                row ->
                    rows.add(
                        IntStream.range(0, columns.size())
                            .mapToObj(
                                index -> {
                                  ColumnVector values = batch.column(index);
                                  return values.isUnreadable(row)
                                      ? "?"
                                      : values.isNull(row)
                                          ? "null"
                                          : ValueText.of(columns.get(index).type(), values, row);
                                })
                            .collect(joining("|"))));
      }
    }
    return rows;
  }
}
