package io.tableferry.worker.sync;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is stored with each batch. Times are ISO instants.
 *
 * @param offsets by table key
 * @param changes how many changes have been applied in total
 * @param currentAsOf every table has all commits from before this time
 */
record SyncProgress(
    Map<String, TableOffset> offsets,
    long changes,
    @Nullable String lastAppliedAt,
    @Nullable String currentAsOf) {}
