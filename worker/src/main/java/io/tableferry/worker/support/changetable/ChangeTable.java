package io.tableferry.worker.support.changetable;

import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.read.SelectedColumn;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The table in which the server stores the changes of one source table, and how to query it.
 *
 * @param sqlName the change table's quoted name
 * @param capture the {@code StartOffset.capture} that identifies this change table
 * @param retainedAfter the change table has every change after this LSN
 * @param values how to select and read each of the {@link CapturedTable#columns}, exactly as a copy
 *     does
 */
public record ChangeTable(
    CapturedTable source,
    String sqlName,
    String capture,
    String retainedAfter,
    Syntax syntax,
    List<SelectedColumn> values) {
  /**
   * The parts of a change table query that differ between engines.
   *
   * @param lsn the column with the commit LSN, which is the first column of the index
   * @param order the other columns of the index, which order the rows of one transaction
   * @param sign an expression that is 1 for an inserted row or the new values of an update, -1 for
   *     a deleted row or the old values of an update, and 0 for any other operation
   * @param limit a format that takes the text after SELECT and a number, and gives a query of at
   *     most that many rows
   * @param parameter the parameter marker for a column, with any cast that an index seek needs
   */
  public record Syntax(
      Lsns lsns,
      String lsn,
      List<String> order,
      String sign,
      String limit,
      Function<Column, String> parameter) {}

  /**
   * Makes the {@link #values()} of a table.
   *
   * @param reader the copy's way to read a column, given the column and its quoted name
   */
  public static List<SelectedColumn> values(
      CapturedTable table, Dialect dialect, BiFunction<Column, String, SelectedColumn> reader) {
    return table.columns().stream()
        .map(column -> reader.apply(column, dialect.quote(column.name())))
        .toList();
  }

  public TableName name() {
    return source.table();
  }

  /**
   * Returns the position, or this change table's start if that is later. A new change table can
   * start ahead of the server's capture process.
   */
  LogPosition notBeforeStart(LogPosition position) {
    return Lsns.withLsn(position, Lsns.later(retainedAfter, Lsns.lsnOf(position)));
  }

  /**
   * The FROM and WHERE clauses for a range of commits. The two parameters are the LSN before the
   * range and the last LSN in it. Without both bounds, the server would scan days of changes.
   */
  String fromRange() {
    return " FROM %s WHERE %s > ? AND %2$s <= ?".formatted(sqlName, syntax.lsn());
  }

  /** The positions of the key's columns in {@link #values}. */
  static List<Integer> keyColumns(CapturedTable table) {
    List<String> names = table.columns().stream().map(Column::name).toList();
    return table.key().stream().map(names::indexOf).toList();
  }
}
