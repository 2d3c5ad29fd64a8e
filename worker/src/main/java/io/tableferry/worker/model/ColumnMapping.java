package io.tableferry.worker.model;

import io.tableferry.api.Loss;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** Maps source columns to target columns, and says which losses of data the spec allows. */
public record ColumnMapping(List<Pair> columns, int maxRejectedRows) {

  /** One mapped column. The allowed losses are sorted, so that equal pairs compare as equal. */
  public record Pair(Column source, Column target, List<Loss> allowed) {}

  public List<Column> sourceColumns() {
    return columns.stream().map(Pair::source).toList();
  }

  public List<Column> targetColumns() {
    return columns.stream().map(Pair::target).toList();
  }

  /** The target columns that have these names. */
  public List<Column> targetColumns(List<String> names) {
    return targetColumns().stream().filter(column -> names.contains(column.name())).toList();
  }

  /** This mapping, with the source's types in the target columns that have these names. */
  ColumnMapping withoutTypesOf(List<String> names) {
    return new ColumnMapping(
        columns.stream()
            .map(
                pair ->
                    names.contains(pair.target.name())
                        ? new Pair(
                            pair.source, pair.source.renamed(pair.target.name()), pair.allowed)
                        : pair)
            .toList(),
        maxRejectedRows);
  }

  /** Empty if the source column with this name is not copied. */
  public Optional<Pair> of(String sourceColumn) {
    return columns.stream().filter(pair -> pair.source().name().equals(sourceColumn)).findFirst();
  }
}
