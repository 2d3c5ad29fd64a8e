package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Consistency;
import io.tableferry.contract.ReplicaLag;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How and when a partition was read.
 *
 * @param consistency the spec's setting at that time
 * @param snapshot the ID of the snapshot in which it was read, if any
 * @param at when the snapshot was taken, or else when the read began
 * @param rowsInSnapshot the whole table's row count in the snapshot; only the first partition has
 *     it
 */
public record ReadPoint(
    Consistency consistency,
    @Nullable String snapshot,
    String at,
    @Nullable Long rowsInSnapshot,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ReplicaLag lag) {

  public ReadPoint(
      Consistency consistency,
      @Nullable String snapshot,
      SourceTime time,
      @Nullable Long rowsInSnapshot) {
    this(consistency, snapshot, time.at(), rowsInSnapshot, time.lag());
  }

  public SourceTime time() {
    return new SourceTime(at, lag);
  }

  /** The time on this worker's clock, as an ISO instant in whole seconds. */
  public static String now() {
    return SourceTime.of(Instant.now()).at();
  }
}
