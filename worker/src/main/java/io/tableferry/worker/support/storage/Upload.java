package io.tableferry.worker.support.storage;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.parquet.io.PositionOutputStream;

/**
 * A file that is being written. It becomes visible, complete and durable, only on {@link #commit}.
 * Closing does not commit, because writers also close after a failure.
 */
public abstract class Upload extends PositionOutputStream {
  private static final int BLOCK_BYTES = 4 << 20;

  /** Together about one Parquet row group, so that one group is sent while the next is read. */
  private static final int MAX_BLOCKS_WAITING = 4;

  private static final ExecutorService SENDERS =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("upload-%d").build());

  private final ByteArrayOutputStream block = new ByteArrayOutputStream();

  /** The blocks being sent. Each starts after the one before, and fails if that one failed. */
  private final Deque<CompletableFuture<Void>> sending = new ArrayDeque<>();

  private long position;

  /** Stores one block. Called on a background thread, for one block at a time and in order. */
  protected abstract void append(byte[] bytes);

  protected abstract void finish();

  /** Stores a whole file that is smaller than one block. */
  protected void storeWhole(byte[] bytes) {
    append(bytes);
    finish();
  }

  public final void commit() {
    if (sending.isEmpty() && position > 0 && position < BLOCK_BYTES) {
      storeWhole(block.toByteArray());
      return;
    }
    send();
    awaitAllBut(0);
    finish();
  }

  @Override
  public final long getPos() {
    return position;
  }

  @Override
  public final void write(int value) {
    write(new byte[] {(byte) value});
  }

  @Override
  public final void write(byte[] bytes) {
    write(bytes, 0, bytes.length);
  }

  @Override
  public final void write(byte[] bytes, int from, int length) {
    for (int done = 0; done < length; ) {
      int piece = Math.min(length - done, BLOCK_BYTES - block.size());
      block.write(bytes, from + done, piece);
      done += piece;
      if (block.size() == BLOCK_BYTES) {
        send();
      }
    }
    position += length;
  }

  private void send() {
    if (block.size() > 0) {
      awaitAllBut(MAX_BLOCKS_WAITING - 1);
      byte[] bytes = block.toByteArray();
      block.reset();
      sending.add(
          requireNonNullElse(sending.peekLast(), CompletableFuture.<Void>completedFuture(null))
              .thenRunAsync(() -> append(bytes), SENDERS));
    }
  }

  /** Waits for the blocks in flight, so that none arrives after the caller has cleaned up. */
  @Override
  public final void close() {
    sending.forEach(sent -> sent.exceptionally(failure -> null).join());
  }

  private void awaitAllBut(int blocks) {
    try {
      // A failed block stays in the queue, so that the file can never be committed without it.
      for (; sending.size() > blocks; sending.remove()) {
        sending.element().join();
      }
    } catch (CompletionException e) {
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
    }
  }
}
