package io.tableferry.worker.support.storage;

import static io.tableferry.worker.support.storage.LocalFiles.children;
import static io.tableferry.worker.support.storage.LocalFiles.deleteTree;
import static io.tableferry.worker.support.storage.LocalFiles.parent;
import static io.tableferry.worker.support.storage.LocalFiles.rename;
import static io.tableferry.worker.support.storage.LocalFiles.resolved;
import static io.tableferry.worker.support.storage.LocalFiles.syncFile;
import static io.tableferry.worker.support.storage.LocalFiles.syncFolder;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.Objects.requireNonNull;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * A {@link FileStore} in a mounted folder. Its only atomic operation is rename, because SMB has no
 * hard links and NFS has no reliable locks.
 */
final class DirectoryStore implements FileStore, FileStore.FolderRenamer {
  /** The suffix of a file or folder that is still being written. */
  private static final String UNFINISHED = ".tableferry-part";

  /** The errors that mean a full volume. Java reports the system's errors only as text. */
  private static final List<String> FULL = List.of("No space left on device", "quota exceeded");

  /** Errors that a retry would not fix. */
  private static final List<String> PERMANENT =
      List.of("Read-only file system", "Not a directory", "File name too long");

  private static final String ATTRIBUTES =
      (FileSystems.getDefault().supportedFileAttributeViews().contains("unix") ? "unix:ctime," : "")
          + "isRegularFile,size,lastModifiedTime";

  private final ConnectionSpec connection;
  private final Path root;

  private interface Io<R> {
    R run() throws IOException;
  }

  private interface Action {
    void run() throws IOException;
  }

  DirectoryStore(ConnectionSpec connection) {
    this.connection = connection;
    Path given;
    try {
      given = Path.of(URI.create(connection.url()));
    } catch (IllegalArgumentException e) {
      throw failure(
          Reason.InvalidSpec,
          "its url is not valid. Write it as file:///mnt/lake, with %20 for a space.");
    }
    // The folder is not created: if its volume is missing, rows would go to the container's disk.
    if (!Files.isDirectory(given)) {
      throw failure(
          Reason.InvalidSpec,
          "the worker sees no folder " + given + ". Create it, or mount its volume there.");
    }
    this.root = call("", given::toRealPath);
  }

  @Override
  public String url(String name) {
    return connection.url().replaceFirst("/*$", "/") + name;
  }

  @Override
  public String location(String name) {
    String real = call(name, () -> resolved(path(name))).toString();
    return name.isEmpty() || name.endsWith("/") ? real.replaceFirst("/*$", "/") : real;
  }

  @Override
  public List<StoredFile> list(String prefix) {
    List<StoredFile> files = new ArrayList<>();
    run(
        prefix,
        () -> {
          for (Path entry : startingWith(prefix)) {
            gather(entry, new HashSet<>(), files);
          }
        });
    files.sort(Comparator.comparing(StoredFile::name));
    return files;
  }

  private void gather(Path entry, Set<Path> above, List<StoredFile> files) throws IOException {
    String name = root.relativize(entry).toString();
    if (name.endsWith(UNFINISHED)) {
      return;
    }
    if (!Files.isDirectory(entry)) {
      find(name).ifPresent(files::add);
      return;
    }
    Path real = resolved(path(name));
    // Skip a link to a parent folder, which would list the same files forever.
    if (!resolved(parent(entry)).startsWith(real) && above.add(real)) {
      for (Path child : children(entry)) {
        gather(child, above, files);
      }
      above.remove(real);
    }
  }

  private List<Path> startingWith(String prefix) throws IOException {
    int cut = prefix.lastIndexOf('/') + 1;
    return children(path(prefix.substring(0, cut))).stream()
        .filter(entry -> entry.getFileName().toString().startsWith(prefix.substring(cut)))
        .toList();
  }

  @Override
  public Optional<StoredFile> find(String name) {
    return call(
        name,
        () -> {
          try {
            // An inode is no help: it can differ between two NFS or SMB mounts.
            Map<String, Object> file = Files.readAttributes(path(name), ATTRIBUTES);
            return Boolean.TRUE.equals(file.get("isRegularFile"))
                ? Optional.of(
                    new StoredFile(
                        name,
                        (long) requireNonNull(file.get("size")),
                        String.valueOf(file.get("lastModifiedTime")),
                        Objects.toString(file.get("ctime"), null)))
                : Optional.empty();
          } catch (NoSuchFileException e) {
            return Optional.empty();
          }
        });
  }

  @Override
  public void read(StoredFile file, long position, ByteBuffer into) {
    run(
        file.name(),
        () -> {
          try (FileChannel channel = FileChannel.open(path(file.name()))) {
            channel.position(position);
            while (into.hasRemaining()) {
              if (channel.read(into) < 0) {
                throw FileNames.changed(connection, file);
              }
            }
          } catch (NoSuchFileException e) {
            throw FileNames.changed(connection, file);
          }
        });
    if (find(file.name()).filter(file::isStill).isEmpty()) {
      throw FileNames.changed(connection, file);
    }
  }

