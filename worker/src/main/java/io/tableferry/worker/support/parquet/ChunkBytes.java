package io.tableferry.worker.support.parquet;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.parquet.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one column chunk of a Parquet file through a small buffer. It seeks before each read,
 * because the other columns read from the same stream.
 */
final class ChunkBytes extends InputStream {
  private final SeekableInputStream file;
  private final long end;
  private final ByteBuffer window;
  private long next;
  private @Nullable RuntimeException failure;

  ChunkBytes(SeekableInputStream file, long start, long length, int windowBytes) {
    this.file = file;
    this.next = start;
    this.end = start + length;
    this.window = ByteBuffer.allocate((int) Math.min(length, windowBytes)).limit(0);
  }

  /** The storage error, if there was one. The page decoders would report it as a damaged file. */
  Optional<RuntimeException> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public int read() {
    return filled() ? Byte.toUnsignedInt(window.get()) : -1;
  }

  @Override
  public int read(byte[] into, int from, int length) {
    if (length == 0) {
      return 0;
    }
    if (!window.hasRemaining() && length >= window.capacity() && length <= end - next) {
      return fetched(into, from, length) ? length : -1;
    }
    if (!filled()) {
      return -1;
    }
    int count = Math.min(length, window.remaining());
    window.get(into, from, count);
    return count;
  }

  private boolean filled() {
    if (!window.hasRemaining() && next < end) {
      int length = (int) Math.min(window.capacity(), end - next);
      return fetched(window.array(), 0, length) && window.position(0).limit(length).hasRemaining();
    }
    return window.hasRemaining();
  }

  private boolean fetched(byte[] into, int from, int length) {
    try {
      file.seek(next);
      file.readFully(into, from, length);
    } catch (EOFException e) {
      return false;
    } catch (IOException | RuntimeException e) {
      failure = e instanceof IOException io ? new UncheckedIOException(io) : (RuntimeException) e;
      throw failure;
    }
    next += length;
    return true;
  }
}
