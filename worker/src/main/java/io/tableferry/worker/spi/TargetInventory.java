package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads what a target already holds, so that a copy neither duplicates nor destroys it. */
public interface TargetInventory {

  /** Existing schemas: at least those that match this name when letter case is ignored. */
  List<String> schemasLike(String name);

  List<String> tables(String schema);

  /** The target schema for a source schema, if the spec names none. */
  default String schemaFor(String sourceSchema) {
    return sourceSchema;
  }

  /** Whether this schema name is reserved by the server. */
  default boolean reserves(String schema) {
    return false;
  }

  /** The ledgers in other schemas that this user may read, by their ledgerSchema value. */
  Map<String, Ledger> otherLedgers();

  /** A target column that is not copied, and whose values would be lost in a Replace. */
  record FilledColumn(String name, Refill refill) {}

  /** The value that a column gets when an INSERT omits it. */
  enum Refill {
    NULL,
    CONSTANT,
    /** A value that the server makes for each row, such as an identity or the time. */
    GENERATED
  }

  /**
   * The columns outside {@code written} whose values a Replace would lose. It may read the whole
   * table.
   */
  List<FilledColumn> filledColumns(TableName table, LiveTable live, Set<String> written);

  /** Counts the rows of {@code table} whose key is not in {@code other}. */
  long rowsMissingFrom(TableName other, TableName table, List<Column> key);
}
