package io.tableferry.worker.sync;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterators;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Supplier;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.MVStoreException;
import org.jspecify.annotations.Nullable;

/** A temporary file for the changes that do not fit in memory. It is created on first use. */
final class SpillFile implements AutoCloseable {
  /** Larger rows are stored separately, because a merge keeps a page of each spill in memory. */
  private static final int MAX_ROW_IN_RUN = 16 << 10;

  private static final int MAX_UNWRITTEN_BYTES = 8 << 20;
  private static final int STORED_SEPARATELY = -1;
  private static final int NO_ORIGIN = -2;

  private @Nullable MVStore store;
  private long names;

  /** The sorted, immutable changes of one spill. */
  record Run(MVMap<String, byte[]> nets, MVMap<Long, byte[]> large) {
    @Nullable NetChange get(String key) {
      byte[] stored = nets.get(key);
      return stored == null ? null : decode(stored);
    }

    Iterator<Map.Entry<String, Supplier<NetChange>>> entries() {
      return Iterators.transform(
          nets.entrySet().iterator(),
          entry -> Map.entry(entry.getKey(), () -> decode(entry.getValue())));
    }

    private NetChange decode(byte[] stored) {
      ByteBuffer bytes = ByteBuffer.wrap(stored);
      int originLength = bytes.getInt();
      if (originLength == STORED_SEPARATELY) {
        return decode(requireNonNull(large.get(bytes.getLong())));
      }
      return new NetChange(
          Arrays.copyOfRange(stored, Integer.BYTES + Math.max(0, originLength), stored.length),
          originLength == NO_ORIGIN
              ? null
              : new String(stored, Integer.BYTES, originLength, ISO_8859_1));
    }
  }

  Run write(SortedMap<String, NetChange> nets) {
    try {
      MVStore file = open();
      Run run = new Run(file.openMap("run" + names++), file.openMap("large"));
      nets.forEach(
          (key, net) -> {
            byte[] stored = encode(net);
            if (stored.length > MAX_ROW_IN_RUN) {
              run.large.put(names, stored);
              stored =
                  ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
                      .putInt(STORED_SEPARATELY)
                      .putLong(names++)
                      .array();
            }
            run.nets.put(key, stored);
            if (file.getUnsavedMemory() > MAX_UNWRITTEN_BYTES) {
              file.commit();
            }
          });
      file.commit();
      return run;
    } catch (IOException | MVStoreException e) {
      throw new MigrationException(
          Reason.OutOfMemory,
          "A batch of changes is too large for memory, and could not be written to %s. Give the worker room there for the source's largest transaction."
              .formatted(System.getProperty("java.io.tmpdir")));
    }
  }

  private static byte[] encode(NetChange net) {
    byte[] origin = requireNonNullElse(net.origin(), "").getBytes(ISO_8859_1);
    return ByteBuffer.allocate(Integer.BYTES + origin.length + net.row().length)
        .putInt(net.origin() == null ? NO_ORIGIN : origin.length)
        .put(origin)
        .put(net.row())
        .array();
  }

  private MVStore open() throws IOException {
    if (store == null) {
      Path file = Files.createTempFile("tableferry-changes", null);
      try {
        store =
            new MVStore.Builder()
                .fileName(file.toString())
                .autoCommitDisabled()
                .autoCommitBufferSize(0)
                .open();
      } finally {
        Files.delete(file); // the file stays open, and a killed worker leaves no rows on disk
      }
    }
    return store;
  }

  /** Discards all spilled changes. The object can be used again afterwards. */
  @Override
  public void close() {
    if (store != null) {
      store.closeImmediately();
      store = null;
    }
  }
}
