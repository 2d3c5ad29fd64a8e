package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.api.Verify;
import org.jspecify.annotations.Nullable;

/** Totals of finished work: tables, partitions and rows, and the losses among them. */
public record Tally(
    @JsonPropertyDescription("Tables published.") int tables,
    @JsonPropertyDescription("Published tables that were verified only by their row count.")
        int countedOnly,
    @JsonPropertyDescription("Partitions copied.") int partitions,
    @JsonPropertyDescription("Rows copied.") long rows,
    @JsonPropertyDescription("Rows that were rejected and not copied, as maxRejectedRows allows.")
        long rejectedRows,
    @JsonPropertyDescription("Values that were changed by an allowed loss.") long alteredValues,
    @JsonPropertyDescription("Which state of the source the published tables show.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable PointInTime pointInTime) {

  public static final Tally NONE = copied(0, 0);

  public static Tally copied(int partitions, long rows) {
    return new Tally(0, 0, partitions, rows, 0, 0, null);
  }

  public Tally plus(Tally other) {
    return new Tally(
        tables + other.tables,
        countedOnly + other.countedOnly,
        partitions + other.partitions,
        rows + other.rows,
        rejectedRows + other.rejectedRows,
        alteredValues + other.alteredValues,
        pointInTime == null || other.pointInTime == null
            ? (pointInTime == null ? other.pointInTime : pointInTime)
            : pointInTime.and(other.pointInTime));
  }

  /** The comparison that every one of the published tables passed. */
  public Verify provedBy() {
    return countedOnly == 0 ? Verify.Checksum : Verify.Count;
  }

  /** The rejected rows and altered values for a summary line, each after a semicolon, or "". */
  public String describeLosses() {
    return (rejectedRows == 0 ? "" : "; " + rejectedRows + " rejected")
        + (alteredValues == 0
            ? ""
            : "; " + alteredValues + (alteredValues == 1 ? " value" : " values") + " altered");
  }

  /** The consistency for a summary line, after a semicolon, or "" if no table is published. */
  public String describePointInTime() {
    return pointInTime == null ? "" : pointInTime.describe();
  }
}
