package io.tableferry.worker.model;

import org.jspecify.annotations.Nullable;

/** Some rows of a source. The condition and the range cannot use the spec's expressions. */
public record RowSelection(
    SourceRelation relation,
    @Nullable String where,
    @Nullable Slice range,
    @Nullable WatermarkWindow window) {
  public RowSelection(SourceRelation relation, @Nullable String where, @Nullable Slice range) {
    this(relation, where, range, null);
  }

  public RowSelection within(@Nullable WatermarkWindow other) {
    return new RowSelection(relation, where, range, other);
  }

  /** Whether all rows of the relation are selected. */
  public boolean whole() {
    return where == null
        && range == null
        && (window == null || (!window.skipsOldRows() && !window.closed()));
  }

  public TableName table() {
    return relation.name();
  }
}
