package io.tableferry.worker.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Verify;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Losses;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What was compared and found equal before a table was published.
 *
 * @param workTable the table that has the rows to publish
 * @param verifiedAt an ISO instant
 * @param tableId the catalog ID of the table that has the rows after the publish
 * @param transformedRows how many rows the transform produced, if there is one
 * @param timeline the partitions' timings. Receipts in staging are deleted with the staged files.
 * @param read the checksum of the source rows, if the target's rows were only counted
 * @param tableRows how many rows the table has after an Append or Upsert, if that is known
 * @param summedInTarget true if the target's own sum proved the rows, so that none was read back
 */
public record VerificationResult(
    Verify verify,
    Checksum checksum,
    Losses losses,
    PointInTime pointInTime,
    TableName workTable,
    String verifiedAt,
    String tableId,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long transformedRows,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable List<CopyTiming> timeline,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Checksum read,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long tableRows,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean summedInTarget) {

  /** The same result for the work table that a transform has filled from the verified table. */
  public VerificationResult transformedInto(TableName table, String id, long rows) {
    return new VerificationResult(
        verify,
        checksum,
        losses,
        pointInTime,
        table,
        verifiedAt,
        id,
        rows,
        timeline,
        read,
        tableRows,
        summedInTarget);
  }

  /** The checksum of the source rows. Empty if they were only counted. */
  public Optional<Checksum> checksumRead() {
    return Optional.of(requireNonNullElse(read, checksum))
        .filter(sum -> sum.hasDigest() || sum.rows() == 0);
  }

  public long publishedRows() {
    return requireNonNullElse(transformedRows, checksum.rows());
  }
}
