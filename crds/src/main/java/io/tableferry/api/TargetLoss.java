package io.tableferry.api;

/** A loss of the target's own data that stops a run, unless the spec allows it. */
public enum TargetLoss {
  /** A source with no rows may empty target tables that have rows. */
  EmptySource,
  /** Replacing a table's rows may clear a filled column that the source does not have. */
  ClearedColumns
}
