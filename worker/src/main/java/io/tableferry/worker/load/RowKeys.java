package io.tableferry.worker.load;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.Reject;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Lockstep;
import io.tableferry.worker.spi.SourceTable;
import java.util.List;

/** Names a row that does not fit the target, for the user's own terminal. */
public final class RowKeys {
  private static final int COLUMNS_WITHOUT_KEY = 3;
  private static final int MAX_VALUE_LENGTH = 80;

  private RowKeys() {}

  /** The source's names of the copied columns that tell the rows apart. Empty if there are none. */
  static List<String> of(TablePlan plan, SourceTable shape) {
    MergeSpec merging = plan.merging();
    List<String> copied = plan.mapping().sourceColumns().stream().map(Column::name).toList();
    if (!shape.primaryKey().isEmpty() && copied.containsAll(shape.primaryKey())) {
      return shape.primaryKey();
    }
    return plan.mapping().columns().stream()
        .filter(pair -> merging != null && merging.keys().contains(pair.target().name()))
        .map(ColumnMapping.Pair::source)
        .map(Column::name)
        .toList();
  }

  /** Shows the row's key, or else its first columns. */
  public static void show(StepContext context, TablePlan plan, List<String> key, Reject row) {
    if (Lockstep.isRunning()) {
      return; // the table fails its batch, and shows the row when it is tried alone
    }
    List<String> columns =
        key.isEmpty()
            ? plan.mapping().sourceColumns().stream()
                .map(Column::name)
                .limit(COLUMNS_WITHOUT_KEY)
                .toList()
            : key;
    String values =
        columns.stream()
            .map(
                name ->
                    name
                        + " = "
                        + Ascii.truncate(
                            requireNonNullElse(row.values().get(name), "NULL"),
                            MAX_VALUE_LENGTH,
                            "..."))
            .collect(joining(", "));
    context
        .listener()
        .rowKeys(
            "%s: the value of %s that does not fit is in %s row with %s"
                .formatted(plan.source(), row.column(), key.isEmpty() ? "a" : "the", values));
  }
}
