package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowHash;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The workers' side of {@link PostgresSums}: SHA-256 of what record_send returns for a row. That is
 * the number of values, and then each value's type, length and bytes. A NULL has the length -1.
 */
final class PostgresRowHash implements RowHash {
  /** The server holds several copies of a row to hash it, so larger rows are read back. */
  private static final int MAX_ROW_BYTES = 32 << 20;

  /** The most that a value adds to its text or bytes: its type, its length, and a number. */
  private static final int MAX_FIXED_BYTES = 16;

  private static final long FIRST_DAY = LocalDate.of(2000, 1, 1).toEpochDay();

  private final ColumnType[] types;
  private final MessageDigest sha256;
  private ByteBuffer out = ByteBuffer.allocate(1024);

  PostgresRowHash(List<Column> columns) {
    types = columns.stream().map(Column::type).toArray(ColumnType[]::new);
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public byte @Nullable [] of(Batch batch, int row) {
    long most = Integer.BYTES;
    for (int column = 0; column < types.length; column++) {
      most += MAX_FIXED_BYTES + Math.max(0, batch.column(column).length(row));
    }
    if (most > MAX_ROW_BYTES) {
      return null;
    } else if (most > out.capacity()) {
      out = ByteBuffer.allocate((int) Math.min(2 * most, MAX_ROW_BYTES));
    }
    out.clear().putInt(types.length);
    try {
      for (int column = 0; column < types.length; column++) {
        out.putInt(typeOid(types[column]));
        put(types[column], batch.column(column), row);
      }
    } catch (ArithmeticException e) {
      return null;
    }
    sha256.update(out.array(), 0, out.position());
    return sha256.digest();
  }

  /** The OID of the type that {@link PostgresSums} converts a column to. */
  private static int typeOid(ColumnType type) {
    return switch (type.family()) {
      case BOOLEAN, INTEGER -> 20;
      case FLOAT -> 701;
      case DECIMAL, TEXT, BYTES -> 17;
      case UUID -> 2950;
      case DATE -> 1082;
      case TIME -> 1083;
      case TIMESTAMP -> 1114;
      case TIMESTAMP_TZ -> 1184;
    };
  }

  /** Throws {@link ArithmeticException} for a value that PostgreSQL cannot hold exactly. */
  private void put(ColumnType type, ColumnVector values, int row) {
    if (values.isNull(row)) {
      out.putInt(-1);
      return;
    }
    switch (type.family()) {
      // A float's long is its bits as a double.
      case BOOLEAN, INTEGER, FLOAT -> out.putInt(Long.BYTES).putLong(values.longAt(row));
      case DECIMAL -> putDecimal(values, row);
      case TEXT, BYTES, UUID -> {
        int length =
            type.kind() == ColumnType.Kind.CHAR ? without(' ', values, row) : values.length(row);
        out.putInt(length).put(values.bytes(), values.start(row), length);
      }
      case DATE -> out.putInt(Integer.BYTES).putInt(days(values, row));
      case TIME -> out.putInt(Long.BYTES).putLong(microseconds(values, row, 0));
      case TIMESTAMP, TIMESTAMP_TZ ->
          out.putInt(Long.BYTES).putLong(microseconds(values, row, FIRST_DAY * 24 * 60 * 60));
    }
  }

  /** A finite number always has a point, and no zeros at its end: 1.5, or 100. with the point. */
  private void putDecimal(ColumnVector values, int row) {
    byte[] text = values.bytes();
    int start = values.start(row);
    int length = values.length(row);
    boolean whole = values.isFiniteDecimal(row);
    for (int at = start; whole && at < start + length; at++) {
      whole = text[at] != '.';
    }
    if (whole) {
      out.putInt(length + 1).put(text, start, length).put((byte) '.');
    } else {
      int kept = without('0', values, row);
      out.putInt(kept).put(text, start, kept);
    }
  }

  /** The length of a value without this character at its end. */
  private static int without(char last, ColumnVector values, int row) {
    int length = values.length(row);
    while (length > 0 && values.bytes()[values.start(row) + length - 1] == last) {
      length--;
    }
    return length;
  }

  private static int days(ColumnVector values, int row) {
    if (values.isInfinite(row)) {
      return values.longAt(row) > 0 ? Integer.MAX_VALUE : Integer.MIN_VALUE;
    }
    return Math.toIntExact(values.longAt(row) - FIRST_DAY);
  }

  private static long microseconds(ColumnVector values, int row, long firstSecond) {
    if (values.nanosAt(row) % 1000 != 0 || values.offsetMinutesAt(row) != 0) {
      throw new ArithmeticException("PostgreSQL stores neither nanoseconds nor an offset");
    } else if (values.isInfinite(row)) {
      return values.longAt(row) > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
    }
    return Math.addExact(
        Math.multiplyExact(values.longAt(row) - firstSecond, 1_000_000L),
        values.nanosAt(row) / 1000);
  }
}
