package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.worker.rows.Column;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * The rows that an incremental copy reads. The ends are positions on the column's {@link KeyAxis},
 * or row versions as numbers. They are values from rows, so no message may show them.
 *
 * @param from included, as are rows with NULL in the column; null if there is no lower end
 * @param to excluded
 * @param closed whether there is an upper end. A closed window with a null {@code to} is empty.
 * @param writers rows that these transactions wrote are read even if they are below {@code from}
 */
public record WatermarkWindow(
    Column column,
    @Nullable BigDecimal from,
    @Nullable BigDecimal to,
    boolean closed,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable TransactionRange writers) {

  public static WatermarkWindow from(Column column, @Nullable BigDecimal from) {
    return new WatermarkWindow(column, from, null, false, null);
  }

  public static WatermarkWindow below(Column column, BigDecimal to) {
    return new WatermarkWindow(column, null, to, true, null);
  }

  /** Whether rows that earlier copies have read are left out. */
  public boolean skipsOldRows() {
    return from != null;
  }
}
