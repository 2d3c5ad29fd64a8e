package io.tableferry.worker.spi.cdc;

import io.tableferry.contract.Failure;

/**
 * A batch failed because of one table, and has changed nothing in the target. It can be applied
 * again without that table.
 */
public final class TableFailure extends RuntimeException {
  private final transient TableChanges table;
  private final transient Failure failure;

  public TableFailure(TableChanges table, Failure failure) {
    super(failure.message());
    this.table = table;
    this.failure = failure;
  }

  public TableChanges table() {
    return table;
  }

  public Failure failure() {
    return failure;
  }
}
