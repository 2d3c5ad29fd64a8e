package io.tableferry.worker.support.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.worker.spi.Secrets;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.parquet.io.InputFile;

/**
 * The files under an AzureBlob or Directory connection's URL, by names that are relative to it and
 * cannot lead out of it. Safe for use by many threads. Every failure is a {@link
 * MigrationException}, also from the streams.
 */
public interface FileStore {
  static FileStore open(ConnectionSpec connection, Secrets secrets) {
    return connection.type().has(Trait.Mounted)
        ? new DirectoryStore(connection)
        : new BlobStore(connection, secrets);
  }

  /** Holds no credential. */
  String url(String name);

  /** The same text for every spelling of one place, whichever connection or link leads there. */
  default String location(String name) {
    return url(name);
  }

  /** The files at any depth whose names start so, in order of name. Folders are not files. */
  List<StoredFile> list(String prefix);

  Optional<StoredFile> find(String name);

  /** Fills the buffer from that position on. Fails with SourceChanged if that version is gone. */
  void read(StoredFile file, long position, ByteBuffer into);

  /** Streams one version of a file. It holds nothing open. */
  default InputStream read(StoredFile file) {
    return new RangedStream(this, file, RangedStream.WHOLE_FILE_BUFFER);
  }

  /** All of a small file in UTF-8. */
  default String text(StoredFile file) {
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(file.size()));
    read(file, 0, bytes);
    return UTF_8.decode(bytes.flip()).toString();
  }

  default InputFile inputFile(StoredFile file) {
    return new RangedStream.Input(this, file);
  }

  /** Starts a file under a name that nobody else writes. */
  Upload upload(String name);

  /**
   * Writes a file that is alone in its folder, unless it is there. Does not say whether it wrote: a
   * request that is sent again is refused because of its own success.
   */
  void createIfAbsent(String name, byte[] content);

  /**
   * Gives a file a second name in one request, unless that is taken; the first name may go. Nothing
   * appears once the first name has been deleted, however late the request comes.
   *
   * @return whether there is now a file of the second name
   */
  boolean moveIfAbsent(String from, String to);

  /** Whether a folder could come to have this name in one step, with nothing replaced. */
  default boolean canRenameFolderTo(String folder) {
    return false;
  }

  /**
   * Only where {@link #canRenameFolderTo} has said so. Does nothing if the first is gone, or the
   * second has something in it.
   */
  default void renameFolder(String from, String to) {
    throw new UnsupportedOperationException();
  }

  /** Present if a file can carry fields, and one listing returns the fields of many files. */
  default Optional<Markers> markers() {
    return Optional.empty();
  }

  /** Empty files whose fields are metadata. */
  interface Markers {
    void markIfAbsent(String name, Map<String, String> fields);

    Map<String, String> metadata(String name);

    Map<String, Map<String, String>> marks(String prefix);
  }

  /** Does nothing if there is no such file. */
  void delete(String name);

  /** Deletes the files and folders whose names start so, unfinished uploads included. */
  void deleteAll(String prefix);
}
