package io.tableferry.worker.support.storage;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.worker.spi.Secrets;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The files under an AzureBlob or Directory connection's URL. Names are relative to that URL, and
 * cannot point outside it. Safe for use by many threads. Every failure, also of a stream, is a
 * {@link MigrationException}.
 */
public interface FileStore {
  static FileStore open(ConnectionSpec connection, Secrets secrets) {
    return connection.type().has(Trait.Mounted)
        ? new DirectoryStore(connection)
        : new BlobStore(connection, secrets);
  }

  /** The file's URL, without any credential. */
  String url(String name);

  /** A canonical URL or path: the same for one file, whichever connection or link leads to it. */
  default String location(String name) {
    return url(name);
  }

  /** The files at any depth whose names have this prefix, sorted by name, without folders. */
  List<StoredFile> list(String prefix);

  Optional<StoredFile> find(String name);

  /** Fills the buffer from a position. Fails with SourceChanged if the file has a new version. */
  void read(StoredFile file, long position, ByteBuffer into);

  /** Starts writing a file. No other writer may use the same name. */
  Upload upload(String name);

  /**
   * Writes a file unless it exists. The file must be the only one in its folder. The method cannot
   * say whether it wrote the file, because a retried request is refused if its first try succeeded.
   */
  void createIfAbsent(String name, byte[] content);

  /**
   * Moves or copies a file to a new name in one request, unless that name exists. The old name may
   * remain. If the old name has been deleted, nothing is created, however late the request arrives.
   *
   * @return whether a file with the new name exists now
   */
  boolean moveIfAbsent(String from, String to);

  /** Present if the store can rename a folder atomically. */
  default Optional<FolderRenamer> folderRenamer() {
    return Optional.empty();
  }

  /** Renames a folder with all its files in one step. */
  interface FolderRenamer {
    /** Whether a folder could be renamed to this name without replacing anything. */
    boolean canRenameFolderTo(String folder);

    /** Does nothing if the folder {@code from} is gone, or if {@code to} is not empty. */
    void renameFolder(String from, String to);
  }

  /** Present if files can have metadata, and one listing returns the metadata of many files. */
  default Optional<Markers> markers() {
    return Optional.empty();
  }

  /** Marker files: empty files that hold their fields as metadata. */
  interface Markers {
    /** Like {@link FileStore#createIfAbsent}, but for a marker in any folder. */
    void markIfAbsent(String name, Map<String, String> fields);

    Map<String, String> metadata(String name);

    /** The metadata of each file with this prefix, including unfinished uploads, by name. */
    Map<String, Map<String, String>> marks(String prefix);
  }

  /** Does nothing if there is no such file. */
  void delete(String name);

  /** Deletes the files and folders whose names have this prefix, including unfinished uploads. */
  void deleteAll(String prefix);
}
