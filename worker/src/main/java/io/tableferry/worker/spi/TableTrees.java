package io.tableferry.worker.spi;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Changes the partitions and the inheritance of published tables, in a target where a partition is
 * a table. No method moves or removes a row. Each waits only briefly for its locks.
 */
public interface TableTrees {

  /** The copy that created the target's present table of this name. The ledger must exist. */
  static Optional<TableCopy> creatorOf(Target target, TableName table) {
    return target.ledger().history(LedgerKeys.ofTable(target.catalog().canonical(table))).stream()
        .filter(copy -> copy.published() && copy.plan().creation() != null)
        .reduce((older, newer) -> newer)
        .filter(
            copy ->
                target
                    .catalog()
                    .idOf(table)
                    .equals(Optional.of(requireNonNull(copy.proof()).tableId())));
  }

  /** The database's default collation, as in {@link TablePartition.Key}. */
  String collation();

  Optional<TablePartition> tree(TableName table);

  /**
   * Adds one partition, without those below it, unless the parent has one with its bound.
   *
   * @param record runs in the transaction that adds it
   * @return its name, which has a hash if the wanted name is used
   */
  TableName add(TablePartition parent, TablePartition partition, Runnable record);

  /**
   * If the latest error says that a row fits no partition of the table, adds a DEFAULT partition.
   *
   * @param allowed is asked only after such an error
   * @return whether the write may succeed now
   */
  boolean addMissingDefault(TableName table, BooleanSupplier allowed);

  /** Drops a partition if no reader can see a row in it. Throws if another object depends on it. */
  boolean dropIfEmpty(TableName parent, TableName partition);

  /** Renames a partition and its indexes, so that a table can have their names. */
  void renameAway(TableName partition);

  /** The tables that inherit directly from this one. */
  List<TableName> children(TableName table);

  /**
   * Makes a table inherit from another, unless it does.
   *
   * @param inTransaction runs the change in a transaction that also records it in the ledger
   */
  void inherit(TableName child, TableName parent, Consumer<Runnable> inTransaction);

  void stopInheriting(TableName child, TableName parent);
}
