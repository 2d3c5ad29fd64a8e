package io.tableferry.contract;

import io.tableferry.api.ByteSizes;

/**
 * What a check of a sync's replication slot found.
 *
 * @param retainedBytes how much log the source was keeping for the slot
 * @param dropped whether the check dropped the slot for exceeding the limit
 */
public record SlotReport(String name, long retainedBytes, boolean dropped) {

  /** The failure to report after the slot has been dropped. */
  public Failure overLimit(long limit) {
    return new Failure(
        Reason.ChangesLost,
        "The source was keeping %s of log for this sync, and sync.maxRetainedLog allows %s. To protect the source's disk, replication slot %s was dropped, so the target gets no more changes. To go on, raise the limit if the disk has room, set target.mode: Replace, and give every entry of spec.tables a new value of reload."
            .formatted(ByteSizes.describe(retainedBytes), ByteSizes.describe(limit), name));
  }
}
