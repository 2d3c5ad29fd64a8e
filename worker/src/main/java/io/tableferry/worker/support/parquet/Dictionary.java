package io.tableferry.worker.support.parquet;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;

/**
 * Parquet's dictionary encoding: gives each distinct value of a column an id, and keeps one copy of
 * it in the column's {@link PlainValues}.
 */
final class Dictionary {
  /** A larger dictionary does not fit in the CPU cache, and costs more than it saves. */
  private static final int MAX_ENTRIES = 8192;

  static final int MAX_BYTES = 1 << 18;

  private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;
  private static final Hasher64 HASH = Hashing.komihash5_0();

  private final PlainValues values;

  /** A hash table with linear probing. A slot holds an entry's id plus one, or 0 if it is free. */
  private short[] table = new short[64];

  private int[] starts = new int[table.length / 2];

  /** For each entry, its bytes if they fit in a long, and otherwise their hash. */
  private long[] keys = new long[starts.length];

  private int entries;

  Dictionary(PlainValues values) {
    this.values = values;
  }

  /** Returns the id of the value that was appended last. A duplicate is removed from the values. */
  int idOfLast() {
    byte[] bytes = values.bytes();
    int start = starts[entries];
    int end = values.end();
    boolean small = end - start <= Long.BYTES;
    long key =
        small
            ? values.longAt(start) << (Byte.SIZE * (Long.BYTES - (end - start)))
            : HASH.hashBytesToLong(bytes, start, end - start);
    int slot = slotOf(key);
    for (int entry; (entry = table[slot] - 1) >= 0; slot = (slot + 1) & (table.length - 1)) {
      if (keys[entry] == key
          && (small
              ? starts[entry + 1] - starts[entry] == end - start
              : Arrays.equals(bytes, start, end, bytes, starts[entry], starts[entry + 1]))) {
        values.cutAt(start);
        return entry;
      }
    }
    keys[entries] = key;
    table[slot] = (short) ++entries;
    starts[entries] = end;
    if (entries + 1 == starts.length) {
      grow();
    }
    return entries - 1;
  }

  private int slotOf(long key) {
    return (int) (((key ^ (key >>> Integer.SIZE)) * GOLDEN_RATIO) >>> (Long.SIZE - Short.SIZE))
        & (table.length - 1);
  }

  private void grow() {
    table = new short[2 * table.length];
    starts = Arrays.copyOf(starts, table.length / 2);
    keys = Arrays.copyOf(keys, starts.length);
    for (int entry = 0; entry < entries; entry++) {
      int slot = slotOf(keys[entry]);
      while (table[slot] != 0) {
        slot = (slot + 1) & (table.length - 1);
      }
      table[slot] = (short) (entry + 1);
    }
  }

  int size() {
    return entries;
  }

  boolean full() {
    return entries == MAX_ENTRIES || values.end() > MAX_BYTES;
  }

  /** Falls back to plain encoding: replaces the entries by the values that these ids stand for. */
  void expand(short[] ids, int count) {
    byte[] own = Arrays.copyOf(values.bytes(), values.end());
    values.cutAt(0);
    for (int index = 0; index < count; index++) {
      int entry = ids[index];
      values.putFixed(own, starts[entry], starts[entry + 1] - starts[entry]);
    }
  }

  void clear() {
    Arrays.fill(table, (short) 0);
    entries = 0;
  }
}
