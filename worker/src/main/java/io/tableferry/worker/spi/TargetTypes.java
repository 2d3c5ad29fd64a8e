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
   * The column that a created table gets.
   *
   * @param sourceTypes the types in which the source's column is declared. A target may keep the
   *     declaration only if they are its own
   */
  Column columnFor(Column source, TypeTable sourceTypes);

  /**
   * A column of a type that a user wrote in this target's SQL; empty unless that is exactly one
   * supported type.
   */
  Optional<Column> columnDeclared(String name, String declaration, boolean nullable);

  /** What a value must meet to be held by the column exactly. */
  List<ValueRule> limitsOf(Column column);

  /** Whether the column parses a document, and gives it back in a form of its own. */
  default boolean rewrites(Column column) {
    return false;
  }

  /** What a row of this plan must meet as a whole. */
  default RowRule rowLimit(TablePlan plan) {
    return RowRule.NONE;
  }
}
