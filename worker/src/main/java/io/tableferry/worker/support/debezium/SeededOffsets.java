package io.tableferry.worker.support.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.model.LedgerJson;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/**
 * Tells a connector that it has left off at {@link Feed#offset}. Positions last in the target's
 * ledger, not here.
 */
public final class SeededOffsets extends MemoryOffsetBackingStore {
  private Map<String, ?> offset = Map.of();

  @Override
  public void configure(WorkerConfig settings) {
    offset =
        DebeziumStream.withId(
                String.valueOf(settings.originals().get(DebeziumStream.ID_IN_SETTINGS)))
            .feed()
            .offset();
  }

  @Override
  public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> partitions) {
    Map<ByteBuffer, ByteBuffer> offsets = new HashMap<>();
    if (!offset.isEmpty()) {
      partitions.forEach(
          partition ->
              offsets.put(partition, ByteBuffer.wrap(LedgerJson.write(offset).getBytes(UTF_8))));
    }
    return CompletableFuture.completedFuture(offsets);
  }

  @Override
  public Set<Map<String, Object>> connectorPartitions(String connector) {
    return Set.of();
  }
}
