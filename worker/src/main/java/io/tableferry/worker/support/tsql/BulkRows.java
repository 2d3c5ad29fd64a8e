package io.tableferry.worker.support.tsql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.microsoft.sqlserver.jdbc.ISQLServerBulkData;
import com.microsoft.sqlserver.jdbc.SQLServerBulkCopy;
import com.microsoft.sqlserver.jdbc.SQLServerBulkCopyOptions;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.SomeColumns;
import io.tableferry.worker.support.jdbc.Session;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Feeds rows to SQLServerBulkCopy, choosing JDBC types that the driver sends without loss. */
// The driver's interface is Serializable, though nothing serialises it.
@SuppressWarnings("serial")
public final class BulkRows implements ISQLServerBulkData {
  private static final int GUID_LENGTH = 36;

  /** A longer value is sent as a stream. The driver allows that for (max) columns. */
  private static final int MAX_COPIED_BYTES = 1 << 16;

  /** How a column is declared to the driver, which casts each value to that type's class. */
  private record Binding(int jdbcType, int precision, int scale, Value value) {}

  private interface Value {
    Object at(ColumnVector values, int row);
  }

  private final List<Column> columns;
  private final List<Binding> bindings;
  private final RowReader rows;
  private final Batch batch;
  private final @Nullable Object[] current;
  private int next;

  private BulkRows(List<Column> columns, RowReader rows, Function<Column, Binding> binding) {
    this.columns = columns;
    this.bindings = columns.stream().map(binding).toList();
    this.rows = rows;
    this.batch = new Batch(columns.size());
    this.current = new Object[columns.size()];
  }

  /**
   * Bulk loads all rows, in the open transaction, into a heap with exactly these columns. If it has
   * computed columns too, the rows must be {@link SomeColumns} of it.
   */
  public static void load(
      Session session, String quotedTable, List<Column> columns, RowReader rows) {
    session.call(
        session.timed(
            "INSERT BULK " + quotedTable,
            connection -> {
              boolean temporalsAsText =
                  "true"
                      .equals(
                          TSqlLogin.settings(session.url())
                              .get("sendTemporalDataTypesAsStringForBulkCopy"));
              new BulkRows(columns, rows, column -> binding(column, temporalsAsText))
                  .send(connection, quotedTable, 0);
              return true;
            }));
  }

  /**
   * Bulk loads all rows into a warehouse's intermediate (landing) table, committing every {@code
   * batchRows} rows. Dates and times are sent as text, because Synapse converts no types in a bulk
   * load, and the driver shifts some of these values.
   */
  public static void loadLanding(
      Connection connection,
      String quotedTable,
      List<Column> columns,
      RowReader rows,
      int batchRows)
      throws SQLException {
    new BulkRows(columns, rows, BulkRows::landing).send(connection, quotedTable, batchRows);
  }

  private static Binding landing(Column column) {
    return switch (column.type().kind()) {
      case TINYINT, SMALLINT ->
          new Binding(Types.INTEGER, 0, 0, (values, row) -> (int) values.longAt(row));
      case UUID -> new Binding(Types.NVARCHAR, GUID_LENGTH, 0, BulkRows::guid);
      case DATE, TIME, TIMESTAMP, TIMESTAMP_TZ ->
          new Binding(Types.NVARCHAR, GUID_LENGTH, 0, new TemporalText(column, true)::at);
      default -> binding(column, true);
    };
  }

  /** If {@code batchRows} is 0, all rows are sent in one batch. */
  private void send(Connection connection, String quotedTable, int batchRows) throws SQLException {
    SQLServerBulkCopyOptions options = new SQLServerBulkCopyOptions();
    options.setBatchSize(batchRows);
    options.setBulkCopyTimeout(0);
    options.setKeepNulls(true);
    options.setKeepIdentity(true);
    // On a heap, TABLOCK takes a bulk update lock, which parallel loads can share. Row locks would
    // escalate to an exclusive table lock.
    options.setTableLock(true);
    try (SQLServerBulkCopy copy = new SQLServerBulkCopy(connection)) {
      copy.setBulkCopyOptions(options);
      copy.setDestinationTableName(quotedTable);
      // Without a mapping, the driver takes each column's position in the table for its own too.
      if (rows instanceof SomeColumns some) {
        for (int column = 0; column < columns.size(); column++) {
          copy.addColumnMapping(column + 1, some.position(column) + 1);
        }
      }
      copy.writeToServer(this);
    }
  }

