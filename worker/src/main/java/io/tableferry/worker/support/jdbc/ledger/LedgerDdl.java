package io.tableferry.worker.support.jdbc.ledger;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.util.List;

/** The DDL that the ledger needs of its engine. */
public interface LedgerDdl {

  boolean exists(TableName table);

  /**
   * Creates the table and its schema, if they are missing; another worker may be doing the same.
   */
  void createIfMissing(TableName table, List<Column> columns, List<String> primaryKey);

  /** A column of the ledger, which holds integers and text. */
  Column ledgerColumn(String name, ColumnType type, boolean nullable);
}
