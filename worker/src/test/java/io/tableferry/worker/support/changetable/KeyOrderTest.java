package io.tableferry.worker.support.changetable;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.cdc.CapturedTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyOrderTest {
  private static final Column ID =
      new Column("id", ColumnType.of(ColumnType.Kind.INTEGER), false, "int");
  private static final CapturedTable TABLE =
      new CapturedTable(new TableName("s", "t"), List.of(ID, ID.renamed("v")), List.of("id"));

  /** Few values, so that a row often moves onto an equal one. */
  @Test
  void statementsThatShuffleKeysEndAsTheyDidInTheSource() {
    Random random = new Random(24);
    for (int round = 0; round < 3_000; round++) {
      Map<Integer, Integer> source = new HashMap<>();
      random.ints(4, 0, 6).forEach(id -> source.put(id, random.nextInt(2)));
      Map<Integer, Integer> target = new HashMap<>(source);
      KeyOrder order =
          new KeyOrder(
              TABLE,
              (before, after) -> {
                if (before != null) {
                  target.remove(value(before, 0));
                }
                if (after != null) {
                  target.put(value(after, 0), value(after, 1));
                }
              });
      for (int statement = random.nextInt(5); statement >= 0; statement--) {
        run(source, order, random);
      }
      assertThat(order.commit()).isEmpty();
      assertThat(target).as("round " + round).isEqualTo(source);
    }
  }

  private static void run(Map<Integer, Integer> source, KeyOrder order, Random random) {
    int id = random.nextInt(6);
    if (random.nextBoolean()) {
      List<Integer> from = new ArrayList<>(source.keySet());
      Collections.shuffle(from, random);
      List<Integer> to = new ArrayList<>(List.of(0, 1, 2, 3, 4, 5));
      Collections.shuffle(to, random);
      Map<Integer, Integer> before = Map.copyOf(source);
      source.clear();
      for (int old : from) {
        int moved = to.remove(0);
        source.put(moved, random.nextInt(2));
        order.delete(image(old, before.get(old)));
        order.insert(image(moved, source.get(moved)));
      }
    } else if (source.containsKey(id)) {
      order.delete(image(id, source.remove(id)));
    } else {
      source.put(id, random.nextInt(2));
      order.insert(image(id, source.get(id)));
    }
  }

  @Test
  void twoRowsWithOneKeyAreRefused() {
    KeyOrder order = new KeyOrder(TABLE, (before, after) -> {});
    order.delete(image(1, 0));
    order.insert(image(2, 0));
    order.insert(image(2, 1));
    assertThat(order.commit()).get().asString().contains("same key");
  }

  private static RowImage image(int id, int value) {
    return new RowImage(
        Stream.of(id, value)
            .map(
                each ->
                    new RowImage.Value(RowImage.State.EXACT, each, 0, 0, ByteBuffer.allocate(0)))
            .toList());
  }

  private static int value(RowImage row, int column) {
    return (int) row.values().get(column).number();
  }
}
