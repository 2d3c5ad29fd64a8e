package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.cdc.Change;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random histories against a plain map, as the source and the target of one table. */
class NetChangesTest {
  private static final TableName TABLE = new TableName("s", "t");
  private static final RowShape SHAPE =
      new RowShape(
          new ColumnMapping(
              Stream.of("id", "small", "large").map(NetChangesTest::pair).toList(), 0),
          List.of("id"));

  private static ColumnMapping.Pair pair(String name) {
    Column column = new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR), true, "text");
    return new ColumnMapping.Pair(column, column, List.of());
  }

  /** A source that sends a large value only when it changes. */
  private static final class History {
    final Map<String, List<String>> rows = new TreeMap<>();
    final Random random;
    final int keys;
    int values;

    History(long seed, int keys) {
      random = new Random(seed);
      this.keys = keys;
      IntStream.range(0, 6).forEach(key -> rows.put("k" + key, List.of(value(), value())));
    }

    String value() {
      return "v" + values++ + (random.nextInt(10) == 0 ? "x".repeat(20_000) : "");
    }

    void step(NetChanges changes) {
      String free = "k" + random.nextInt(keys);
      String key =
          rows.isEmpty() ? free : List.copyOf(rows.keySet()).get(random.nextInt(rows.size()));
      int kind = random.nextInt(40);
      if (kind == 0) {
        rows.clear();
        changes.truncate();
      } else if (rows.isEmpty() || (kind < 8 && !rows.containsKey(free))) {
        rows.put(free, List.of(value(), value()));
        changes.add(
            new Change.Row(
                TABLE,
                null,
                row(free, rows.get(free).get(0), rows.get(free).get(1)),
                new BitSet()));
      } else if (kind < 12) {
        rows.remove(key);
        changes.add(new Change.Row(TABLE, row(key, null, null), null, new BitSet()));
      } else {
        String newKey = kind < 24 && !rows.containsKey(free) ? free : key;
        boolean keeps = random.nextInt(4) > 0;
        String large = rows.remove(key).get(1);
        rows.put(newKey, List.of(value(), keeps ? large : value()));
        changes.add(
            new Change.Row(
                TABLE,
                newKey.equals(key) ? null : row(key, null, null),
                row(newKey, rows.get(newKey).get(0), keeps ? null : rows.get(newKey).get(1)),
                BitSet.valueOf(new long[] {keeps ? 4 : 0})));
      }
    }
  }

  @Test
  void netChangesGiveTheSourcesRowsWhetherOrNotTheySpill() {
    for (long seed = 0; seed < 150; seed++) {
      History source = new History(seed, 10);
      Map<String, List<String>> target = new TreeMap<>(source.rows);
      NetChanges changes = new NetChanges(SHAPE, false);
      try (SpillFile spill = new SpillFile()) {
        for (int step = 0; step < 30; step++) {
          source.step(changes);
          if (seed % 3 == 0 && source.random.nextInt(5) == 0) {
            changes.nets().spillTo(spill);
          }
        }
        assertThat(applied(changes, target)).as("seed " + seed).isEqualTo(source.rows);
      }
    }
  }

  @Test
  void overACopyFromAnyMomentTheyAreRightOrRefused() {
    int refused = 0;
    for (long seed = 0; seed < 2000; seed++) {
      boolean reusesKeys = seed % 2 == 0;
      History source = new History(seed, reusesKeys ? 10 : 1_000_000);
      Map<String, List<String>> copy = new TreeMap<>(source.rows);
      NetChanges changes = new NetChanges(SHAPE, true);
      int copiedAfter = source.random.nextInt(12);
      for (int step = 1; step < 12; step++) {
        source.step(changes);
        copy = step == copiedAfter ? new TreeMap<>(source.rows) : copy;
      }
      try {
        assertThat(applied(changes, copy)).as("seed " + seed).isEqualTo(source.rows);
      } catch (MigrationException e) {
        assertThat(reusesKeys).as("seed " + seed + " was refused").isTrue();
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 900);
  }

  private static Map<String, List<String>> applied(
      NetChanges changes, Map<String, List<String>> before) {
    assertThat(changes.broken()).isEmpty();
    Set<String> present =
        before.keySet().stream()
            .map(key -> SHAPE.packKey(row(key, null, null)::column))
            .collect(Collectors.toSet());
    Map<String, List<String>> after = new TreeMap<>(changes.truncated() ? Map.of() : before);
    Set<String> seen = new HashSet<>();
    changes
        .nets()
        .entries()
        .forEachRemaining(
            entry -> {
              assertThat(seen.add(entry.getKey())).isTrue();
              NetChange net = entry.getValue();
              after.remove(text(entry.getKey()));
              if (!net.gone()) {
                Batch row = new Batch(3);
                boolean kept = SHAPE.rows.unpack(net.row(), row::column).get(2);
                assertThat(kept).isEqualTo(net.origin() != null && changes.keeps());
                String large =
                    kept
                        ? before
                            .get(
                                text(
                                    changes
                                        .moves()
                                        .map(moves -> moves.keyInCopy(net.origin(), present))
                                        .orElse(net.origin())))
                            .get(1)
                        : row.column(2).textAt(0);
                after.put(row.column(0).textAt(0), List.of(row.column(1).textAt(0), large));
              }
            });
    return after;
  }

  private static String text(String packedKey) {
    Batch key = new Batch(1);
    SHAPE.unpackKey(packedKey, key::column);
    return key.column(0).textAt(0);
  }

  private static Batch row(String... values) {
    Batch row = new Batch(values.length);
    for (int column = 0; column < values.length; column++) {
      if (values[column] == null) {
        row.column(column).setNull();
      } else {
        row.column(column).setText(values[column]);
      }
    }
    row.endRow();
    return row;
  }
}
