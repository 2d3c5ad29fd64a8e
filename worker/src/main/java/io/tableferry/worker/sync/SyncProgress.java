package io.tableferry.worker.sync;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a batch records.
 *
 * @param places by table key
 * @param changes how many have been applied
 * @param lastAppliedAt an ISO instant, as is the next
 * @param currentAsOf every table has all that was committed before it
 */
record SyncProgress(
    Map<String, TableOffset> places,
    long changes,
    @Nullable String lastAppliedAt,
    @Nullable String currentAsOf) {
  static final SyncProgress NONE = new SyncProgress(Map.of(), 0, null, null);
}
