package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.ReplicaLag;
import io.tableferry.worker.rows.Checksum;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of one verify task for one copy.
 *
 * @param readBack the checksum of the work table's rows that this task read, or the target's own
 *     sum of them
 * @param unchanged the partitions that the task read from the source again, and found unchanged
 * @param at when the task began, which was after the last partition had been copied
 */
public record PartialChecksum(
    String tableKey,
    long epoch,
    Checksum readBack,
    List<Integer> unchanged,
    String at,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ReplicaLag lag) {

  public SourceTime time() {
    return new SourceTime(at, lag);
  }

  /** All results of one task, one for each copy, as the ledger stores them. */
  public record OfTask(List<PartialChecksum> shares) {}

  public boolean isOf(TableCopy copy) {
    return tableKey.equals(copy.tableKey()) && epoch == copy.epoch();
  }
}
