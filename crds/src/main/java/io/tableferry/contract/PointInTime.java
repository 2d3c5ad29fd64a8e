package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The consistency guarantee of some tables, and its time in UTC by the source's clock. */
public record PointInTime(
    @JsonPropertyDescription(
            "The weakest guarantee that a table met. Snapshot: its rows come from one snapshot of the source. Unchanged: a second read found the same rows. Frozen: you declared that nothing writes to the source, and the row counts matched. PerPartition: the partitions were read at different times.")
        Guarantee guarantee,
    @JsonPropertyDescription(
            "The earliest point in time, by the source's clock, that a table shows.")
        String asOf,
    @JsonPropertyDescription("The latest point in time that a table shows.") String until,
    @JsonPropertyDescription(
            "For PerPartition, the difference between the number of rows in the source and the number copied.")
        long driftRows,
    @JsonPropertyDescription(
            "Set if the source is a replica: the worst lag at which a table was read.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable ReplicaLag lag) {

  public static PointInTime at(Guarantee guarantee, String moment) {
    return new PointInTime(guarantee, moment, moment, 0, null);
  }

  /** Combines two sets of tables: the weaker guarantee, and the time span of both. */
  public PointInTime and(PointInTime other) {
    return new PointInTime(
        guarantee.compareTo(other.guarantee) >= 0 ? guarantee : other.guarantee,
        Instant.parse(asOf).isBefore(Instant.parse(other.asOf)) ? asOf : other.asOf,
        Instant.parse(until).isAfter(Instant.parse(other.until)) ? until : other.until,
        driftRows + other.driftRows,
        ReplicaLag.worse(lag, other.lag));
  }

  /** The consistency part of a summary line. It starts with a semicolon. */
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
