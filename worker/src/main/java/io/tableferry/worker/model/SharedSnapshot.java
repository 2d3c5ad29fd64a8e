package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.ReplicaLag;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of the source that several sessions can read.
 *
 * @param id unique among all snapshots
 * @param handle the source's name for the snapshot
 * @param fingerprint distinguishes it from a later snapshot with the same handle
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
