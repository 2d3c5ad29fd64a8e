package io.tableferry.worker.support.jdbc.write;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.TableChanges;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The temporary tables of one connection, through which changes pass. No other session can read
 * them, and they go with it. They are used again, since making one writes to the catalog.
 */
final class TempTables {
  /** Of those that a batch does not need. */
  private static final int MAX_KEPT = 200;

  private static final long MAX_DEAD_BYTES = 1 << 20;

  /** What a row takes beyond its values. */
  private static final int ROW_BYTES = 32;

  private final DirectApplier replica;
  private final Map<Purpose, Stage> stages = new LinkedHashMap<>(16, 0.75f, true);
  private int made;

  private record Purpose(String tableKey, List<Column> columns) {}

  /** One table, which is empty between batches. */
  final class Stage {
    final String name;
    final String quoted;
    private long deadBytes;

    private Stage(String name) {
      this.name = name;
      this.quoted = replica.quoteStage(name);
    }

    /** A DELETE leaves dead rows that nothing vacuums, and a TRUNCATE one in the catalog. */
    String emptying(ChangeRows rows) {
      deadBytes += rows.weight() + ROW_BYTES * (rows.writes() + rows.deletes());
      if (deadBytes < MAX_DEAD_BYTES) {
        return "DELETE FROM " + quoted;
      }
      deadBytes = 0;
      return "TRUNCATE TABLE " + quoted;
    }
  }

  TempTables(DirectApplier replica) {
    this.replica = replica;
  }

  Stage of(TableChanges changes, List<Column> columns) {
    return stages.computeIfAbsent(
        new Purpose(changes.copy().tableKey(), columns),
        unused -> {
          Stage stage = new Stage(TableCopy.WORK_TABLE_PREFIX + "changes_" + made++);
          replica.session.execute(
              columns.stream()
                  .map(
                      column ->
                          replica.dialect.quote(column.name())
                              + " "
                              + column.declaration()
                              + " NULL")
                  .collect(joining(", ", "CREATE TABLE " + stage.quoted + " (", ")")));
          return stage;
        });
  }

  /** Drops those that were used longest ago, before a batch of so many tables. */
  void trim(int tables) {
    for (Iterator<Stage> oldest = stages.values().iterator();
        stages.size() > MAX_KEPT + tables;
        oldest.remove()) {
      replica.session.execute("DROP TABLE " + oldest.next().quoted);
    }
  }
}
