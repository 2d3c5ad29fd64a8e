package io.tableferry.worker.runtime;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.spi.Source;

/**
 * A sync's first load may hold rows from different times, since replaying the captured changes
 * corrects them.
 */
public final class Replay {
  private Replay() {}

  /**
   * Whether this load relies on that replay. It must if the source has no snapshot transactions.
   */
  public static boolean repairs(TableMigrationSpec spec, Source source, RowSelection rows) {
    return spec.sync() != null
        && switch (spec.consistency()) {
          case PerPartition -> true;
          case Snapshot -> !source.snapshots().isolates(rows);
          case Frozen -> false;
        };
  }
}
