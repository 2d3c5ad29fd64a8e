package io.tableferry.worker.support.jdbc;

/**
 * A dialect whose driver sends several statements, with their parameters, as one request. Its
 * server stops at the first error, and its transactions can hold DDL.
 */
public interface Pipelining {
  /** Makes the server end the open transaction if its worker freezes. */
  String endIfFrozen();
}
