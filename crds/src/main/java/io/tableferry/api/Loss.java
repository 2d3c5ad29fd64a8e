package io.tableferry.api;

/** A change that a user may allow to a value that the target could not otherwise store. */
public enum Loss {
  /** Rounds to the nearest number or time that fits. A half goes away from zero, or later. */
  Round,
  /** Cuts off the end of text or bytes, or the last digits of a number or time. */
  Truncate,
  /** Converts a timestamp to UTC, and drops its time zone offset. */
  DropOffset,
  /** Stores NULL, if no other allowed loss makes the value fit. */
  ToNull
}
