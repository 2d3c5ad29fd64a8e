package io.tableferry.worker.spi;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.util.List;
import java.util.Optional;

/** Builds the DDL that changes the columns of a live table. No method here runs that DDL. */
public interface TableAlterer {
  /** Whether this target can change a column's type in place, and keep every value. */
  boolean widens(Column from, Column to);

  /**
   * Adapts the wanted alteration to this table, for example by swapping in a new table. Of the
   * defaults and checks to remove, it keeps those that must go.
   */
  default Alteration arranged(TableName table, Alteration wanted) {
    return wanted;
  }

  /** One message for each reason why the alteration is impossible, or would not be atomic. */
  List<String> problems(TableName table, Alteration alteration);

  /** The DDL of the alteration. It omits changes for which the engine has no statement. */
  List<String> statements(TableName table, Alteration alteration);

  /** The catalog's present text of a check or a formula. Empty if the table has no such part. */
  default Optional<String> textOf(TableName table, TablePart part) {
    return Optional.empty();
  }

  /** The DDL that turns a computed column into an ordinary one. */
  default List<String> makeOrdinary(TableName table, Column column) {
    return List.of();
  }

  /** Whether {@link #makeOrdinary} keeps the column's values. If not, it needs an empty table. */
  default boolean keepsComputedValues() {
    return false;
  }

  /** Whether type {@code to} can hold every value of type {@code from}. */
  static boolean isWider(ColumnType from, ColumnType to) {
    if (from.equals(to) || !from.plain() || !to.plain()) {
      return from.equals(to);
    } else if (from.family() == ColumnType.Family.INTEGER && to.family() == from.family()) {
      return to.kind().compareTo(from.kind()) > 0;
    }
    boolean room =
        !to.bounded()
            || (from.bounded()
                && to.length() - to.scale() >= from.length() - from.scale()
                && to.scale() >= from.scale());
    return from.kind() == to.kind()
        && from.unit() == to.unit()
        && switch (from.kind()) {
          case VARCHAR, VARBINARY, DECIMAL -> room;
          case TIME, TIMESTAMP, TIMESTAMP_TZ -> to.scale() >= from.scale();
          default -> false;
        };
  }
}
