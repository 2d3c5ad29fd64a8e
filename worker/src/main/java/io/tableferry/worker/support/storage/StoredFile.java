package io.tableferry.worker.support.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.parquet.io.InputFile;
import org.jspecify.annotations.Nullable;

/**
 * A file as it was when it was listed.
 *
 * @param name relative to the connection's URL, with slashes
 * @param version changes when the file is written again
 * @param changeTime in a mounted folder, the ctime. Unlike the modification time, which is the
 *     version there, no program can set it back. Null if it is not known
 */
public record StoredFile(String name, long size, String version, @Nullable String changeTime) {
  public StoredFile(String name, long size, String version) {
    this(name, size, version, null);
  }

  /** Whether a later listing of this file shows no change. */
  public boolean isStill(StoredFile now) {
    return size == now.size
        && version.equals(now.version)
        && (changeTime == null || changeTime.equals(now.changeTime));
  }

  /** Streams this version of the file. The stream keeps no file or connection open. */
  public InputStream stream(FileStore store) {
    return new RangedStream(store, this, RangedStream.WHOLE_FILE_BUFFER);
  }

  /** The whole content of a small UTF-8 file. */
  public String text(FileStore store) {
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(size));
    store.read(this, 0, bytes);
    return UTF_8.decode(bytes.flip()).toString();
  }

  /** The file as Parquet's readers take it, for reading at any position. */
  public InputFile input(FileStore store) {
    return new RangedStream.Input(store, this);
  }
}
