package io.tableferry.worker.spi.cdc;

import io.tableferry.contract.Failure;

/** A batch has changed nothing, because of one table. The others may go on without it. */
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
