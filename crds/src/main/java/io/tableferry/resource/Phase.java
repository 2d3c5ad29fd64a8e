package io.tableferry.resource;

/** The conditions, summarized in one word for display. */
public enum Phase {
  Waiting,
  Planning,
  Copying,
  Publishing,
  /** The tables are published, and the source's changes are applied to them. */
  Syncing,
  /** spec.suspend has stopped the workers. */
  Suspended,
  Succeeded,
  /** A dry run or a rehearsal succeeded. Nothing was published, so it is not Ready. */
  Tried,
  Stalled,
  /** An edit of the spec stopped this run. Only a MigrationRun has this phase. */
  Superseded;

  /** Whether this phase is final for a run. */
  public boolean ended() {
    return this == Succeeded || this == Tried || this == Stalled || this == Superseded;
  }
}
