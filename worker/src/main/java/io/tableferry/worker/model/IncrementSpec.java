package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.WriteMode;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an incremental copy reads, and the state that it passes to the next copy. That state takes
 * effect when the copy is published. See docs/reference/incremental.md.
 *
 * @param mode the spec's mode. With Create or Replace, increments are published by Upsert.
 * @param watermark all rows below this value had committed before the copy began; null if no such
 *     value is known yet
 * @param pending future watermarks that wait for open transactions to end, oldest first
 * @param baseline lets the next copy find backdated rows; null if an earlier release made the plan
 */
public record IncrementSpec(
    WatermarkWindow window,
    WriteMode mode,
    @Nullable BigDecimal watermark,
    List<Mark> pending,
    @Nullable Floor floor,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Baseline baseline) {

  /**
   * The source's state before this copy read it: a transaction ID, or row counts by range.
   *
   * @param transaction this copy sees the writes of all transactions with a lower ID
   * @param key the column whose values are summed in the buckets; empty if there is none
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Baseline(
      @Nullable Long transaction, @Nullable String key, @Nullable List<WatermarkBucket> buckets) {}

  /**
   * A future watermark: the column's maximum at one time. It takes effect when the listed
   * transactions have ended, since they may still commit lower values.
   */
  public record Mark(BigDecimal at, List<String> transactions) {}

  /** Where the next copy starts. If {@code greatestBelow} rises, rows were added below it. */
  public record Floor(BigDecimal at, @Nullable BigDecimal greatestBelow) {}

  /** Whether all rows of the target table came from this source. */
  public boolean ownsTable() {
    return mode == WriteMode.Create || mode == WriteMode.Replace;
  }

  /** Whether a copy begun with this spec can resume with the other. Watermarks may differ. */
  boolean serves(IncrementSpec other) {
    BigDecimal from = window.from();
    BigDecimal otherFrom = other.window.from();
    return mode == other.mode
        && window.column().equals(other.window.column())
        && (window.writers() != null || other.window.writers() == null)
        && (from == null ? otherFrom == null : otherFrom != null && from.compareTo(otherFrom) == 0);
  }
}
