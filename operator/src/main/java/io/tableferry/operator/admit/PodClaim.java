package io.tableferry.operator.admit;

import io.tableferry.operator.children.ResourceRequest;
import java.time.Instant;

/**
 * A worker pod that has not ended, with the capacity that it asks for.
 *
 * @param since when the pod was created
 */
public record PodClaim(String pod, ResourceRequest resources, State state, Instant since) {

  /** A pod that is stopping still counts, because it may still have its connections. */
  public enum State {
    Waiting,
    Admitted,
    Stopping
  }

  boolean is(ResourceRequest.Role role) {
    return resources.role() == role;
  }

  boolean syncs() {
    return is(ResourceRequest.Role.Syncer) || is(ResourceRequest.Role.Batch);
  }
}
