package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.ReplicaLag;
import io.tableferry.worker.rows.Checksum;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one task of a verify step found of one copy.
 *
 * @param readBack the sum of its slices of the work table
 * @param unchanged the partitions that it read from the source again, and found as they were copied
 * @param at when it began, which was after the last partition had been copied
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

  /** One task's, as the ledger stores them. */
  public record OfTask(List<PartialChecksum> shares) {}

  public boolean isOf(TableCopy copy) {
    return tableKey.equals(copy.tableKey()) && epoch == copy.epoch();
  }
}
