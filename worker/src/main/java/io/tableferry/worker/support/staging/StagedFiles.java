package io.tableferry.worker.support.staging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.ReadPoint;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.parquet.ParquetEncoder;
import io.tableferry.worker.support.parquet.ParquetField;
import io.tableferry.worker.support.storage.BlobStore;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import io.tableferry.worker.support.storage.Upload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One copy's staging folder, with the files of every attempt. Each finished partition also has a
 * claim: a small record that says which attempt's files are valid. See
 * docs/internals/publish-protocols.md#staged-copy.
 */
public final class StagedFiles {
  private final FileStore store;
  private final FileStore.Markers markers;
  private final ParquetEncoder.Purpose purpose;
  private final String folder;

  /**
   * The record that one attempt has finished a partition. Only the first one is stored.
   *
   * @param detailed whether the receipt has more than a checksum, read point and timing, and is
   *     therefore stored in a file of its own
   */
  private record Claim(
      int partition,
      String attempt,
      int files,
      Checksum checksum,
      @Nullable ReadPoint readPoint,
      @Nullable CopyTiming timing,
      boolean detailed) {
    static Claim of(Map<String, String> metadata) {
      Function<String, String> field = name -> requireNonNull(metadata.get(name));
      return new Claim(
          Integer.parseInt(field.apply("partition")),
          field.apply("attempt"),
          Integer.parseInt(field.apply("files")),
          new Checksum(Long.parseLong(field.apply("rows")), field.apply("digest")),
          LedgerJson.readOrNull(metadata.get("moment"), ReadPoint.class),
          LedgerJson.readOrNull(metadata.get("timing"), CopyTiming.class),
          Boolean.parseBoolean(field.apply("detailed")));
    }

    Map<String, String> metadata() {
      Map<String, String> fields =
          new HashMap<>(
              Map.of(
                  "partition",
                  String.valueOf(partition),
                  "attempt",
                  attempt,
                  "files",
                  String.valueOf(files),
                  "rows",
                  String.valueOf(checksum.rows()),
                  "digest",
                  checksum.digest(),
                  "detailed",
                  String.valueOf(detailed)));
      if (readPoint != null) {
        fields.put("moment", LedgerJson.write(readPoint));
      }
      if (timing != null) {
        fields.put("timing", LedgerJson.write(timing));
      }
      return fields;
    }
  }

  /** Staging for files that a warehouse loads, and that are then deleted. */
  public StagedFiles(BlobStore store, String nonce) {
    this(store, "tableferry-" + nonce, ParquetEncoder.Purpose.Load);
  }

  private StagedFiles(FileStore store, String folder, ParquetEncoder.Purpose purpose) {
    this.store = store;
    this.markers = store.markers().orElseGet(() -> new JsonMarkers(store));
    this.folder = folder;
    this.purpose = purpose;
  }

  /** Staging for files that will become the target table. */
  public static StagedFiles toKeep(FileStore store, String folder) {
    return new StagedFiles(store, folder, ParquetEncoder.Purpose.Keep);
  }

  /** Writes a table file that has columns but no rows. */
  public static void writeEmpty(List<ParquetField> fields, Upload upload) {
    RowReader none =
        new RowReader() {
          @Override
          public boolean read(Batch batch) {
            return false;
          }

          @Override
          public void close() {}
        };
    new ParquetEncoder(fields, none, ParquetEncoder.Purpose.Keep).writeFile(upload);
  }

  /** The folder's name, with a final slash. */
  public String folder() {
    return folder + "/";
  }

  /** Checks that blobs can be listed and, if {@code mayWrite}, also written, read and deleted. */
  public static void probe(BlobStore store, boolean mayWrite) {
    // All planners use one name, so that the next planner deletes what a killed one left.
    String name = "tableferry-probe";
    store.marks(name);
    if (!mayWrite) {
      return;
    }
    store.markIfAbsent(name, Map.of());
    try {
      store.metadata(name);
    } catch (MigrationException e) {
      // "Not found" is fine: another planner deleted the blob, and that answer needs read access.
      if (e.reason() != Reason.StatementFailed) {
        throw e;
      }
    } finally {
      store.delete(name);
    }
  }

