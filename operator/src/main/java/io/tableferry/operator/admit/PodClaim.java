package io.tableferry.operator.admit;

import io.tableferry.operator.children.ResourceRequest;
import java.time.Instant;

/**
 * A pod that has not ended.
 *
 * @param since when it was created
 */
public record PodClaim(String pod, ResourceRequest ticket, State state, Instant since) {

  /** A pod that is stopping may still have its connections. */
  public enum State {
    Waiting,
    Admitted,
    Stopping
  }

  boolean is(ResourceRequest.Role role) {
    return ticket.role() == role;
  }

  boolean syncs() {
    return is(ResourceRequest.Role.Syncer) || is(ResourceRequest.Role.Batch);
  }
}
