package io.tableferry.worker.support.storage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** File operations that survive a crash, and that tolerate other workers in the same folder. */
final class LocalFiles {
  private LocalFiles() {}

  static List<Path> children(Path folder) throws IOException {
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(folder)) {
      stream.forEach(entries::add);
    } catch (NoSuchFileException | NotDirectoryException e) {
      return List.of();
    } catch (DirectoryIteratorException e) {
      throw new IOException(e);
    }
    return entries;
  }

  /** Leaves a folder in which another worker still writes. That worker deletes its own files. */
  static boolean deleteTree(Path entry) throws IOException {
    if (Files.isDirectory(entry, NOFOLLOW_LINKS)) {
      for (Path child : children(entry)) {
        deleteTree(child);
      }
    }
    try {
      return Files.deleteIfExists(entry);
    } catch (DirectoryNotEmptyException e) {
      return false;
    }
  }

  /** Resolves the links in the part of the path that exists. */
  static Path resolved(Path path) throws IOException {
    try {
      return path.toRealPath();
    } catch (NoSuchFileException e) {
      return resolved(parent(path)).resolve(path.getFileName());
    }
  }

  static void rename(Path from, Path to) throws IOException {
    Files.move(from, to, ATOMIC_MOVE);
    syncFolder(parent(to));
  }

  static void syncFile(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.force(true);
    }
  }

  static void syncFolder(Path folder) {
    try (FileChannel channel = FileChannel.open(folder)) {
      channel.force(true);
    } catch (IOException expected) {
      // Some network file systems refuse this, but need none: they store a rename before answering.
    }
  }

  static Path parent(Path path) {
    return requireNonNull(path.getParent());
  }
}
