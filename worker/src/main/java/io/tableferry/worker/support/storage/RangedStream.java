package io.tableferry.worker.support.storage;

import java.io.EOFException;
import java.nio.ByteBuffer;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;

/** Reads a file by one request per byte range, so no open connection can time out in between. */
final class RangedStream extends SeekableInputStream {
  static final int WHOLE_FILE_BUFFER = 4 << 20;

  /** Small, because Parquet mostly asks for large ranges, which bypass the buffer. */
  private static final int PARQUET_BUFFER = 256 << 10;

  private final FileStore store;
  private final StoredFile file;
  private final ByteBuffer buffer;
  private long position;

  record Input(FileStore store, StoredFile file) implements InputFile {
    @Override
    public long getLength() {
      return file.size();
    }

    @Override
    public SeekableInputStream newStream() {
      return new RangedStream(store, file, PARQUET_BUFFER);
    }

    /** The Parquet library uses this to name the file in its messages. */
    @Override
    public String toString() {
      return file.name();
    }
  }

  RangedStream(FileStore store, StoredFile file, int bufferBytes) {
    this.store = store;
    this.file = file;
    this.buffer = ByteBuffer.allocate((int) Math.min(bufferBytes, file.size())).limit(0);
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public void seek(long to) throws EOFException {
    if (to < 0) {
      throw new EOFException(file.name() + " is too short");
    }
    position = to;
    buffer.limit(0);
  }

  /** The gzip reader calls this to learn whether another gzip member follows. */
  @Override
  public int available() {
    return (int) Math.max(0, Math.min(Integer.MAX_VALUE, file.size() - position));
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] bytes, int from, int length) {
    return read(ByteBuffer.wrap(bytes, from, length));
  }

  @Override
  public int read(ByteBuffer into) {
    int count = Math.min(into.remaining(), available());
    if (count == 0) {
      return into.hasRemaining() ? -1 : 0;
    }
    if (!buffer.hasRemaining() && count >= buffer.capacity()) {
      store.read(file, position, into.slice(into.position(), count));
    } else {
      if (!buffer.hasRemaining()) {

        int size = Math.min(buffer.capacity(), available());
        store.read(file, position, buffer.duplicate().clear().limit(size));
        buffer.clear().limit(size);
      }
      count = Math.min(count, buffer.remaining());
      into.put(into.position(), buffer, buffer.position(), count);
      buffer.position(buffer.position() + count);
    }
    into.position(into.position() + count);
    position += count;
    return count;
  }

  @Override
  public void readFully(byte[] bytes) throws EOFException {
    readFully(ByteBuffer.wrap(bytes));
  }

  @Override
  public void readFully(byte[] bytes, int from, int length) throws EOFException {
    readFully(ByteBuffer.wrap(bytes, from, length));
  }

  @Override
  public void readFully(ByteBuffer into) throws EOFException {
    while (into.hasRemaining()) {
      if (read(into) < 0) {
        throw new EOFException(file.name() + " is too short");
      }
    }
  }
}
