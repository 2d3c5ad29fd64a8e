package io.tableferry.worker.support.tsql;

import static java.util.stream.Collectors.joining;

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
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Reads a table without an index in parallel. Each reader scans the whole table, and keeps the rows
 * whose leading columns, taken as one number and divided by the number of readers, leave that
 * reader's remainder. This is still faster than one reader: concurrent scans share page reads, and
 * skipping a row costs the server far less than sending it.
 */
public final class ScanSlices {
  /** The most parallel readers. It is limited because each reader scans the whole table. */
  private static final int MAX_SLICES = 16;

  /** Keys are first taken modulo a prime, so that keys such as 10, 20, 30 still spread evenly. */
  private static final int PRIME = 10_007;

  /** How many integer columns are used, and how many others. One of them may be a constant. */
  private static final int MAX_COLUMNS = 4;

  private static final Set<ColumnType.Kind> LIKELY_KEYS =
      Set.of(ColumnType.Kind.INTEGER, ColumnType.Kind.BIGINT);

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
    List<String> numbers = numbers(columns, session.dialect()::quote);
    int slices = numbers.isEmpty() ? 1 : Math.min(maxSlices, MAX_SLICES);
    if (slices == 1) {
      return List.of(
          () ->
              TSqlReader.open(
                  session, new CodePages(session), columns, FromClause.of(from + suffix)));
    }
    // A negative number has a negative remainder, so a multiple of the prime is added.
    String sum =
        numbers.stream().map(number -> number + " % " + PRIME + " + ").collect(joining())
            + numbers.size() * PRIME;
    List<Supplier<RowReader>> readers = new ArrayList<>();
    for (int slice = 0; slice < slices; slice++) {
      String filtered =
          "%s WHERE (%s) %% %d %% %d = %d%s".formatted(from, sum, PRIME, slices, slice, suffix);
      readers.add(() -> inOwnSession(sibling.get(), columns, filtered));
    }
    return readers;
  }

  /**
   * Integer expressions that are never NULL, and together should differ from row to row. CHECKSUM
   * costs more than a remainder, so it is left out if the table begins with a likely integer key.
   */
  private static List<String> numbers(List<Column> columns, UnaryOperator<String> quote) {
    List<String> numbers = new ArrayList<>();
    List<String> others = new ArrayList<>();
    for (Column column : columns.stream().sorted(Comparator.comparing(Column::nullable)).toList()) {
      ColumnType type = column.type();
      boolean large =
          !type.bounded()
              && (type.family() == ColumnType.Family.TEXT
                  || type.family() == ColumnType.Family.BYTES);
      if (type.family() == ColumnType.Family.INTEGER) {
        if (numbers.size() < MAX_COLUMNS) {
          numbers.add("COALESCE(" + quote.apply(column.name()) + ", 0)");
        }
      } else if (type.plain() && !large && others.size() < MAX_COLUMNS) {
        others.add(quote.apply(column.name())); // CHECKSUM refuses types that cannot be compared
      }
    }
    if (!others.isEmpty() && !LIKELY_KEYS.contains(columns.get(0).type().kind())) {
      numbers.add("CHECKSUM(" + String.join(", ", others) + ")");
    }
    return numbers;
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
