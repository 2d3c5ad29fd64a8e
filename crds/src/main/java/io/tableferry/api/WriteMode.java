package io.tableferry.api;

/** What happens to the rows that a target table already has. */
public enum WriteMode {
  Create,
  Replace,
  Append,
  Upsert
}
