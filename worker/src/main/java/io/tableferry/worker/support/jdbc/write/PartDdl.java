package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/**
 * How an engine creates one kind of {@link TablePart}. A run passes the work table, and a dry run
 * the table's final name. The methods are listed in the order in which they take effect.
 */
public interface PartDdl {
  /** Adapts a planned part to this engine. Empty if the engine cannot have it. */
  default Optional<TablePart> fit(TablePart part) {
    return Optional.of(part);
  }

  /** What must exist before CREATE TABLE. Other tables and workers may create it too. */
  default List<Prerequisite> beforeTable(TablePart part, TablePlan plan) {
    return List.of();
  }

  /**
   * A statement that is run unless its object exists.
   *
   * @param schema is created first, if it is missing
   * @param exists a query that returns a row if the object exists
   */
  record Prerequisite(String schema, String exists, String ddl) {}

  /**
   * Changes what follows a column's name in CREATE TABLE. It is called for every column.
   *
   * @param definition the type, followed by NULL or NOT NULL
   */
  default String inColumn(TablePart part, Column column, String definition) {
    return definition;
  }

  /** What follows the list of columns in CREATE TABLE. It begins with a space. */
  default String afterColumns(TablePart part) {
    return "";
  }

  /** The statements that run in one transaction with CREATE TABLE. */
  default List<String> withTable(TableName table, TablePart part, TablePlan plan) {
    return List.of();
  }

  /** The statements that run in one transaction, once the verified table has its indexes. */
  default List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
    return List.of();
  }

  /** Whether {@link #afterLoad} reads no rows. Such parts are created in one transaction. */
  default boolean isQuick() {
    return false;
  }

  /**
   * Whether the table stops if the target refuses {@link #afterLoad}. If not, the part is left
   * behind.
   */
  default boolean required(TablePart part) {
    return false;
  }

  /** The statements that run in the publish, after the work table has got its final name. */
  default List<String> atPublish(TableName workTable, TablePart part, TablePlan plan) {
    return List.of();
  }
}
