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
 * What was compared before a table was published, and found equal.
 *
 * @param workTable the table that has the rows to publish
 * @param verifiedAt an ISO instant
 * @param tableId the ID in the catalog of the table that has the rows once they are published
 * @param transformedRows how many rows a transform made of the verified ones, if there is one
 * @param timeline how its partitions were copied, kept here since staged receipts go with their
 *     files
 * @param read the checksum of the rows as they were read, if the target's were only counted
 * @param tableRows how many rows the table has after an Append or Upsert, where that is known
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
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long tableRows) {

  /** The proof of a work table that a transform has filled from the verified one. */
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
        tableRows);
  }

  /** The checksum of the rows as they were read, unless only their number is known. */
  public Optional<Checksum> checksumRead() {
    return Optional.of(requireNonNullElse(read, checksum))
        .filter(sum -> sum.hasDigest() || sum.rows() == 0);
  }

  public long publishedRows() {
    return requireNonNullElse(transformedRows, checksum.rows());
  }
}
