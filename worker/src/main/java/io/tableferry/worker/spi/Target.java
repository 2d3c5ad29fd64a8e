package io.tableferry.worker.spi;

import io.tableferry.api.ConnectionType;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.RowRule;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A database that is written. docs/architecture.md gives the protocols, crash point by crash point.
 */
public interface Target extends AutoCloseable {

  Ledger ledger();

  /** Fails unless the place where rows are staged, if there is one, can be used. */
  default void checkStaging(boolean mayWrite) {}

  TargetInventory inventory();

  /** One spelling for all the names that mean this table. */
  TableName canonical(TableName table);

  boolean exists(TableName table);

  /** What tells a table from a later one of the same name. A rename keeps it. */
  Optional<String> idOf(TableName table);

  Optional<LiveTable> describe(TableName table);

  boolean hasRows(TableName table);

  /** The column that a created table gets; empty if this target has no type for it. */
  Optional<Column> columnFor(Column source, ConnectionType sourceEngine);

  /**
   * A column of a type that a user wrote in this target's SQL; empty unless that is exactly one
   * supported type.
   */
  Optional<Column> columnDeclared(String name, String declaration, boolean nullable);

  /**
   * Why such a table cannot be created, if there is a reason; each completes "the target table …".
   */
  List<String> problemsWithCreating(TableName table, List<Column> columns);

  TableCreator creator();

  /** Empty if a table cannot be altered. */
  default Optional<TableAlterer> alterer() {
    return Optional.empty();
  }

  /** What is worth knowing about this target as a whole before tables are copied into it. */
  default List<String> warnings() {
    return List.of();
  }

  /**
   * Adds to a table's plan what only this target can decide. It changes nothing in the target, and
   * throws if the plan cannot be carried out.
   *
   * @param notes takes what is worth knowing about the table
   */
  default TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    return plan;
  }

  /**
   * The DDL that a run would execute to create a plan's table, written with the table's final name;
   * or to alter it if it is there. It changes nothing.
   */
  List<String> statementsFor(TablePlan plan);

  /** What a value must meet to be held by the column exactly. */
  List<ValueRule> limitsOf(Column column);

  /** Whether the column parses a document, and gives it back in a form of its own. */
  default boolean rewrites(Column column) {
    return false;
  }

  /** What a row of this plan must meet as a whole. */
  default RowRule rowLimit(TablePlan plan) {
    return RowRule.NONE;
  }

  /**
   * Marks this target's sessions, and ends those that the tag supersedes, with their transactions.
   */
  void fence(SessionTag tag);

  /** Finds out how the publish of a Verified copy ended, and records that. */
  void recover(TableCopy copy);

  /** Makes a copy ready for its partitions. It may be called again. */
  void prepare(TableCopy copy);

  /** Whether the rows of a copy's receipts are still there. */
  boolean holdsRowsOf(TableCopy copy);

  /** The receipts of a copy's finished partitions. */
  Map<Integer, Receipt> receipts(TableCopy copy);

  Optional<Receipt> receipt(TableCopy copy, int partition);

  /**
   * Stores a partition's rows and its receipt, both or neither. If another worker got there first,
   * its rows stand.
   *
   * @param receipt to be asked once the rows are read to their end
   * @return the receipt that stands
   */
  Receipt load(TableCopy copy, int partition, RowReader rows, Supplier<Receipt> receipt);

  /**
   * The table that has a copy's rows once its partitions are loaded; empty if only {@link #verify}
   * gathers them.
   */
  default Optional<TableName> loadedTable(TableCopy copy) {
    return Optional.empty();
  }

  /** About how many bytes the largest row takes, or more. It may read the table. */
  long largestRow(TableName table, List<Column> columns);

  /** Readers that together return each row of a work table once. They may run at the same time. */
  List<Supplier<RowReader>> readBack(TableName workTable, List<Column> columns, int maxSlices);

  long count(TableName table);

  /** Gathers a copy's rows in a work table, and checks them there. Readers see nothing yet. */
  VerificationResult verify(TableCopy copy, Checks checks);

  /**
   * Shows the copies' rows to readers, and records that: in one transaction where the engine
   * allows, and otherwise one table after another. Parents come before their children.
   */
  void publish(List<Verified> tables);

  /** A copy that is ready to be published. */
  record Verified(TableCopy copy, VerificationResult proof, Checks checks) {}

  /**
   * Its side of a migration's sync, on this target's own connection; empty if it cannot be kept in
   * sync.
   */
  default Optional<ChangeApplier> changeApplier(Migration migration) {
    return Optional.empty();
  }

  /** How many tables, indexes and constraints one transaction can lock. */
  default long lockBudget() {
    return Long.MAX_VALUE;
  }

  /** What must hold for a publish. Each throws if it does not. */
  interface Checks {
    VerificationResult verify(TableName workTable);

    /** To be called as late as can be, with writers locked out where the engine allows. */
    void recheckLiveTable();
  }

  /**
   * What {@link #discard} would remove now, each in a few words, such as "table s.t". It changes
   * nothing.
   */
  List<String> leftovers(TableCopy copy);

  /** Removes what is left of a finished copy's work. It may be called again. */
  void discard(TableCopy copy);

  @Override
  void close();
}
