package io.tableferry.worker.support.tsql;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Reads a table without an index in parallel. Each reader scans the whole table, and keeps the rows
 * whose integer column, divided by the number of readers, leaves that reader's remainder. This is
 * still faster than one reader: concurrent scans share page reads, and skipping a row costs the
 * server far less than sending it.
 */
public final class ScanSlices {
  /** The most parallel readers. It is limited because each reader scans the whole table. */
  private static final int MAX_SLICES = 16;

  /** Keys are first taken modulo a prime, so that keys such as 10, 20, 30 still spread evenly. */
  private static final int PRIME = 10_007;

  private ScanSlices() {}

  /**
   * Returns readers that together return each row once.
   *
   * @param sibling opens another session to the same database
   * @param suffix is appended to each statement
   */
  public static List<Supplier<RowReader>> of(
      Session session,
      Supplier<Session> sibling,
      TableName table,
      List<Column> columns,
      int maxSlices,
      String suffix) {
    String from = session.dialect().quote(table);
    Optional<String> key =
        columns.stream()
            .filter(
                column ->
                    column.type().kind() == ColumnType.Kind.INTEGER
                        || column.type().kind() == ColumnType.Kind.BIGINT)
            .min(Comparator.comparing(Column::nullable))
            .map(column -> session.dialect().quote(column.name()));
    int slices = key.isEmpty() ? 1 : Math.min(maxSlices, MAX_SLICES);
    if (slices == 1) {
      return List.of(
          () ->
              TSqlReader.open(
                  session, new CodePages(session), columns, FromClause.of(from + suffix)));
    }
    List<Supplier<RowReader>> readers = new ArrayList<>();
    for (int slice = 0; slice < slices; slice++) {
      String filtered =
          "%s WHERE (COALESCE(%s, 0) %% %d + %d) %% %d = %d%s"
              .formatted(from, key.orElseThrow(), PRIME, PRIME, slices, slice, suffix);
      readers.add(() -> inOwnSession(sibling.get(), columns, filtered));
    }
    return readers;
  }

  /** An upper bound for the bytes that one row has in its (max) columns. */
  public static long largestRow(
      Session session, TableName table, List<Column> columns, String suffix) {
    String from = session.dialect().quote(table) + suffix;
    List<String> lengths = new ArrayList<>();
    for (Column column : columns) {
      ColumnType.Family family = column.type().family();
      if (!column.type().bounded()
          && (family == ColumnType.Family.TEXT || family == ColumnType.Family.BYTES)) {
        String name = session.dialect().quote(column.name());
        lengths.add("COALESCE(MAX(CAST(DATALENGTH(" + name + ") AS bigint)), 0)");
      }
    }
    return lengths.isEmpty()
        ? 1
        : 1 + session.number("SELECT " + String.join(" + ", lengths) + " FROM " + from);
  }

  private static RowReader inOwnSession(Session own, List<Column> columns, String from) {
    try {
      RowReader rows = TSqlReader.open(own, new CodePages(own), columns, FromClause.of(from));
      return new RowReader() {
        @Override
        public boolean read(Batch batch) {
          return rows.read(batch);
        }

        @Override
        public void close() {
          own.close();
        }
      };
    } catch (RuntimeException e) {
      own.close();
      throw e;
    }
  }
}
