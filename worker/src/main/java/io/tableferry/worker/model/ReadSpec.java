package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.ConnectionType;
import org.jspecify.annotations.Nullable;

/**
 * The part of a table's plan that says what is read from the source.
 *
 * @param shape a hash of all of the relation's columns, including omitted ones
 * @param estimatedBytes the size of the rows in the source, without indexes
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

  /** Whether only new rows are read. The target must then still have the earlier copies' rows. */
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

  /** Whether a copy can resume with the other spec: same columns, increment and files. */
  boolean serves(ReadSpec other) {
    FileList files = relation.files();
    return shape.equals(other.shape)
        && (increment == null
            ? other.increment == null
            : other.increment != null && increment.serves(other.increment))
        && relation.only() == other.relation.only()
        && (files == null ? other.relation.files() == null : files.serves(other.relation.files()));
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
