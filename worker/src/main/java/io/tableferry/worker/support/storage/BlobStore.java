package io.tableferry.worker.support.storage;

import static java.util.Objects.requireNonNullElse;

import com.azure.core.util.BinaryData;
import com.azure.core.util.Context;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.BlobProperties;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.BlobRequestConditions;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.CopyStatusType;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.options.BlobBeginCopyOptions;
import com.azure.storage.blob.options.BlockBlobSimpleUploadOptions;
import com.azure.storage.blob.specialized.BlockBlobClient;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.BlobAddress;
import io.tableferry.worker.support.azure.BlobErrors;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link FileStore} in Azure Blob storage. Names are relative to the connection's URL. */
public final class BlobStore implements FileStore, FileStore.Markers {
  private static final Duration COPY_POLL = Duration.ofMillis(250);

  private final ConnectionSpec connection;
  private final BlobAccess access;
  private final BlobAddress address;
  private final BlobContainerClient container;
  private final Optional<String> givenToken;

  public BlobStore(ConnectionSpec connection, Secrets secrets) {
    this.connection = connection;
    this.access = new BlobAccess(connection, secrets);
    this.address = access.address();
    this.container = access.container();
    this.givenToken = access.givenToken();
  }

  public BlobAccess access() {
    return access;
  }

  @Override
  public String url(String name) {
    return address.containerUrl() + "/" + address.folder() + name;
  }

  @Override
  public Map<String, Map<String, String>> marks(String prefix) {
    ListBlobsOptions options =
        new ListBlobsOptions()
            .setPrefix(path(prefix))
            .setDetails(
                new BlobListDetails().setRetrieveMetadata(true).setRetrieveUncommittedBlobs(true));
    return call(
        () -> {
          Map<String, Map<String, String>> blobs = new TreeMap<>();
          container
              .listBlobs(options, null)
              .forEach(
                  blob ->
                      blobs.put(
                          blob.getName().substring(address.folder().length()),
                          requireNonNullElse(blob.getMetadata(), Map.of())));
          return blobs;
        });
  }

  @Override
  public Map<String, String> metadata(String name) {
    return call(() -> blob(name).getProperties().getMetadata());
  }

  @Override
  public void markIfAbsent(String name, Map<String, String> metadata) {
    putIfAbsent(name, new byte[0], metadata);
  }

  @Override
  public void createIfAbsent(String name, byte[] content) {
    putIfAbsent(name, content, Map.of());
  }

  private void putIfAbsent(String name, byte[] content, Map<String, String> metadata) {
    BlockBlobSimpleUploadOptions mark =
        new BlockBlobSimpleUploadOptions(BinaryData.fromBytes(content))
            .setMetadata(metadata)
            .setRequestConditions(ifAbsent());
    tolerating(BlobStore::isTaken, () -> blob(name).uploadWithResponse(mark, null, Context.NONE));
  }

  @Override
  public List<StoredFile> list(String prefix) {
    ListBlobsOptions options =
        new ListBlobsOptions()
            .setPrefix(path(prefix))
            .setDetails(new BlobListDetails().setRetrieveMetadata(true));
    return call(
        () ->
            container.listBlobs(options, null).stream()
                .filter(blob -> !isFolder(blob.getName(), blob.getMetadata()))
                .map(
                    blob ->
                        new StoredFile(
                            blob.getName().substring(address.folder().length()),
                            blob.getProperties().getContentLength(),
                            version(blob.getProperties().getETag())))
                .sorted(Comparator.comparing(StoredFile::name))
                .toList());
  }

  @Override
  public Optional<StoredFile> find(String name) {
    return properties(name)
        .filter(blob -> !isFolder(name, blob.getMetadata()))
        .map(blob -> new StoredFile(name, blob.getBlobSize(), version(blob.getETag())));
  }

  /** ADLS Gen2 lists its folders as empty blobs, and some tools write such blobs too. */
  private static boolean isFolder(String name, @Nullable Map<String, String> metadata) {
    return name.endsWith("/")
        || (metadata != null && Boolean.parseBoolean(metadata.get("hdi_isfolder")));
  }

  /** An ETag has quotes in a response header, but none in a listing. */
  private static String version(String etag) {
    return etag.replace("\"", "");
  }

  private Optional<BlobProperties> properties(String name) {
    return tolerating(BlobStore::isMissing, () -> blob(name).getProperties());
  }