  @Override
  public Upload upload(String name) {
    Path target = call(name, () -> path(name));
    Path temporary = temporaryFor(target);
    run(
        name,
        () -> {
          makeFolder(parent(target));
          Files.createFile(temporary);
        });
    return new Upload() {
      @Override
      protected void append(byte[] bytes) {
        // Flush each block to disk now, while rows are still being read, to avoid a long final
        // wait.
        run(name, () -> syncFile(Files.write(temporary, bytes, APPEND)));
      }

      @Override
      protected void finish() {
        run(
            name,
            () -> {
              syncFile(temporary);
              rename(temporary, target);
            });
      }
    };
  }

  /** Writes a temporary folder and renames it, which fails if the folder exists and has a file. */
  @Override
  public void createIfAbsent(String name, byte[] content) {
    run(
        name,
        () -> {
          Path target = path(name);
          Path temporary = temporaryFor(parent(target));
          try {
            makeFolder(temporary);
            syncFile(Files.write(temporary.resolve(target.getFileName()), content));
            syncFolder(temporary);
            rename(temporary, parent(target));
          } catch (FileSystemException e) {
            if (!Files.exists(target)) {
              throw e;
            }
          } finally {
            deleteTree(temporary);
          }
        });
  }

  @Override
  public boolean moveIfAbsent(String from, String to) {
    return call(
        to,
        () -> {
          Path source = path(from);
          Path target = path(to);
          if (!Files.exists(target) && Files.exists(source)) {
            makeFolder(parent(target));
            try {
              rename(source, target);
            } catch (NoSuchFileException e) {
              if (Files.exists(source)) {
                throw e;
              }
            }
          }
          return Files.exists(target);
        });
  }

  @Override
  public Optional<FolderRenamer> folderRenamer() {
    return Optional.of(this);
  }

  /** False even for an empty folder, because replacing it would lose its owner and permissions. */
  @Override
  public boolean canRenameFolderTo(String folder) {
    return call(folder, () -> !Files.exists(path(folder)));
  }

  @Override
  public void renameFolder(String from, String to) {
    run(
        to,
        () -> {
          Path source = path(from);
          Path target = path(to);
          try {
            makeFolder(parent(target));
            rename(source, target);
          } catch (FileSystemException e) {
            if (Files.exists(source) && children(target).isEmpty()) {
              throw e;
            }
          }
        });
  }

  @Override
  public void delete(String name) {
    run(
        name,
        () -> {
          Path file = path(name);
          if (Files.deleteIfExists(file)) {
            syncFolder(parent(file));
          }
        });
  }

  @Override
  public void deleteAll(String prefix) {
    run(
        prefix,
        () -> {
          if (prefix.endsWith("/")) {
            deleteTree(path(prefix));
          } else {
            for (Path entry : startingWith(prefix)) {
              deleteTree(entry);
            }
          }
        });
  }

  private Path path(String name) throws IOException {
    Path path = root.resolve(FileNames.checked(connection, name));
    if (!resolved(path).startsWith(root)) {
      throw failure(
          Reason.PermissionDenied,
          name
              + " is behind a link that leads out of its folder. Remove the link, or give the connection a folder that holds both.");
    }
    return path;
  }

  /** A temporary name beside the target. The leading dot hides it from Spark. */
  private static Path temporaryFor(Path target) {
    return target.resolveSibling("." + UUID.randomUUID() + UNFINISHED);
  }

  private void makeFolder(Path folder) throws IOException {
    if (Files.isDirectory(folder)) {
      return;
    }
    if (folder.equals(root)) {
      throw new NoSuchFileException(root.toString());
    }
    makeFolder(parent(folder));
    Files.createDirectories(folder);
    syncFolder(parent(folder));
  }

  private void run(String name, Action action) {
    call(
        name,
        () -> {
          action.run();
          return true;
        });
  }

  private <R> R call(String name, Io<R> io) {
    try {
      return io.run();
    } catch (InvalidPathException e) {
      throw failure(
          Reason.InvalidSpec,
          "the worker's locale cannot spell " + name + ". Set LC_ALL to C.UTF-8.");
    } catch (AccessDeniedException e) {
      throw failure(
          Reason.PermissionDenied,
          "the worker may not use " + e.getFile() + ". Give its user the right to.");
    } catch (IOException e) {
      String cause =
          e instanceof NoSuchFileException
              ? "it was deleted meanwhile"
              : e instanceof FileSystemException refusal && refusal.getReason() != null
                  ? refusal.getReason()
                  : e.toString();
      if (FULL.stream().anyMatch(cause::contains)) {
        throw failure(
            Reason.TargetFull, "the folder " + root + " is out of space or over its quota.");
      }
      throw failure(
          PERMANENT.stream().anyMatch(cause::contains)
              ? Reason.StatementFailed
              : Reason.ConnectionFailed,
          "%s failed: %s. Check that the volume is mounted and, for a target, can be written."
              .formatted(url(name), cause));
    }
  }

  private MigrationException failure(Reason reason, String message) {
    return new MigrationException(reason, "connection " + connection.name() + ": " + message);
  }
}