  private static Binding binding(Column column, boolean temporalsAsText) {
    ColumnType type = column.type();
    int length = type.bounded() ? type.length() : Integer.MAX_VALUE;
    if (VectorText.isVector(column)) {
      return new Binding(
          microsoft.sql.Types.VECTOR, VectorText.dimensions(column), Float.BYTES, VectorText::at);
    }
    return switch (type.kind()) {
      case BOOLEAN -> new Binding(Types.BIT, 0, 0, (values, row) -> values.longAt(row) != 0);
      case TINYINT -> new Binding(Types.TINYINT, 0, 0, ColumnVector::longAt);
      case SMALLINT -> new Binding(Types.SMALLINT, 0, 0, ColumnVector::longAt);
      case INTEGER -> new Binding(Types.INTEGER, 0, 0, (values, row) -> (int) values.longAt(row));
      case BIGINT -> new Binding(Types.BIGINT, 0, 0, ColumnVector::longAt);
      case DECIMAL ->
          new Binding(
              Types.DECIMAL,
              length,
              type.scale(),
              (values, row) -> decimal(values, row, type.scale()));
      case REAL -> new Binding(Types.REAL, 0, 0, (values, row) -> (float) values.doubleAt(row));
      case DOUBLE -> new Binding(Types.DOUBLE, 0, 0, ColumnVector::doubleAt);
      // Sent as NVARCHAR for the server to convert. The driver would encode a long VARCHAR in the
      // wrong code page.
      case CHAR, VARCHAR, JSON, XML -> new Binding(Types.NVARCHAR, length, 0, BulkRows::text);
      case BINARY, VARBINARY -> new Binding(Types.VARBINARY, length, 0, BulkRows::bytes);
      case UUID -> new Binding(Types.CHAR, GUID_LENGTH, 0, BulkRows::guid);
      case DATE, TIME, TIMESTAMP, TIMESTAMP_TZ -> {
        TemporalText text = new TemporalText(column, temporalsAsText);
        yield new Binding(text.jdbcType(), TemporalText.MAX_LENGTH, type.scale(), text::at);
      }
    };
  }

  /** The scale is set because the driver counts trailing zeros against the precision. */
  static BigDecimal decimal(ColumnVector values, int row, int scale) {
    return values.length(row) + scale <= ColumnVector.MAX_LONG_DIGITS
        ? BigDecimal.valueOf(values.unscaledAt(row, scale), scale)
        : values.decimalAt(row).setScale(scale, RoundingMode.UNNECESSARY);
  }

  private static Object text(ColumnVector values, int row) {
    return values.length(row) <= MAX_COPIED_BYTES
        ? values.textAt(row)
        : new InputStreamReader(values.streamAt(row), UTF_8);
  }

  private static Object bytes(ColumnVector values, int row) {
    return values.length(row) <= MAX_COPIED_BYTES ? values.bytesAt(row) : values.streamAt(row);
  }

  private static String guid(ColumnVector values, int row) {
    ByteBuffer bytes = ByteBuffer.wrap(values.bytes(), values.start(row), values.length(row));
    return new UUID(bytes.getLong(), bytes.getLong()).toString();
  }

  /** Converts the row here, because the driver hides exceptions from {@link #getRowData}. */
  @Override
  public boolean next() {
    if (next == batch.size()) {
      next = 0;
      Arrays.fill(current, null); // frees the last row's large values before more are read

      if (!rows.read(batch)) {
        return false;
      }
    }
    for (int column = 0; column < current.length; column++) {
      ColumnVector values = batch.column(column);
      current[column] = values.isNull(next) ? null : bindings.get(column).value().at(values, next);
    }
    next++;
    return true;
  }

  @Override
  public @Nullable Object[] getRowData() {
    return current;
  }

  @Override
  public Set<Integer> getColumnOrdinals() {
    return IntStream.rangeClosed(1, columns.size())
        .boxed()
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  @Override
  public String getColumnName(int ordinal) {
    return columns.get(ordinal - 1).name();
  }

  @Override
  public int getColumnType(int ordinal) {
    return bindings.get(ordinal - 1).jdbcType();
  }

  @Override
  public int getPrecision(int ordinal) {
    return bindings.get(ordinal - 1).precision();
  }

  @Override
  public int getScale(int ordinal) {
    return bindings.get(ordinal - 1).scale();
  }
}