  public Map<Integer, Receipt> receipts() {
    return claims("").collect(Collectors.toMap(Claim::partition, this::receiptOf));
  }

  public Optional<Receipt> receipt(int partition) {
    return claims(number(partition)).map(this::receiptOf).findFirst();
  }

  /** The files of the attempt that finished each partition first, in partition order. */
  public List<StoredFile> claimedFiles() {
    List<String> claimed = claimedNames().toList();
    Map<String, StoredFile> present = present();
    if (!present.keySet().containsAll(claimed)) {
      throw new MigrationException(
          Reason.TargetChanged,
          "staged files were deleted from %s. Retry to copy the table again."
              .formatted(store.url(folder)));
    }
    return claimed.stream().map(name -> requireNonNull(present.get(name))).toList();
  }

  /** Whether all files of the finished partitions still exist. */
  public boolean intact() {
    List<String> claimed = claimedNames().toList();
    return present().keySet().containsAll(claimed);
  }

  private Map<String, StoredFile> present() {
    return Maps.uniqueIndex(store.list(folder + "/rows-"), StoredFile::name);
  }

  /**
   * Writes a partition's files, and records it as finished. If another attempt finished first,
   * deletes the new files and returns the other attempt's receipt.
   */
  public Receipt stage(
      int partition, List<ParquetField> fields, RowReader rows, Supplier<Receipt> receipt) {
    String attempt = UUID.randomUUID().toString();
    int files = 0;
    for (ParquetEncoder encoder = new ParquetEncoder(fields, rows, purpose);
        encoder.hasRows();
        files++) {
      Upload upload = store.upload(fileName(partition, attempt, files));
      encoder.writeFile(upload);
      upload.commit();
    }
    Receipt own = receipt.get();
    boolean detailed =
        !own.equals(Receipt.exact(own.checksum()).at(own.moment()).timed(own.timing()));
    if (detailed) {
      Upload upload = store.upload(receiptName(partition, attempt));
      upload.write(LedgerJson.write(own).getBytes(UTF_8));
      upload.commit();
    }
    String claim = claimPrefix() + number(partition);
    markers.markIfAbsent(
        claim,
        new Claim(partition, attempt, files, own.checksum(), own.moment(), own.timing(), detailed)
            .metadata());
    Claim winner = Claim.of(markers.metadata(claim));
    if (!winner.attempt().equals(attempt)) {
      store.deleteAll(filePrefix(partition, attempt));
    }
    return receiptOf(winner);
  }

  private Receipt receiptOf(Claim claim) {
    if (!claim.detailed()) {
      return Receipt.exact(claim.checksum()).at(claim.readPoint()).timed(claim.timing());
    }
    String name = receiptName(claim.partition(), claim.attempt());
    StoredFile file = store.find(name).orElseThrow(Ledger::lostRace);
    try {
      return LedgerJson.read(file.text(store), Receipt.class);
    } catch (MigrationException e) {
      // Another worker has finished the copy just now, and has deleted its folder.
      throw e.reason() == Reason.SourceChanged ? Ledger.lostRace() : e;
    }
  }

  private String receiptName(int partition, String attempt) {
    return filePrefix(partition, attempt) + "receipt.json";
  }

  public void delete() {
    store.deleteAll(folder);
  }

  private Stream<Claim> claims(String startOfNumber) {
    return markers.marks(claimPrefix() + startOfNumber).values().stream().map(Claim::of);
  }

  private Stream<String> claimedNames() {
    return claims("")
        .flatMap(
            claim ->
                IntStream.range(0, claim.files())
                    .mapToObj(file -> fileName(claim.partition(), claim.attempt(), file)));
  }

  private String claimPrefix() {
    return folder + "/claim-";
  }

  private String filePrefix(int partition, String attempt) {
    return folder + "/rows-" + number(partition) + "-" + attempt + "-";
  }

  private String fileName(int partition, String attempt, int file) {
    return filePrefix(partition, attempt) + file + ".parquet";
  }

  /** Pads the number, so that no partition's number is a prefix of another's. */
  private static String number(int partition) {
    return Strings.padStart(String.valueOf(partition), 6, '0');
  }
}
