package io.tableferry.api;

/** A change that a user may allow to a value that the target could not otherwise store. */
public enum Loss {
  /** Rounds to the nearest value that fits. A half rounds away from zero, or to the later time. */
  Round,
  /** Cuts off the end of text or bytes, or the last digits of a number or time. */
  Truncate,
  /** Converts a timestamp to UTC, and drops its time zone offset. */
  DropOffset,
  /** Stores NULL, if no other allowed loss makes the value fit. */
  ToNull
}
