package io.tableferry.api;

/** The consistency that a copy must have if the source is written to while it is read. */
public enum Consistency {
  Snapshot,
  Frozen,
  PerPartition
}
