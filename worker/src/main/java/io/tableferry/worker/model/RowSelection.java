package io.tableferry.worker.model;

import org.jspecify.annotations.Nullable;

/** Some rows of a relation. The condition and the range see its own columns, not computed ones. */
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

  /** Whether no row of the relation is left out. */
  public boolean whole() {
    return where == null
        && range == null
        && (window == null || (!window.skipsOldRows() && !window.closed()));
  }

  public TableName table() {
    return relation.name();
  }
}
