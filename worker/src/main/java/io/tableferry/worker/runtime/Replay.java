package io.tableferry.worker.runtime;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.spi.Source;

/**
 * Under sync, a copy may have rows of different moments: replaying the changes since its bookmark
 * mends it.
 */
public final class Replay {
  private Replay() {}

  /**
   * Whether the copy relies on that, as it must on a source that is written and has no snapshots.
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
