package io.tableferry.worker.model;

import io.tableferry.api.Loss;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** Which column of the source goes to which of the target, and what may be lost on the way. */
public record ColumnMapping(List<Pair> columns, int maxRejectedRows) {

  /** One column's way. The losses are in their natural order. */
  public record Pair(Column source, Column target, List<Loss> allowed) {}

  public List<Column> sourceColumns() {
    return columns.stream().map(Pair::source).toList();
  }

  public List<Column> targetColumns() {
    return columns.stream().map(Pair::target).toList();
  }

  /** Empty if the source's column of this name is not copied. */
  public Optional<Pair> of(String sourceColumn) {
    return columns.stream().filter(pair -> pair.source().name().equals(sourceColumn)).findFirst();
  }
}
