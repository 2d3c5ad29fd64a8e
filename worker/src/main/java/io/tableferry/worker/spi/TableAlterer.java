package io.tableferry.worker.spi;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.util.List;

/** How a target changes the columns of a live table. Its questions change nothing. */
public interface TableAlterer {
  /** Whether this target can give a column the other type in place, and keep every value. */
  boolean widens(Column from, Column to);

  /** How this target would make a change to this very table. */
  default Alteration arranged(TableName table, Alteration wanted) {
    return wanted;
  }

  /** One message for each reason why the alteration is impossible, or would not be atomic. */
  List<String> problems(TableName table, Alteration alteration);

  /** None for a change that the engine has no statement for. */
  List<String> statements(TableName table, Alteration alteration);

  /** Whether the second has room for every value of the first, going by their types alone. */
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
