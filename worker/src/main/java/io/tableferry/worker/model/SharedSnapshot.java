package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.ReplicaLag;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of the source that several sessions can read.
 *
 * @param id never used for another
 * @param handle what the source calls it
 * @param fingerprint tells it from a later one, where the source uses handles again
 */
public record SharedSnapshot(
    String id,
    String handle,
    String fingerprint,
    String takenAt,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ReplicaLag lag) {

  public SharedSnapshot(String id, String handle, String fingerprint, SourceTime time) {
    this(id, handle, fingerprint, time.at(), time.lag());
  }

  public SourceTime time() {
    return new SourceTime(takenAt, lag);
  }
}
