package io.tableferry.worker.support.parquet;

import com.google.common.io.LittleEndianDataOutputStream;
import io.tableferry.worker.rows.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.apache.parquet.CorruptDeltaByteArrays;
import org.apache.parquet.VersionParser.ParsedVersion;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.RequiresPreviousReader;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of one column chunk, with no object for any value. Each is found in the plain
 * encoding: in its page, in the dictionary, or in a buffer that the library decoded the page into.
 * parquet-java's column readers take 1.7 times the CPU time. See
 * docs/internals/benchmarks.md#parquet.
 */
final class ColumnValues implements PlainValue {
  private static final int INT96_BYTES = 12;

  private final ColumnDescriptor column;
  private final Pages pages;
  private final @Nullable ParsedVersion writer;

  /** The bytes of each value; 0 if each value starts with its length. */
  private final int width;

  private byte[] dictionary = new byte[0];
  private int[] entries = new int[0];
  private @Nullable ValuesReader decoder;

  /** Which of the page's rows are NULL. */
  private final BitSet nulls = new BitSet();

  private int nextNull;

  private @Nullable RunLengthBitPackingHybridDecoder ids;
  private int rows;
  private int row;
  private byte[] bytes = new byte[0];
  private int end;
  private int next;
  private int start;

  ColumnValues(ColumnDescriptor column, Pages pages, @Nullable ParsedVersion writer) {
    this.column = column;
    this.pages = pages;
    this.writer = writer;
    width =
        switch (type()) {
          case BOOLEAN -> 1;
          case INT32, FLOAT -> Integer.BYTES;
          case INT64, DOUBLE -> Long.BYTES;
          case INT96 -> INT96_BYTES;
          case FIXED_LEN_BYTE_ARRAY -> column.getPrimitiveType().getTypeLength();
          case BINARY -> 0;
        };
  }

  private PrimitiveTypeName type() {
    return column.getPrimitiveType().getPrimitiveTypeName();
  }

  /** Moves to the next row. Returns false if its value is NULL. */
  boolean advance() throws IOException {
    if (row == rows) {
      nextPage();
    }
    if (row++ == nextNull) {
      nextNull = nulls.nextSetBit(row);
      return false;
    }
    step(ids == null ? next : entries[ids.readInt()]);
    return true;
  }

  private void step(int at) {
    start = width == 0 ? at + Integer.BYTES : at;
    int length = width == 0 ? Bytes.getInt(bytes, at) : width;
    next = Objects.checkFromIndexSize(start, length, end) + length;
  }

  @Override
  public byte[] bytes() {
    return bytes;
  }

  @Override
  public int start() {
    return start;
  }

  @Override
  public int length() {
    return next - start;
  }

  private void nextPage() throws IOException {
    // Release the old page first: it may hold a huge value, which must be freed before the next.
    use(dictionary, 0, dictionary.length);
    ids = null;
    Pages.Page page = pages.next();
    while (page.isDictionary()) {
      dictionary = Arrays.copyOf(page.bytes(), page.length());
      use(dictionary, 0, dictionary.length);
      entries = new int[Objects.checkIndex(page.count(), bytes.length + 1)];
      for (int entry = 0; entry < entries.length; entry++) {
        entries[entry] = next;
        step(next);
      }
      page = pages.next();
    }
    rows = page.count();
    row = 0;
    int from = readLevels(page);
    nextNull = nulls.nextSetBit(0);
    if (nulls.cardinality() == rows) {
      return;
    }
    if (page.encoding().usesDictionary()) {
      ids =
          new RunLengthBitPackingHybridDecoder(
              page.bytes()[from], stream(page.bytes(), from + 1, page.length()));
    } else if (page.encoding() == Encoding.PLAIN && type() != PrimitiveTypeName.BOOLEAN) {
      use(page.bytes(), from, page.length());
    } else {
      byte[] plain = decoded(page, from);
      use(plain, 0, plain.length);
    }
  }

  private void use(byte[] values, int from, int to) {
    bytes = values;
    next = from;
    end = to;
  }

  /** Reads which rows are NULL, and returns the offset at which the page's values start. */
  private int readLevels(Pages.Page page) throws IOException {
    nulls.clear();
    if (column.getMaxDefinitionLevel() == 0) {
      return 0;
    }
    byte[] apart = page.levels();
    if (apart != null) {
      RunLengthBitPackingHybridDecoder levels =
          new RunLengthBitPackingHybridDecoder(1, stream(apart, 0, apart.length));
      for (int index = 0; index < rows; index++) {
        nulls.set(index, levels.readInt() == 0);
      }
      return 0;
    }
    ByteBufferInputStream stream = stream(page.bytes(), 0, page.length());
    ValuesReader levels = page.levelEncoding().getValuesReader(column, ValuesType.DEFINITION_LEVEL);
    levels.initFromPage(rows, stream);

    for (int index = 0; index < rows; index++) {
      if (levels.readInteger() == 0) {
        nulls.set(index);
      }
    }
    return Math.toIntExact(stream.position());
  }

  private byte[] decoded(Pages.Page page, int from) throws IOException {
    ValuesReader values = page.encoding().getValuesReader(column, ValuesType.VALUES);
    values.initFromPage(rows, stream(page.bytes(), from, page.length()));
    if (values instanceof RequiresPreviousReader continued
        && decoder != null
        && decoder.getClass() == values.getClass()
        && CorruptDeltaByteArrays.requiresSequentialReads(writer, page.encoding())) {
      continued.setPreviousReader(decoder);
    }
    decoder = values;
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    LittleEndianDataOutputStream out = new LittleEndianDataOutputStream(plain);
    for (int left = rows - nulls.cardinality(); left > 0; left--) {
      switch (type()) {
        case BOOLEAN -> out.writeBoolean(values.readBoolean());
        case INT32 -> out.writeInt(values.readInteger());
        case INT64 -> out.writeLong(values.readLong());
        case FLOAT -> out.writeFloat(values.readFloat());
        case DOUBLE -> out.writeDouble(values.readDouble());
        case INT96, FIXED_LEN_BYTE_ARRAY, BINARY -> {
          byte[] value = values.readBytes().getBytesUnsafe();
          if (width == 0) {
            out.writeInt(value.length);
          }
          out.write(value);
        }
      }
      pages.requireRoomFor(plain.size());
    }
    return plain.toByteArray();
  }

  static ByteBufferInputStream stream(byte[] bytes, int from, int to) {
    return ByteBufferInputStream.wrap(ByteBuffer.wrap(bytes, from, to - from));
  }
}
