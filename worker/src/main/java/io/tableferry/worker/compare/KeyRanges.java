package io.tableferry.worker.compare;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.ValueText;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Summarizes the keys of differing rows as a few ranges, for the output of verify. */
final class KeyRanges {
  private static final int MAX_RANGES = 10;
  private static final int MAX_TEXT_LENGTH = 80;

  private KeyRanges() {}

  /**
   * A row's key.
   *
   * @param start the text of the key's first column
   * @param position that column's value as a number; null for types that only a database can sort
   */
  record Key(String text, String start, @Nullable BigDecimal position) {}

  static Key of(HashLayout layout, Batch batch, int row) {
    if (layout.key().isEmpty()) {
      return new Key("", "", null);
    }
    List<String> values =
        layout.key().stream()
            .map(column -> text(layout.columns().get(column).type(), batch.column(column), row))
            .toList();
    int first = layout.key().get(0);
    return new Key(
        values.size() == 1 ? values.get(0) : "(" + String.join(", ", values) + ")",
        values.get(0),
        position(layout.columns().get(first).type(), batch.column(first), row));
  }

  private static String text(ColumnType type, ColumnVector values, int row) {
    return values.isNull(row)
        ? "NULL"
        : Ascii.truncate(ValueText.of(type, values, row), MAX_TEXT_LENGTH, "...")
            .replaceAll("\\p{Cntrl}", " ");
  }

  private static @Nullable BigDecimal position(ColumnType type, ColumnVector values, int row) {
    if (values.isNull(row)) {
      return null;
    }
    return switch (type.family()) {
      case INTEGER, DATE -> BigDecimal.valueOf(values.longAt(row));
      case TIMESTAMP, TIMESTAMP_TZ ->
          BigDecimal.valueOf(values.longAt(row)).add(BigDecimal.valueOf(values.nanosAt(row), 9));
      case DECIMAL -> values.isFiniteDecimal(row) ? values.decimalAt(row) : null;
      default -> null;
    };
  }

  static List<String> ranges(List<Key> keys) {
    List<String> unordered =
        keys.stream().filter(key -> key.position() == null).map(Key::text).sorted().toList();
    List<String> found =
        new ArrayList<>(
            ordered(
                keys.stream()
                    .filter(key -> key.position() != null)
                    .sorted(Comparator.comparing(KeyRanges::positionOf))
                    .toList()));
    unordered.stream().limit(MAX_RANGES).forEach(found::add);
    if (unordered.size() > MAX_RANGES) {
      found.add("and " + (unordered.size() - MAX_RANGES) + " more");
    }
    return found;
  }

  /** Splits the sorted keys into ranges at the widest gaps between them. */
  private static List<String> ordered(List<Key> keys) {
    IntFunction<BigDecimal> gapBefore =
        index -> positionOf(keys.get(index)).subtract(positionOf(keys.get(index - 1)));
    TreeSet<Integer> ends =
        IntStream.range(1, keys.size())
            .boxed()
            .filter(index -> gapBefore.apply(index).compareTo(BigDecimal.ONE) > 0)
            .sorted(Comparator.comparing(gapBefore::apply).reversed())
            .limit(MAX_RANGES - 1)
            .collect(Collectors.toCollection(TreeSet::new));
    ends.add(keys.size());
    ends.remove(0);
    List<String> ranges = new ArrayList<>();
    int from = 0;
    for (int end : ends) {
      Key first = keys.get(from);
      Key last = keys.get(end - 1);
      ranges.add(
          end - from == 1
              ? first.text()
              : first.start().equals(last.start())
                  ? "(" + first.start() + ", ...)"
                  : first.start() + " to " + last.start());
      from = end;
    }
    return ranges;
  }

  private static BigDecimal positionOf(Key key) {
    return requireNonNull(key.position());
  }
}
