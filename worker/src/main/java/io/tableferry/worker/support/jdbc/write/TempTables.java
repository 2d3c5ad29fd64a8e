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
 * The temporary tables in which one connection stages changes. They are reused from batch to batch,
 * because creating a table writes to the catalog.
 */
final class TempTables {
  /** How many tables are kept besides those that the current batch needs. */
  private static final int MAX_KEPT = 200;

  /** The storage overhead of one row. */
  private static final int ROW_BYTES = 32;

  private final DirectApplier applier;
  private final Map<Purpose, Stage> stages = new LinkedHashMap<>(16, 0.75f, true);
  private int made;

  private record Purpose(String tableKey, List<Column> columns) {}

  /** One temporary table. It is empty between batches. */
  final class Stage {
    final String name;
    final String quoted;
    private long deadBytes;

    private Stage(String name) {
      this.name = name;
      this.quoted = applier.quoteStage(name);
    }

    /** Empties the table by DELETE, or by TRUNCATE once deleted rows take too much space. */
    String emptying(ChangeRows rows) {
      deadBytes += rows.weight() + ROW_BYTES * (rows.writes() + rows.deletes());
      if (deadBytes < applier.maxDeadBytes()) {
        return "DELETE FROM " + quoted;
      }
      deadBytes = 0;
      return "TRUNCATE TABLE " + quoted;
    }
  }

  TempTables(DirectApplier applier) {
    this.applier = applier;
  }

  Stage of(TableChanges changes, List<Column> columns) {
    return stages.computeIfAbsent(
        new Purpose(changes.copy().tableKey(), columns),
        unused -> {
          Stage stage = new Stage(TableCopy.WORK_TABLE_PREFIX + "changes_" + made++);
          applier.session.preventReuse();
          applier.session.execute(
              columns.stream()
                  .map(this::definition)
                  .collect(joining(", ", "CREATE TABLE " + stage.quoted + " (", ")")));
          return stage;
        });
  }

  private String definition(Column column) {
    return applier.dialect.quote(column.name()) + " " + column.declaration() + " NULL";
  }

  /** Drops the least recently used tables, before a batch that writes this many tables. */
  void trim(int tables) {
    for (Iterator<Stage> oldest = stages.values().iterator();
        stages.size() > MAX_KEPT + tables;
        oldest.remove()) {
      applier.session.execute("DROP TABLE " + oldest.next().quoted);
    }
  }
}
