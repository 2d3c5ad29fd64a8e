package io.tableferry.worker.rows;

import java.util.Optional;

/** A target's limit on a whole row, such as its size. */
public interface RowRule {
  RowRule NONE = (batch, row) -> Optional.empty();

  /**
   * Why the target cannot take a row.
   *
   * @param column the index of the column that contributes most to the problem
   * @param badValue a noun phrase for messages, such as "a value that makes its row too large"
   */
  record Breach(int column, String badValue) {}

  /** Checks one row, whose values are already converted to the target's types. */
  Optional<Breach> check(Batch batch, int row);
}
