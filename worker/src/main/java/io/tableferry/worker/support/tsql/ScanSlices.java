package io.tableferry.worker.support.tsql;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Shares out the reading of a table that has no index. A heap cannot be read by range, so each
 * slice scans all of it and keeps the rows with one remainder of a number. Scans that run together
 * share their pages, and sending a row costs a server many times what passing over it does.
 */
public final class ScanSlices {
  /** Each is one more scan. */
  private static final int MAX_SLICES = 16;

  /** Taken first, so that keys which go up in steps still spread. */
  private static final int PRIME = 10_007;

  private ScanSlices() {}

  /**
   * Readers that together return each row once.
   *
   * @param sibling opens a further session like the first
   * @param suffix ends each statement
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
          () -> TSqlReader.open(session, new CodePages(session), columns, from + suffix));
    }
    return IntStream.range(0, slices)
        .<Supplier<RowReader>>mapToObj(
            slice ->
                () ->
                    inOwnSession(
                        sibling.get(),
                        columns,
                        "%s WHERE (COALESCE(%s, 0) %% %d + %d) %% %d = %d%s"
                            .formatted(
                                from, key.orElseThrow(), PRIME, PRIME, slices, slice, suffix)))
        .toList();
  }

  /** Of its columns of no set size. */
  public static long largestRow(
      Session session, TableName table, List<Column> columns, String suffix) {
    String from = session.dialect().quote(table) + suffix;
    List<String> lengths =
        columns.stream()
            .filter(
                column ->
                    !column.type().bounded()
                        && Set.of(ColumnType.Family.TEXT, ColumnType.Family.BYTES)
                            .contains(column.type().family()))
            .map(
                column ->
                    "COALESCE(MAX(CAST(DATALENGTH("
                        + session.dialect().quote(column.name())
                        + ") AS bigint)), 0)")
            .toList();
    return lengths.isEmpty()
        ? 1
        : 1 + session.number("SELECT " + String.join(" + ", lengths) + " FROM " + from);
  }

  private static RowReader inOwnSession(Session own, List<Column> columns, String from) {
    try {
      RowReader rows = TSqlReader.open(own, new CodePages(own), columns, from);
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
