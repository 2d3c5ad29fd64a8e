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
 * One copy's folder: the files of every attempt, and for each finished partition a claim that says
 * whose files count. See docs/internals/publish-protocols.md#staged-copy.
 */
public final class StagedFiles {
  private final FileStore store;
  private final CommitMarkers marks;
  private final ParquetEncoder.Purpose purpose;
  private final String folder;

  /**
   * Kept among the {@link CommitMarkers}.
   *
   * @param detailed whether the receipt has more than a checksum, a moment and a timing, and so is
   *     in a blob of its own
   */
  private record Claim(
      int partition,
      String attempt,
      int files,
      Checksum checksum,
      @Nullable ReadPoint moment,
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
      if (moment != null) {
        fields.put("moment", LedgerJson.write(moment));
      }
      if (timing != null) {
        fields.put("timing", LedgerJson.write(timing));
      }
      return fields;
    }
  }

  /** For files that a warehouse loads. */
  public StagedFiles(BlobStore store, String nonce) {
    this(store, "tableferry-" + nonce, ParquetEncoder.Purpose.Load);
  }

  private StagedFiles(FileStore store, String folder, ParquetEncoder.Purpose purpose) {
    this.store = store;
    this.marks = CommitMarkers.in(store);
    this.folder = folder;
    this.purpose = purpose;
  }

  /** For files that will be the table. */
  public static StagedFiles toKeep(FileStore store, String folder) {
    return new StagedFiles(store, folder, ParquetEncoder.Purpose.Keep);
  }

  /** Writes a file to keep, which has columns and no rows. */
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

  /** Ends in a slash. */
  public String folder() {
    return folder + "/";
  }

  /**
   * Fails unless blobs can be listed and, if it may try, written, read and deleted. It leaves none.
   */
  public static void probe(BlobStore store, boolean mayWrite) {
    // One name for all planners, so that the next deletes what a killed one left.
    String name = "tableferry-probe";
    store.marks(name);
    if (!mayWrite) {
      return;
    }
    store.markIfAbsent(name, Map.of());
    try {
      store.metadata(name);
    } catch (MigrationException e) {
      // A blob that is not found was deleted by another planner, and that answer took the right to
      // read.
      if (e.reason() != Reason.StatementFailed) {
        throw e;
      }
    } finally {
      store.deleteAll(name);
    }
  }

  public Map<Integer, Receipt> receipts() {
    return claims("").collect(Collectors.toMap(Claim::partition, this::receiptOf));
  }

  public Optional<Receipt> receipt(int partition) {
    return claims(number(partition)).map(this::receiptOf).findFirst();
  }

  /** The files that count, in the order of their partitions. */
  public List<StoredFile> claimedFiles() {
    List<String> claimed = claimedNames().toList();
    Map<String, StoredFile> present = present();
    if (!present.keySet().containsAll(claimed)) {
      throw new MigrationException(
          Reason.TargetChanged,
          "staged files were deleted from "
              + store.url(folder)
              + ". Retry to copy the table again.");
    }
    return claimed.stream().map(name -> requireNonNull(present.get(name))).toList();
  }

  /** Whether every claimed file is still there. */
  public boolean intact() {
    List<String> claimed = claimedNames().toList();
    return present().keySet().containsAll(claimed);
  }

  private Map<String, StoredFile> present() {
    return Maps.uniqueIndex(store.list(folder + "/rows-"), StoredFile::name);
  }

  /**
   * Writes a partition's files and claims it. Returns the receipt that stands, which may be another
   * attempt's.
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
    marks.putIfAbsent(
        claim,
        new Claim(partition, attempt, files, own.checksum(), own.moment(), own.timing(), detailed)
            .metadata());
    Claim winner = Claim.of(marks.get(claim));
    if (!winner.attempt().equals(attempt)) {
      store.deleteAll(filePrefix(partition, attempt));
    }
    return receiptOf(winner);
  }

  private Receipt receiptOf(Claim claim) {
    return claim.detailed()
        ? LedgerJson.read(
            store.text(
                store
                    .find(receiptName(claim.partition(), claim.attempt()))
                    .orElseThrow(Ledger::lostRace)),
            Receipt.class)
        : Receipt.exact(claim.checksum()).at(claim.moment()).timed(claim.timing());
  }

  private String receiptName(int partition, String attempt) {
    return filePrefix(partition, attempt) + "receipt.json";
  }

  public void delete() {
    store.deleteAll(folder);
  }

  private Stream<Claim> claims(String startOfNumber) {
    return marks.startingWith(claimPrefix() + startOfNumber).stream().map(Claim::of);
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

  /** All of one length, so that none is the start of another. */
  private static String number(int partition) {
    return Strings.padStart(String.valueOf(partition), 6, '0');
  }
}
