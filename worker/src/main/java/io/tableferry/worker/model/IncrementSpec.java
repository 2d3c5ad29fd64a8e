package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.WriteMode;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an incremental copy reads, and what it leaves for the next. It is part of the plan, so it
 * counts from the moment that the copy is published. See docs/reference/incremental.md.
 *
 * @param mode the spec's; a Create or Replace publishes its increments by Upsert
 * @param watermark every row below it had committed before this copy read any; null if that is true
 *     of no value yet
 * @param pending marks that become the watermark once their transactions have ended, oldest first
 * @param floor where the next copy will start, and what lay just below
 * @param baseline by which the next copy finds backdated rows; an earlier release stored none
 */
public record IncrementSpec(
    WatermarkWindow window,
    WriteMode mode,
    @Nullable BigDecimal watermark,
    List<Mark> pending,
    @Nullable Floor floor,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Baseline baseline) {

  /**
   * How the source stood before this copy read it: a transaction ID, or else buckets.
   *
   * @param transaction this copy sees the writes of all that have a lower ID
   * @param key the column whose values the buckets sum up; empty for none
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Baseline(
      @Nullable Long transaction, @Nullable String key, @Nullable List<WatermarkBucket> buckets) {}

  /** The column's top at one moment, and the transactions that may yet commit rows below it. */
  public record Mark(BigDecimal at, List<String> transactions) {}

  /** If the greatest value below a watermark ever rises, rows have arrived behind it. */
  public record Floor(BigDecimal at, @Nullable BigDecimal greatestBelow) {}

  /** Whether the table has no rows but the source's, present or deleted. */
  public boolean ownsTable() {
    return mode == WriteMode.Create || mode == WriteMode.Replace;
  }

  /**
   * Whether rows that were read under this plan serve the other. A copy keeps its own watermark.
   */
  boolean serves(IncrementSpec other) {
    BigDecimal from = window.from();
    BigDecimal otherFrom = other.window.from();
    return mode == other.mode
        && window.column().equals(other.window.column())
        && (window.writers() != null || other.window.writers() == null)
        && (from == null ? otherFrom == null : otherFrom != null && from.compareTo(otherFrom) == 0);
  }
}
