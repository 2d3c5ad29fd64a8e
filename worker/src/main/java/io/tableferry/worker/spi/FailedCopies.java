package io.tableferry.worker.spi;

import io.tableferry.contract.Failure;
import java.util.Map;

/**
 * The tables of one unit whose copy has failed, as its copy tasks tell its publish step. The copies
 * are not abandoned, so a retry keeps their finished partitions. Each table is known by its place
 * in the unit.
 */
public interface FailedCopies {
  /** Records a table's failure. If several are recorded for one table, any of them is kept. */
  void add(int place, Failure failure);

  Map<Integer, Failure> byPlace();
}