  @Override
  public void read(StoredFile file, long position, ByteBuffer into) {
    if (!into.hasRemaining()) {
      return;
    }
    OutputStream sink =
        new OutputStream() {
          @Override
          public void write(int value) {
            into.put((byte) value);
          }

          @Override
          public void write(byte[] bytes, int from, int length) {
            into.put(bytes, from, length);
          }
        };
    BlobRange range = new BlobRange(position, (long) into.remaining());
    BlobRequestConditions same = new BlobRequestConditions().setIfMatch('"' + file.version() + '"');
    Optional<?> response =
        tolerating(
            e -> isMissing(e) || e.getStatusCode() == 412,
            () ->
                blob(file.name())
                    .downloadStreamWithResponse(
                        sink, range, null, same, false, null, Context.NONE));
    if (response.isEmpty() || into.hasRemaining()) {
      throw FileNames.changed(connection, file);
    }
  }

  @Override
  public Upload upload(String name) {
    return new Upload() {
      private final List<String> blocks = new ArrayList<>();

      @Override
      protected void append(byte[] bytes) {
        String id = blockId(blocks.size());
        run(() -> blob(name).stageBlock(id, BinaryData.fromBytes(bytes)));
        blocks.add(id);
      }

      @Override
      protected void finish() {
        run(() -> blob(name).commitBlockList(blocks, true));
      }

      @Override
      protected void storeWhole(byte[] bytes) {
        run(() -> blob(name).upload(BinaryData.fromBytes(bytes), true));
      }
    };
  }

  /** Copies the blob on the server and waits until that ends. The old blob is not deleted. */
  @Override
  public boolean moveIfAbsent(String from, String to) {
    // A SAS must be repeated in the URL to copy from. Other credentials cover the whole account.
    String source = blob(from).getBlobUrl() + givenToken.map(token -> "?" + token).orElse("");
    BlobBeginCopyOptions options =
        new BlobBeginCopyOptions(source)
            .setDestinationRequestConditions(ifAbsent())
            .setPollInterval(COPY_POLL);
    tolerating(e -> e.getStatusCode() == 404 || isTaken(e), () -> blob(to).beginCopy(options));
    Optional<BlobProperties> copy = properties(to);
    while (copy.isPresent() && copy.get().getCopyStatus() == CopyStatusType.PENDING) {
      Uninterruptibles.sleepUninterruptibly(COPY_POLL);
      copy = properties(to);
    }
    CopyStatusType status = copy.map(BlobProperties::getCopyStatus).orElse(CopyStatusType.SUCCESS);
    if (status != CopyStatusType.SUCCESS) {
      // Delete the empty blob that a failed blob copy leaves, or it would block the next attempt.
      BlobRequestConditions same =
          new BlobRequestConditions().setIfMatch(copy.orElseThrow().getETag());
      run(() -> blob(to).deleteIfExistsWithResponse(null, same, null, Context.NONE));
      throw BlobErrors.failure(
          Reason.ServerBusy, connection, "Blob storage gave up copying to " + to + ". Try again.");
    }
    return copy.isPresent();
  }

  @Override
  public void delete(String name) {
    run(() -> blob(name).deleteIfExists());
  }

  private static BlobRequestConditions ifAbsent() {
    return new BlobRequestConditions().setIfNoneMatch("*");
  }

  private static boolean isTaken(BlobStorageException e) {
    return e.getStatusCode() == 409 || e.getStatusCode() == 412;
  }

  private static boolean isMissing(BlobStorageException e) {
    return e.getStatusCode() == 404 && !BlobErrorCode.CONTAINER_NOT_FOUND.equals(e.getErrorCode());
  }

  private String path(String name) {
    return address.folder() + FileNames.checked(connection, name);
  }

  /** Deepest names first, because ADLS Gen2 lists folders too, and deletes only empty ones. */
  @Override
  public void deleteAll(String prefix) {
    marks(prefix).keySet().stream().sorted(Comparator.reverseOrder()).forEach(this::delete);
  }

  private static String blockId(int number) {
    return Base64.getEncoder().encodeToString(Ints.toByteArray(number));
  }

  private BlockBlobClient blob(String name) {
    return container.getBlobClient(path(name)).getBlockBlobClient();
  }

  /** Sends a request. Returns empty if it is refused with the expected error. */
  private <R> Optional<R> tolerating(
      Predicate<BlobStorageException> expected, Supplier<R> request) {
    try {
      return Optional.of(request.get());
    } catch (RuntimeException e) {
      if (e instanceof BlobStorageException refusal && expected.test(refusal)) {
        return Optional.empty();
      }
      throw BlobErrors.translate(e, connection);
    }
  }

  private void run(Runnable request) {
    call(
        () -> {
          request.run();
          return true;
        });
  }

  private <R> R call(Supplier<R> request) {
    try {
      return request.get();
    } catch (RuntimeException e) {
      throw BlobErrors.translate(e, connection);
    }
  }

  @Override
  public Optional<Markers> markers() {
    return Optional.of(this);
  }
}
