package io.tableferry.worker.support.parquet;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;

/** Numbers a column's different values, and keeps each once among its {@link PlainValues}. */
final class Dictionary {
  /** Beyond these a dictionary leaves the processor's cache, and costs more than it saves. */
  private static final int MAX_ENTRIES = 8192;

  static final int MAX_BYTES = 1 << 18;

  private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;
  private static final Hasher64 HASH = Hashing.komihash5_0();

  private final PlainValues values;

  /** An entry's number plus one, at the first free place from its hash on. */
  private short[] table = new short[64];

  private int[] starts = new int[table.length / 2];

  /** For each entry its very bytes if a long holds them, and otherwise their hash. */
  private long[] keys = new long[starts.length];

  private int entries;

  Dictionary(PlainValues values) {
    this.values = values;
  }

  /** The number of the value that was put last. If it was there before, it is taken back. */
  int numberLast() {
    byte[] bytes = values.bytes();
    int start = starts[entries];
    int end = values.end();
    boolean small = end - start <= Long.BYTES;
    long key =
        small
            ? values.longAt(start) << (Byte.SIZE * (Long.BYTES - (end - start)))
            : HASH.hashBytesToLong(bytes, start, end - start);
    int place = placeOf(key);
    for (int entry; (entry = table[place] - 1) >= 0; place = (place + 1) & (table.length - 1)) {
      if (keys[entry] == key
          && (small
              ? starts[entry + 1] - starts[entry] == end - start
              : Arrays.equals(bytes, start, end, bytes, starts[entry], starts[entry + 1]))) {
        values.cutAt(start);
        return entry;
      }
    }
    keys[entries] = key;
    table[place] = (short) ++entries;
    starts[entries] = end;
    if (entries + 1 == starts.length) {
      grow();
    }
    return entries - 1;
  }

  private int placeOf(long key) {
    return (int) (((key ^ (key >>> Integer.SIZE)) * GOLDEN_RATIO) >>> (Long.SIZE - Short.SIZE))
        & (table.length - 1);
  }

  private void grow() {
    table = new short[2 * table.length];
    starts = Arrays.copyOf(starts, table.length / 2);
    keys = Arrays.copyOf(keys, starts.length);
    for (int entry = 0; entry < entries; entry++) {
      int place = placeOf(keys[entry]);
      while (table[place] != 0) {
        place = (place + 1) & (table.length - 1);
      }
      table[place] = (short) (entry + 1);
    }
  }

  int size() {
    return entries;
  }

  boolean full() {
    return entries == MAX_ENTRIES || values.end() > MAX_BYTES;
  }

  /** Puts the values that these numbers stand for in the place of the entries. */
  void spellOut(short[] numbers, int count) {
    byte[] own = Arrays.copyOf(values.bytes(), values.end());
    values.cutAt(0);
    for (int index = 0; index < count; index++) {
      int entry = numbers[index];
      values.putFixed(own, starts[entry], starts[entry + 1] - starts[entry]);
    }
  }

  void clear() {
    Arrays.fill(table, (short) 0);
    entries = 0;
  }
}
