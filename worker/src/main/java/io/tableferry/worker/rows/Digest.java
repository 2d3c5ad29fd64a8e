package io.tableferry.worker.rows;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hasher128;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes a {@link Checksum}: the sum of each row's hash. Ledgers store the result, so the bytes
 * that are hashed for each value are a stored format and must not change.
 */
public final class Digest {
  private static final Hasher128 HASH = Hashing.xxh3_128();
  private static final int FIXED_BYTES = 1 + Long.BYTES + Integer.BYTES + Short.BYTES;

  private static final int BUFFERED_BYTES = 1 << 16;

  private final Form[] forms;
  private final int[] allColumns;
  private final byte[] row;

  /** Set only while a row that does not fit in the buffer is being hashed in pieces. */
  private @Nullable HashStream128 stream;

  private long rows;
  private long low;
  private long high;

  /** How a value that is not NULL is encoded for hashing. */
  private enum Form {
    NUMBER,
    TIME,
    DECIMAL,
    PADDED,
    BYTES;

    static Form of(ColumnType type) {
      return switch (type.family()) {
        case BOOLEAN, INTEGER, FLOAT, DATE -> NUMBER;
        case TIME, TIMESTAMP, TIMESTAMP_TZ -> TIME;
        case DECIMAL -> DECIMAL;
        case TEXT, BYTES, UUID -> type.kind() == ColumnType.Kind.CHAR ? PADDED : BYTES;
      };
    }
  }

  /** Pass the target's columns for source rows too: they decide if trailing spaces count. */
  public Digest(List<Column> targetColumns) {
    forms = targetColumns.stream().map(column -> Form.of(column.type())).toArray(Form[]::new);
    allColumns = IntStream.range(0, forms.length).toArray();
    row = new byte[FIXED_BYTES * forms.length + BUFFERED_BYTES];
  }

  public void add(Batch batch) {
    for (int index = 0; index < batch.size(); index++) {
      HashValue128 hash = hash(batch, index, allColumns);
      long sum = low + hash.getLeastSignificantBits();
      high += hash.getMostSignificantBits() + (Long.compareUnsigned(sum, low) < 0 ? 1 : 0);
      low = sum;
    }
    rows += batch.size();
  }

  /** The hash of some columns of one row. It is not added to the checksum. */
  public HashValue128 hash(Batch batch, int index, int... columns) {
    int end = 0;
    for (int column : columns) {
      end = put(forms[column], batch.column(column), index, end);
    }
    HashValue128 hash = stream == null ? HASH.hashBytesTo128Bits(row, 0, end) : flush(end).get();
    stream = null;
    return hash;
  }

  public Checksum checksum() {
    return new Checksum(rows, HexFormat.of().toHexDigits(high) + HexFormat.of().toHexDigits(low));
  }

  /** Encodes one value into the buffer at an offset, and returns the offset after it. */
  private int put(Form form, ColumnVector values, int index, int at) {
    if (values.isNull(index)) {
      row[at] = (byte) (values.isUnreadable(index) ? 2 : 0);
      return at + 1;
    }
    row[at++] = (byte) (values.isCut(index) ? 3 : 1);
    if (form == Form.NUMBER || form == Form.TIME) {
      Bytes.setLong(row, at, values.longAt(index));
      at += Long.BYTES;
      if (form == Form.NUMBER) {
        return at;
      }
      Bytes.setInt(row, at, values.nanosAt(index));
      Bytes.setShort(row, at + Integer.BYTES, (short) values.offsetMinutesAt(index));
      return at + Integer.BYTES + Short.BYTES;
    }
    int length =
        form == Form.BYTES
            ? values.length(index)
            : form == Form.DECIMAL ? values.significantLength(index) : values.unpaddedLength(index);
    Bytes.setInt(row, at, length);
    at += Integer.BYTES;
    if (length > BUFFERED_BYTES - at) {
      flush(at).putBytes(values.bytes(), values.start(index), length);
      return 0;
    }
    System.arraycopy(values.bytes(), values.start(index), row, at, length);
    return at + length;
  }

  private HashStream128 flush(int end) {
    if (stream == null) {
      stream = HASH.hashStream();
    }
    stream.putBytes(row, 0, end);
    return stream;
  }
}
