package io.tableferry.worker.model;

/** Transaction IDs to compare with the ID in each row, such as xmin. {@code to} is excluded. */
public record TransactionRange(long from, long to) {
  /** False if the range is too long. A row stores 32 bits of an ID, so all rows would match. */
  public boolean usable() {
    return from <= to && to - from < 1L << Integer.SIZE;
  }
}
