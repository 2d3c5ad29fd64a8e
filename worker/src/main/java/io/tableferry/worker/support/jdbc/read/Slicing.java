package io.tableferry.worker.support.jdbc.read;

import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.Slice;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TransactionRange;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import java.util.Optional;

/** What one engine knows of its tables' size and storage, and how it names parts of them. */
public interface Slicing {

  /**
   * What the catalog says of a whole table; 0 for what it does not know.
   *
   * @param pages 0 if the table cannot be sampled by page
   */
  record Statistics(long rows, long pages, long bytes) {
    /** A table of up to so many pages takes no time to count. */
    public static final int SMALL_PAGES = 300;

    public static final Statistics NONE = new Statistics(0, 0, 0);
  }

  Statistics statistics(TableName table);

  /** The optimizer's guess at a view or a query, if that can be had without running it. */
  default Optional<SizeEstimate> guess(FromClause rows) {
    return Optional.empty();
  }

  /** The shape is without computed columns, and the rows are all of the relation's. */
  StorageLayout layout(SourceRelation relation, SourceTable shape, FromClause rows);

  /** Whether {@link #literal} can write the column's values, and the server can sort them. */
  boolean canOrder(Column column);

  /** Follows a table's name, and keeps about so many percent of its pages. */
  default String pageSample(String percent) {
    return "TABLESAMPLE SYSTEM (" + percent + ") REPEATABLE (1)";
  }

  /** A condition that each row meets by chance. The column is any that can be ordered. */
  String rowSample(long perMillion, String column);

  /** Set if keys are sampled as the server's own text, and not through their type's reader. */
  default Optional<Column> textColumn() {
    return Optional.empty();
  }

  /** A sampled value, so that it compares as the column's values do and its index can be used. */
  String literal(Column column, String text);

  /** A bound of the user's, which the column's own type need not hold. */
  String literal(Column column, KeyAxis axis, String text);

  /** Present if {@link #layout} may report a table's own partitions or its rows' addresses. */
  default Optional<ByStorage> byStorage() {
    return Optional.empty();
  }

  /** Selects rows by where they are stored. */
  interface ByStorage {
    /** The condition for some of the partitions that {@link Slicing#layout} has reported. */
    String condition(TableName table, Slice.Parts parts);

    /** Whether the storage that a slice names, if any, is still the table's. */
    boolean holds(TableName table, Slice slice);
  }

  /** Present if a row shows which transaction wrote it. */
  default Optional<ByWriter> byWriter() {
    return Optional.empty();
  }

  /** Selects the rows that some transactions have inserted or updated. */
  interface ByWriter {
    String condition(TransactionRange writers);
  }
}
