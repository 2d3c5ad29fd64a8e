package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads what a target holds already, so that a copy neither duplicates nor destroys it. */
public interface TargetInventory {

  /** Existing schemas, among them those that differ from this name only in letter case. */
  List<String> schemasLike(String name);

  List<String> tables(String schema);

  /** Where the tables of a source's schema go, unless the spec says. */
  default String schemaFor(String sourceSchema) {
    return sourceSchema;
  }

  /** Whether the server keeps this name of a schema for itself. */
  default boolean reserves(String schema) {
    return false;
  }

  /** The ledgers of other values of ledgerSchema that this user may read, by that value. */
  Map<String, Ledger> otherLedgers();

  /** A column with values that rows written without it would not have. */
  record FilledColumn(String name, Refill refill) {}

  /** What a column gets in a row that is written without it. */
  enum Refill {
    NULL,
    CONSTANT,
    /** A value that the server makes for each row, such as an identity or the time. */
    GENERATED
  }

  /** Looks at all of a table's stored columns but those written. It may read the whole table. */
  List<FilledColumn> filledColumns(TableName table, LiveTable live, Set<String> written);

  /** How many rows of a table have a key that no row of the other table has. */
  long rowsMissingFrom(TableName other, TableName table, List<String> key);
}
