package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/** Writes rows in COPY's binary format. */
final class BinaryRows implements CopyInWriter.Format {
  private final ColumnType.Kind[] kinds;
  private final int[] prefixLengths;

  BinaryRows(List<Column> columns) {
    kinds = columns.stream().map(column -> column.type().kind()).toArray(ColumnType.Kind[]::new);
    prefixLengths = BinaryFormat.prefixLengths(columns);
  }

  @Override
  public String name() {
    return "binary";
  }

  @Override
  public void start(CopyInWriter out) throws SQLException {
    byte[] header = BinaryFormat.HEADER.getBytes(StandardCharsets.ISO_8859_1);
    out.put(header, 0, header.length);
  }

  @Override
  public void row(Batch batch, int row, CopyInWriter out) throws SQLException {
    out.putShort(kinds.length);
    for (int column = 0; column < kinds.length; column++) {
      value(column, batch.column(column), row, out);
    }
  }

  @Override
  public void end(CopyInWriter out) throws SQLException {
    out.putShort(BinaryFormat.TRAILER);
  }

  private void value(int column, ColumnVector values, int row, CopyInWriter out)
      throws SQLException {
    if (values.isNull(row)) {
      out.putInt(BinaryFormat.NULL_LENGTH);
      return;
    }
    switch (kinds[column]) {
      case BOOLEAN -> {
        out.putInt(1);
        out.putByte((int) values.longAt(row));
      }
      case TINYINT, SMALLINT -> {
        out.putInt(Short.BYTES);
        out.putShort((int) values.longAt(row));
      }
      case INTEGER -> putFourBytes((int) values.longAt(row), out);
      case BIGINT -> putEightBytes(values.longAt(row), out);
      case REAL -> putFourBytes(Float.floatToRawIntBits((float) values.doubleAt(row)), out);
      case DOUBLE -> putEightBytes(Double.doubleToRawLongBits(values.doubleAt(row)), out);
      case DECIMAL -> BinaryFormat.textToNumeric(values, row, out);
      case CHAR, VARCHAR, JSON, XML, BINARY, VARBINARY, UUID -> {
        out.putInt(values.length(row) + prefixLengths[column]);
        if (prefixLengths[column] > 0) {
          out.putByte(BinaryFormat.JSONB_VERSION);
        }
        out.put(values.bytes(), values.start(row), values.length(row));
      }
      case DATE -> putFourBytes(days(values.longAt(row)), out);
      case TIME -> putEightBytes(micros(values, row, 0), out);
      case TIMESTAMP, TIMESTAMP_TZ ->
          putEightBytes(micros(values, row, BinaryFormat.EPOCH_SECONDS), out);
    }
  }

  private static void putFourBytes(int value, CopyInWriter out) throws SQLException {
    out.putLong((long) Integer.BYTES << Integer.SIZE | Integer.toUnsignedLong(value));
  }

  private static void putEightBytes(long value, CopyInWriter out) throws SQLException {
    out.putInt(Long.BYTES);
    out.putLong(value);
  }

  private static int days(long days) {
    if (days == ColumnVector.INFINITY || days == ColumnVector.MINUS_INFINITY) {
      return days > 0 ? Integer.MAX_VALUE : Integer.MIN_VALUE;
    }
    return (int) (days - BinaryFormat.EPOCH_DAYS);
  }

  private static long micros(ColumnVector values, int row, long epoch) {
    long seconds = values.longAt(row);
    if (seconds == ColumnVector.INFINITY || seconds == ColumnVector.MINUS_INFINITY) {
      return seconds;
    }
    return (seconds - epoch) * 1_000_000 + values.nanosAt(row) / 1000;
  }
}
