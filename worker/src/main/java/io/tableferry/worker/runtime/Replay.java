package io.tableferry.worker.runtime;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.spi.Source;

/** A sync's first load may hold rows from different times, since the sync corrects them. */
public final class Replay {
  private Replay() {}

  /** Whether the load relies on the sync to correct it, as when the source has no snapshots. */
  public static boolean repairs(TableMigrationSpec spec, Source source, RowSelection rows) {
    return spec.sync() != null
        && switch (spec.consistency()) {
          case PerPartition -> true;
          case Snapshot -> !source.snapshots().isolates(rows);
          case Frozen -> false;
        };
  }
}
