package io.tableferry.worker.model;

import org.jspecify.annotations.Nullable;

/** The ledger entry by which a snapshot holder offers its snapshot to a unit's copy workers. */
public record SnapshotLease(State state, @Nullable SharedSnapshot snapshot) {
  public static final SnapshotLease NONE = new SnapshotLease(State.None, null);
  public static final SnapshotLease AWAITED = new SnapshotLease(State.Awaited, null);

  /** Only Offered and Joined have a snapshot. */
  public enum State {
    /** No snapshot will be offered. */
    None,
    Awaited,
    Offered,
    /** A copy task has asked for the snapshot. */
    Joined
  }

  public static SnapshotLease offered(SharedSnapshot snapshot) {
    return new SnapshotLease(State.Offered, snapshot);
  }

  public SnapshotLease joined() {
    return new SnapshotLease(State.Joined, snapshot);
  }
}
