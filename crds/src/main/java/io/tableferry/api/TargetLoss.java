package io.tableferry.api;

/** A loss of the target's existing data. It stops a run, unless target.allow lists it. */
public enum TargetLoss {
  /** A source with no rows may empty target tables that have rows. */
  EmptySource,
  /** Replacing a table's rows may clear the values of a column that the source does not have. */
  ClearedColumns
}
