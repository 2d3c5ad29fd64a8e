package io.tableferry.worker.model;

/** Transaction IDs to compare with the ID in each row, such as xmin. {@code to} is excluded. */
public record TransactionRange(long from, long to) {
  /** A row stores only the low 32 bits of an ID, so a longer range would match every row. */
  public boolean usable() {
    return from <= to && to - from < 1L << Integer.SIZE;
  }
}
