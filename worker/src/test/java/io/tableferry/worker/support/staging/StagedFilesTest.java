package io.tableferry.worker.support.staging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.storage.BlobStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StagedFilesTest {
  private static final Azurite STORAGE = Azurite.shared();
  private static final List<ParquetField> FIELDS = List.of(ParquetField.binary("b"));

  private final String container = STORAGE.newContainer();
  private final StagedFiles files =
      new StagedFiles(
          new BlobStore(
              ConnectionSpecs.withSecret(
                  "lake", ConnectionType.valueOf("AzureBlob"), container, "lake"),
              (secret, key) ->
                  Optional.of(STORAGE.accountKey()).filter(value -> key.equals("accountKey"))),
          "nonce");

  /** So many rows, each one batch. */
  private static RowReader rows(int count, Supplier<byte[]> value) {
    AtomicInteger left = new AtomicInteger(count);
    return new RowReader() {
      @Override
      public boolean read(Batch batch) {
        batch.clear();
        if (left.getAndDecrement() > 0) {
          batch.column(0).setBytes(value.get());
          batch.endRow();
        }
        return batch.size() > 0;
      }

      @Override
      public void close() {}
    };
  }

  @Test
  void theLoserOfAClaimDeletesItsFilesAndReportsTheWinner() {
    files.stage(1, FIELDS, rows(1, () -> new byte[1]), () -> Receipt.exact(Checksum.counted(1)));
    List<String> winners = STORAGE.blobs(container);

    assertThat(
            files.stage(
                1, FIELDS, rows(2, () -> new byte[1]), () -> Receipt.exact(Checksum.counted(2))))
        .isEqualTo(Receipt.exact(Checksum.counted(1)));

    assertThat(STORAGE.blobs(container)).hasSize(2).isEqualTo(winners);
    assertThat(files.receipt(10)).isEmpty();
  }

  @Test
  void aLargePartitionGoesIntoSeveralFilesThatHoldEveryRow(@TempDir Path folder) throws Exception {
    byte[] value = new byte[1 << 20];
    files.stage(0, FIELDS, rows(1030, () -> value), () -> Receipt.exact(Checksum.counted(1030)));

    assertThat(files.claimedFiles()).hasSize(2);
    for (StoredFile file : files.claimedFiles()) {
      String url = container + "/" + file.name();
      try (InputStream blob = URI.create(url + "?" + STORAGE.sasToken("r")).toURL().openStream()) {
        Files.copy(blob, folder.resolve(url.substring(url.lastIndexOf('/') + 1)));
      }
    }
    Database duck = new Database("DuckDB", "jdbc:duckdb:", null, null);
    assertThat(
            duck.number(
                "SELECT count(*) FROM '" + folder + "/*.parquet' WHERE octet_length(b) = 1048576"))
        .isEqualTo(1030);
  }

  @Test
  void anUploadThatWasCutShortIsNeverClaimedAndIsDeletedToo() {
    Random random = new Random(1);
    AtomicInteger read = new AtomicInteger();
    RowReader failing =
        rows(
            99,
            () -> {
              if (read.incrementAndGet() == 20) {
                throw new IllegalStateException("cut");
              }
              byte[] value = new byte[1 << 20];
              random.nextBytes(value);
              return value;
            });

    assertThatThrownBy(() -> files.stage(0, FIELDS, failing, () -> Receipt.exact(Checksum.EMPTY)))
        .hasMessage("cut");

    assertThat(files.receipts()).isEmpty();
    assertThat(STORAGE.blobs(container)).hasSize(1);
    files.delete();
    assertThat(STORAGE.blobs(container)).isEmpty();
  }
}
