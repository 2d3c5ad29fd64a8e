package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Consistency;
import io.tableferry.contract.ReplicaLag;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * How and when a partition was read.
 *
 * @param consistency the setting under which it was
 * @param snapshot the ID of the snapshot that it was read in, if any
 * @param at when that was taken, or else when the read began
 * @param rowsInSnapshot the whole table's count in that snapshot; only the first partition takes it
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

  /** By this worker's clock. */
  public static String now() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
