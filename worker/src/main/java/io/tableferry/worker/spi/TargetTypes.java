package io.tableferry.worker.spi;

import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowRule;
import io.tableferry.worker.rows.ValueRule;
import java.util.List;
import java.util.Optional;

/** A target's column types, and the limits on the values and rows that they hold. */
public interface TargetTypes {

  /**
   * Maps a source column to the column of a newly created table.
   *
   * @param sourceTypes the source engine's types. A target may reuse the source's declaration only
   *     if it has the same types.
   */
  Column columnFor(Column source, TypeTable sourceTypes);

  /** Parses a type that the user wrote in this target's SQL. Empty if it is not supported. */
  Optional<Column> columnDeclared(String name, String declaration, boolean nullable);

  /** The rules that a value must meet to be stored in the column without loss. */
  List<ValueRule> limitsOf(Column column);

  /** Whether the column returns documents in a normalized form, as jsonb does. */
  default boolean rewrites(Column column) {
    return false;
  }

  /** Whether a created text column takes 'a' and 'A' as equal. Empty if nothing is compared. */
  default Optional<Boolean> ignoresCase(Column column) {
    return Optional.empty();
  }

  /** The limit on a whole row of this plan, such as a maximum row size. */
  default RowRule rowLimit(TablePlan plan) {
    return RowRule.NONE;
  }
}
