package io.tableferry.worker.engine.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Parquet files whose columns are nested, or differ from file to file. DuckDB writes them. */
class ParquetSourceTest {
  private FileScenario files;
  private Scenario it;

  @BeforeEach
  void start(@TempDir Path scratch) throws IOException {
    files = new FileScenario(Postgres.SERVER, scratch);
    it = files.it;
  }

  @Test
  void filesMayGainColumnsAndWidenTypes() throws Exception {
    files.putParquet(
        "t/1.parquet",
        "SELECT -1 AS id, 99.5::DECIMAL(3,1) AS fee, 0.5::FLOAT AS f, -7 AS n, 4294967295::UINTEGER AS u, NULL::DOUBLE AS day, NULL AS never, TIMESTAMP_MS '2024-01-01 00:00:00.001' AS seen",
        "");
    files.putParquet(
        "t/2.parquet",
        "SELECT 'new' AS added, 5000000000 AS ID, 0.125::DECIMAL(4,3) AS fee, 0.1::DOUBLE AS f, 1.5::DOUBLE AS n, 0.5::DECIMAL(2,1) AS u, DATE '2024-02-29' AS day, NULL AS never, TIMESTAMP '2024-01-01 00:00:00.000001' AS seen",
        "");
    files.putParquet("lossy/1.parquet", "SELECT 1::BIGINT AS n", "");
    files.putParquet("lossy/2.parquet", "SELECT 1::DOUBLE AS n", "");
    files.putParquet("renamed/1.parquet", "SELECT 1 AS id, 2 AS old", "");
    files.putParquet("renamed/2.parquet", "SELECT 1 AS id, 2 AS new", "");
    files.putParquet("both/year=1/1.parquet", "SELECT 1 AS id", "");
    files.putParquet("both/year=2/2.parquet", "SELECT 1 AS id, 2 AS year", "");

    assertThat(
            files
                .run("name: t, files: {path: t}, columns: [{name: never, targetType: date}]")
                .assertSucceeded()
                .out())
        .contains("column added is missing from 1 of the 2 files");

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder(
            "<null>|-1|99.500|0.5|-7|4294967295.0|<null>|<null>|2024-01-01 00:00:00.001",
            "new|5000000000|0.125|0.1|1.5|0.5|2024-02-29|<null>|2024-01-01 00:00:00.000001");
    files
        .run(
            "name: a, files: {path: lossy}",
            "name: b, files: {path: renamed}",
            "name: c, files: {path: both}")
        .assertFailed(
            Reason.UnreadableFile,
            "lossy/2.parquet has column n as DOUBLE",
            "no file has all the columns",
            "one in a folder name");
  }

  @Test
  void nestedColumnsThatNoFileHasAllOfMustBeOmitted() throws Exception {
    files.putParquet("t/1.parquet", "SELECT 1 AS id, [1] AS kept, [1] AS a", "");
    files.putParquet("t/2.parquet", "SELECT 2 AS id, [2] AS kept, {'x': 2} AS b", "");
    String table = "name: t, files: {path: t}, columns: [{name: a, omit: true}%s]";

    files
        .run(table.formatted(""))
        .assertFailed(Reason.UnsupportedType, "column b", "no file has all the columns");
    files.run(table.formatted(", {name: b, omit: true}")).assertSucceeded();

    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|[1]", "2|[2]");
  }

  @Test
  void nestedValuesBecomeJsonOrArrays() throws Exception {
    String struct =
        "{'zz': [1e20::DOUBLE, 1e-7, 'NaN'], 'b': MAP {2: 'é\"' || chr(27), 1: NULL}, 'a': 1.50}";
    files.putParquet(
        "t.parquet",
        """
        SELECT %s AS j, %s AS jb, [[1, NULL], [3, 4]] AS grid,
          ['', 'null', NULL, 'a b', 'q"\\', 'é'] AS words, [1, 1e15, -1.5e-5, 0.001]::DOUBLE[] AS f,
          [TIMESTAMPTZ '2024-01-01 01:00:00.5+01'] AS times, ['\\xFF'::BLOB] AS bytes, [true] AS flags
        UNION ALL SELECT NULL, NULL, [], [], NULL, NULL, NULL, [NULL]"""
            .formatted(struct, struct),
        ", COMPRESSION brotli");
    files.putParquet("ragged.parquet", "SELECT [[1], [2, 3]] AS v", "");
    files.putParquet("round.parquet", "SELECT [0.1::DOUBLE] AS v", "");
    it.targetTable(
        "t",
        "j json, jb jsonb, grid bigint[], words text[], f float8[], times timestamptz[], bytes bytea[], flags bool[]");

    files.run("name: t, files: {path: t.parquet}").assertSucceeded();

    assertThat(
            it.targetQuery(
                "SELECT j::text, jb -> 'b' ->> '2' = 'é\"' || chr(27), grid::text, words::text, f::text, times[1] = '2024-01-01 00:00:00.5Z', bytes[1] = '\\xff', flags::text FROM %s WHERE j IS NOT NULL"
                    .formatted(it.inTarget("t"))))
        .containsExactly(
            "{\"zz\":[1.0E20,1.0E-7,\"NaN\"],\"b\":{\"2\":\"é\\\"\\u001B\",\"1\":null},\"a\":1.50}|t|{{1,NULL},{3,4}}|{\"\",\"null\",NULL,\"a b\",\"q\\\"\\\\\",é}|{1,1e+15,-1.5e-05,0.001}|t|t|{t}");
    assertThat(it.targetRows("t")).contains("<null>|<null>|{}|{}|<null>|<null>|<null>|{NULL}");
    files
        .run("name: a, files: {path: ragged.parquet}, columns: [{name: v, targetType: 'int[]'}]")
        .assertFailed(Reason.ValueDoesNotFit, "ragged.parquet, row 1", "differ in length");
    files
        .run("name: a, files: {path: round.parquet}, columns: [{name: v, targetType: 'real[]'}]")
        .assertFailed(Reason.UnsupportedType, "list of DOUBLE", "real[]");
  }
}
