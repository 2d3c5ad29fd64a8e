package io.tableferry.api;

/** What migrations may do with a connection. */
public enum Access {
  /** The connection can be a source, but not a target or staging. */
  Read,
  ReadWrite
}
