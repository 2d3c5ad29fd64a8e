package io.tableferry.api;

/** What migrations may do with a connection. */
public enum Access {
  /** It can be a source, but neither a target nor staging. */
  Read,
  ReadWrite
}
