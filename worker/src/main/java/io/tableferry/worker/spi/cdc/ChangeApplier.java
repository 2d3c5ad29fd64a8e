package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;

/**
 * Writes one migration's changes to a target. It also stores the sync's state, such as its offsets,
 * as entries: named texts in the ledger that commit together with the rows.
 */
public interface ChangeApplier {
  /**
   * The reasons why a sync cannot delete and insert rows of this existing table, such as triggers,
   * foreign keys or missing privileges. Each message names the statement that fixes the problem.
   */
  List<String> problems(TableName table, List<Column> copied);

  /**
   * The reasons why changes of these columns cannot be staged, although a full load may work. The
   * table need not exist yet.
   *
   * @param oldKey the positions of the key columns, if changes can {@link TableChanges#KEEP} values
   */
  List<String> problemsWithStaging(List<Column> copied, List<Integer> oldKey);

  /** One message for each prerequisite of a sync that the target as a whole does not meet. */
  List<String> problems();

  /** The sync's state as stored in the ledger, by name. Empty if there is no state or ledger. */
  Map<String, String> entries();

  /**
   * Makes this object the sync's only writer, and ends the sessions of earlier writers. Throws
   * Superseded if the current writer started later.
   *
   * @param startedAt when this task started, in milliseconds; retries keep the value
   */
  void claim(long startedAt);

  /**
   * Applies the changes and stores the given entries in one transaction. Other entries stay as they
   * are. Readers see all or nothing.
   *
   * <p>Throws Superseded if another writer has claimed the sync. Throws {@link TableFailure} for a
   * permanent error in one table, such as a bad value, a new trigger, a later copy that was
   * published over it, or rows that read back differently.
   *
   * @param entries each name has at most 32 characters
   */
  void commit(List<TableChanges> tables, Map<String, String> entries);

  /** What the last successful commit changed besides rows, such as a check that it dropped. */
  default List<String> notesOnLastCommit() {
    return List.of();
  }

  /** One message for each foreign key that the sync disabled, and that rows now violate. */
  default List<String> brokenKeys(List<TableName> tables) {
    return List.of();
  }

  /** Lists what {@link #discard} would remove, for example "table s.t". */
  List<String> leftovers();

  /** Removes staging tables and files, but keeps the sync's state. It is safe to repeat. */
  void discard();
}
