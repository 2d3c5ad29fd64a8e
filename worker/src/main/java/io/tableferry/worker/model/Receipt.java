package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.rows.Reject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The record of a copied partition.
 *
 * @param checksum covers the loaded rows, after their allowed losses
 * @param moment how and when the partition was read
 * @param targetSum the sum that the target must find if it hashes the rows itself
 */
public record Receipt(
    Checksum checksum,
    Losses losses,
    List<Reject> rejects,
    @Nullable ReadPoint moment,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable CopyTiming timing,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Checksum targetSum) {

  public static Receipt exact(Checksum checksum) {
    return new Receipt(checksum, Losses.NONE, List.of(), null, null, null);
  }

  public Receipt at(@Nullable ReadPoint when) {
    return new Receipt(checksum, losses, rejects, when, timing, targetSum);
  }

  public Receipt timed(@Nullable CopyTiming measured) {
    return new Receipt(checksum, losses, rejects, moment, measured, targetSum);
  }

  public long rowsRead() {
    return checksum.rows() + losses.rejectedRows();
  }
}
