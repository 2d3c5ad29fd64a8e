package io.tableferry.worker.model;

/**
 * Transaction IDs of a source that stores with each row which transaction wrote it.
 *
 * @param from included
 * @param to excluded
 */
public record TransactionRange(long from, long to) {
  /** A row has only the low 32 bits of an ID, so a longer range would match every row. */
  public boolean usable() {
    return from <= to && to - from < 1L << Integer.SIZE;
  }
}
