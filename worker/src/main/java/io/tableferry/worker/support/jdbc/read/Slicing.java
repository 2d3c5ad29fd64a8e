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

/** An engine's table statistics, and its SQL for sampling and splitting a table. */
public interface Slicing {

  /**
   * The catalog's statistics for a whole table. An unknown value is 0.
   *
   * @param pages 0 if the table cannot be sampled by page
   */
  record Statistics(long rows, long pages, long bytes) {
    /** A table of up to this many pages is counted rather than sampled. */
    public static final int SMALL_PAGES = 300;

    public static final Statistics NONE = new Statistics(0, 0, 0);
  }

  Statistics statistics(TableName table);

  /** The optimizer's size estimate for a view or a query, if available without running it. */
  default Optional<SizeEstimate> guess(FromClause rows) {
    return Optional.empty();
  }

  /**
   * How the relation is stored.
   *
   * @param shape its columns, without the spec's computed columns
   * @param rows selects all of its rows
   */
  StorageLayout layout(SourceRelation relation, SourceTable shape, FromClause rows);

  /** Whether {@link #literal} can write the column's values, and the server can sort them. */
  boolean canOrder(Column column);

  /** The clause after a table's name that samples about this percentage of its pages. */
  default String pageSample(String percent) {
    return "TABLESAMPLE SYSTEM (" + percent + ") REPEATABLE (1)";
  }

  /** A condition that picks rows at random. {@code column} may be any sortable column. */
  String rowSample(long perMillion, String column);

  /** The text type to which the source must cast key values when sampling; empty for no cast. */
  default Optional<Column> textColumn() {
    return Optional.empty();
  }

  /**
   * The SQL literal for a key value that was read from the source to split the table. It must
   * compare like the column's own values, and let the server use the column's index.
   */
  String literal(Column column, String text);

  /** The SQL literal for a partition's bound, which may not fit in the column's type. */
  String literal(Column column, KeyAxis axis, String text);

  /** Present if {@link #layout} may report a table's own partitions or its rows' addresses. */
  default Optional<ByStorage> byStorage() {
    return Optional.empty();
  }

  /** Selects rows by where they are stored. */
  interface ByStorage {
    /** The WHERE condition for some of the database's own partitions of the table. */
    String condition(TableName table, Slice.Parts parts);

    /** False if the table was rewritten or repartitioned, so that the range now has other rows. */
    boolean holds(TableName table, Slice slice);
  }

  /** Present if a row shows which transaction wrote it. */
  default Optional<ByWriter> byWriter() {
    return Optional.empty();
  }

  /** Selects the rows that a range of transactions inserted or updated. */
  interface ByWriter {
    String condition(TransactionRange writers);
  }
}
