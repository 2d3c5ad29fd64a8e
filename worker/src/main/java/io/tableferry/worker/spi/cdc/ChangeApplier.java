package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;

/**
 * A target, as one migration's sync writes it. It stores the sync's state in its ledger as entries,
 * which are named texts that commit with the rows.
 */
public interface ChangeApplier {
  /**
   * Why deleting and inserting rows of this table, which exists, would change or depend on anything
   * else, or is not allowed. Each message names the statement that fixes the problem.
   */
  List<String> problems(TableName table, List<Column> copied);

  /**
   * Why changes of these columns could not pass through the target, though a load can. The table
   * need not exist yet.
   *
   * @param oldKey the places of the key's columns, if changes can {@link TableChanges#KEEP} values
   */
  List<String> problemsWithStaging(List<Column> copied, List<Integer> oldKey);

  /** The problems of the target as a whole, each a sentence. */
  List<String> problems();

  /**
   * All that is committed, by name; nothing if no sync has run. It changes nothing, and needs no
   * ledger.
   */
  Map<String, String> entries();

  /**
   * Makes this object the sync's only writer, until another one claims it. It ends the sessions of
   * earlier writers, and throws Superseded if the writer is one that started later.
   *
   * @param startedAt when this task started, in milliseconds; its retries keep that
   */
  void claim(long startedAt);

  /**
   * In one transaction, applies the changes and stores the entries, leaving other entries as they
   * are. Readers see all or nothing.
   *
   * <p>It throws Superseded if another writer has claimed the sync, and {@link TableFailure} where
   * one table is the permanent cause: a value or a constraint, a problem that has appeared, a later
   * copy that has been published over it, or rows that read back differently.
   *
   * @param entries names have at most 32 characters
   */
  void commit(List<TableChanges> tables, Map<String, String> entries);

  /**
   * The foreign keys from or to these tables that batches have disabled, and that some rows now
   * break. Each is a sentence.
   */
  default List<String> brokenKeys(List<TableName> tables) {
    return List.of();
  }

  /** What {@link #discard} would remove, each in a few words. */
  List<String> leftovers();

  /**
   * Removes the tables and files through which changes pass, but not the entries. It may be called
   * again.
   */
  void discard();
}
