package io.tableferry.worker.support.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.Upload;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.hadoop.metadata.IndexReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** DuckDB reads what the encoder writes, over the ways in which a column chunk can turn out. */
class ParquetEncoderTest {
  private static final int ROWS = 30_000;
  private static final Database DUCK = new Database("DuckDB", "jdbc:duckdb:", null, null);

  @Test
  void dictionariesThatHoldOrOverflowAndAHugeValueKeepEveryRow(@TempDir Path folder)
      throws IOException {
    List<ParquetField> fields =
        List.of(
            ParquetField.int32("n"),
            ParquetField.text("few"),
            ParquetField.text("many"),
            ParquetField.bool("odd"),
            ParquetField.decimal("fixed", 9, 2),
            ParquetField.compactDecimal("compact", 9, 2),
            ParquetField.int64("none"),
            ParquetField.text("huge"));
    FileStore store =
        FileStore.open(
            ConnectionSpecs.withSecret(
                "lake", ConnectionType.valueOf("Directory"), folder.toUri().toString(), "none"),
            (secret, key) -> Optional.empty());
    Upload upload = store.upload("t.parquet");
    new ParquetEncoder(fields, rows(), ParquetEncoder.Purpose.Keep).writeFile(upload);
    upload.commit();

    String file = "'" + folder.resolve("t.parquet") + "'";
    assertThat(
            DUCK.number(
                """
        SELECT count(DISTINCT n) FROM %s WHERE few IS NOT DISTINCT FROM (CASE WHEN n %% 7 > 0 THEN repeat('é', n %% 3) END)
          AND many = 'v' || n AND odd = (n %% 2 = 1) AND fixed * 100 = n - 15000 AND compact = fixed AND none IS NULL
          AND huge = repeat('x', CASE WHEN n = 20000 THEN %d ELSE 1 END)"""
                    .formatted(file, PlainValues.HUGE_BYTES)))
        .isEqualTo(ROWS);
    // A wrong bound would have the reader skip the row.
    assertThat(
            DUCK.column(
                "SELECT stats_min_value || ' ' || stats_max_value FROM parquet_metadata("
                    + file
                    + ") WHERE path_in_schema IN ('n', 'few', 'fixed') ORDER BY row_group_id, column_id"))
        .containsExactly("0 20000", " éé", "-150.00 50.00", "20001 29999", " éé", "50.01 149.99");

    // Spark skips the pages that a column index calls empty, and DuckDB never looks.
    byte[] bytes = Files.readAllBytes(folder.resolve("t.parquet"));
    for (BlockMetaData group :
        ParquetFile.open(store.list("t").get(0).input(store), "t").rowGroups()) {
      for (ColumnChunkMetaData chunk : group.getColumns()) {
        IndexReference index = chunk.getColumnIndexReference();
        if (index != null) {
          assertThat(
                  Util.readColumnIndex(
                          new ByteArrayInputStream(
                              bytes, (int) index.getOffset(), index.getLength()))
                      .getNull_pages())
              .as("%s", chunk.getPath())
              .containsOnly(chunk.getPath().toDotString().equals("none"));
        }
      }
    }
  }

  private static RowReader rows() {
    return new RowReader() {
      private int next;

      @Override
      public boolean read(Batch batch) {
        for (batch.clear(); next < ROWS && !batch.full(); next++) {
          batch.column(0).setLong(next);
          if (next % 7 == 0) {
            batch.column(1).setNull();
          } else {
            batch.column(1).setText("é".repeat(next % 3));
          }
          batch.column(2).setText("v" + next);
          batch.column(3).setLong(next % 2);
          batch.column(4).setDecimal(next - 15_000, 2);
          batch.column(5).setDecimal(next - 15_000, 2);
          batch.column(6).setNull();
          batch.column(7).setText("x".repeat(next == 20_000 ? PlainValues.HUGE_BYTES : 1));
          batch.endRow();
        }
        return batch.size() > 0;
      }

      @Override
      public void close() {}
    };
  }
}
