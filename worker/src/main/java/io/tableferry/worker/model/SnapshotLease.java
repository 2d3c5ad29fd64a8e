package io.tableferry.worker.model;

import org.jspecify.annotations.Nullable;

/** Where a unit's holder and its copiers meet, in the ledger. */
public record SnapshotLease(State state, @Nullable SharedSnapshot snapshot) {
  public static final SnapshotLease NONE = new SnapshotLease(State.None, null);
  public static final SnapshotLease AWAITED = new SnapshotLease(State.Awaited, null);

  /** Only Offered and Joined have a snapshot. */
  public enum State {
    /** No snapshot is coming. */
    None,
    Awaited,
    Offered,
    /** A copier has come for it. */
    Joined
  }

  public static SnapshotLease offered(SharedSnapshot snapshot) {
    return new SnapshotLease(State.Offered, snapshot);
  }

  public SnapshotLease joined() {
    return new SnapshotLease(State.Joined, snapshot);
  }
}
