package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Which guarantee some tables met, and as of when. Times are in UTC, by the source's clock. */
public record PointInTime(
    @JsonPropertyDescription(
            "The weakest guarantee that a table met. Snapshot: its rows are those of one snapshot of the source. Unchanged: a second read found the same rows. Frozen: you vouched that nothing writes, and the count agreed. PerPartition: each partition shows its own moment.")
        Guarantee guarantee,
    @JsonPropertyDescription("The earliest moment of the source that a table shows.") String asOf,
    @JsonPropertyDescription("The latest such moment.") String until,
    @JsonPropertyDescription(
            "Under PerPartition, by how many rows the source's counts differed from the copies'.")
        long driftRows,
    @JsonPropertyDescription(
            "Set if the source is a replica: the worst lag at which a table was read.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable ReplicaLag lag) {

  public static PointInTime at(Guarantee guarantee, String moment) {
    return new PointInTime(guarantee, moment, moment, 0, null);
  }

  /** What holds of both sets of tables. */
  public PointInTime and(PointInTime other) {
    return new PointInTime(
        guarantee.compareTo(other.guarantee) >= 0 ? guarantee : other.guarantee,
        Instant.parse(asOf).isBefore(Instant.parse(other.asOf)) ? asOf : other.asOf,
        Instant.parse(until).isAfter(Instant.parse(other.until)) ? until : other.until,
        driftRows + other.driftRows,
        ReplicaLag.worse(lag, other.lag));
  }

  /** As a clause that starts with a semicolon. */
  public String describe() {
    return "; consistency "
        + guarantee
        + " as of "
        + asOf
        + (until.equals(asOf) ? "" : " to " + until)
        + (driftRows == 0 ? "" : ", the source's count differing by " + driftRows)
        + (lag == null ? "" : ", read from " + lag.describe());
  }
}
