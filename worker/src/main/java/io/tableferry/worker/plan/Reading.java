package io.tableferry.worker.plan;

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
public record Reading(
    ConnectionType engine,
    Relation relation,
    @Nullable String where,
    String shape,
    Partitions partitions,
    long estimatedRows,
    long estimatedBytes,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Increment increment) {

  public Reading(
      ConnectionType engine,
      Relation relation,
      @Nullable String where,
      String shape,
      Partitions partitions,
      long estimatedRows,
      long estimatedBytes) {
    this(engine, relation, where, shape, partitions, estimatedRows, estimatedBytes, null);
  }

  /**
   * Whether it reads only what is new since an earlier copy, whose rows the table must still have.
   */
  public boolean skipsOldRows() {
    return increment != null && increment.window().skipsOldRows();
  }

  private @Nullable Window window() {
    return increment == null ? null : increment.window();
  }

  public Selection partition(int partition) {
    return new Selection(relation, where, partitions.range(partition), window());
  }

  public Selection allRows() {
    return new Selection(relation, where, partitions.all(), window());
  }

  public Size size() {
    return new Size(estimatedRows, estimatedBytes);
  }

  /** Whether the source has the same columns, window and files as the other found. */
  boolean serves(Reading other) {
    return shape.equals(other.shape)
        && (increment == null
            ? other.increment == null
            : other.increment != null && increment.serves(other.increment))
        && relation.only() == other.relation.only()
        && Objects.equals(relation.files(), other.relation.files());
  }

  Reading whole() {
    return new Reading(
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
