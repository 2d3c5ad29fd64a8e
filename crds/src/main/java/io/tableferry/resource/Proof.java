package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.tableferry.api.Verify;
import io.tableferry.contract.PointInTime;
import io.tableferry.contract.Tally;
import org.jspecify.annotations.Nullable;

/** What was verified. A finished migration's status says Ready only with this evidence. */
public record Proof(
    @JsonPropertyDescription("Tables verified and published.") int tables,
    @JsonPropertyDescription("The rows of those tables.") long rows,
    @JsonPropertyDescription("Rows that were rejected and not copied, as maxRejectedRows allows.")
        long rejectedRows,
    @JsonPropertyDescription("Values that were changed by an allowed loss.") long alteredValues,
    @JsonPropertyDescription(
            "The comparison that every table passed: of all values (Checksum) or of the number of rows (Count).")
        Verify verifiedBy,
    @JsonPropertyDescription("Which state of the source the tables show, and as of when.")
        @JsonInclude(JsonInclude.Include.NON_NULL)
        @Nullable PointInTime consistency) {

  public static Proof of(Tally published) {
    return new Proof(
        published.tables(),
        published.rows(),
        published.rejectedRows(),
        published.alteredValues(),
        published.provedBy(),
        published.pointInTime());
  }
}
