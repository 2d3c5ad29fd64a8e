package io.tableferry.worker.support.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.parquet.io.InputFile;

/**
 * A file as it was when it was listed.
 *
 * @param name relative to the connection's URL, with slashes
 * @param version changes whenever the file is written again
 */
public record StoredFile(String name, long size, String version) {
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
