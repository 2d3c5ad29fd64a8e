package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.ConnectionType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The source's side of a table's plan.
 *
 * @param shape a hash of all of the relation's columns, the omitted ones too
 * @param estimatedBytes as the source stores the rows, without indexes
 * @param increment set if the table is incremental
 */
public record ReadSpec(
    ConnectionType engine,
    SourceRelation relation,
    @Nullable String where,
    String shape,
    Partitions partitions,
    long estimatedRows,
    long estimatedBytes,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable IncrementSpec increment) {

  /**
   * Whether it reads only what is new since an earlier copy, whose rows the table must still have.
   */
  public boolean skipsOldRows() {
    return increment != null && increment.window().skipsOldRows();
  }

  private @Nullable WatermarkWindow window() {
    return increment == null ? null : increment.window();
  }

  public RowSelection partition(int partition) {
    return new RowSelection(relation, where, partitions.range(partition), window());
  }

  public RowSelection allRows() {
    return new RowSelection(relation, where, partitions.all(), window());
  }

  public SizeEstimate size() {
    return new SizeEstimate(estimatedRows, estimatedBytes);
  }

  /** Whether the source has the same columns, window and files as the other found. */
  boolean serves(ReadSpec other) {
    return shape.equals(other.shape)
        && (increment == null
            ? other.increment == null
            : other.increment != null && increment.serves(other.increment))
        && relation.only() == other.relation.only()
        && Objects.equals(relation.files(), other.relation.files());
  }

  ReadSpec whole() {
    return new ReadSpec(
        engine,
        relation,
        where,
        shape,
        partitions.whole(),
        estimatedRows,
        estimatedBytes,
        increment);
  }
}
