package io.tableferry.worker.engine.memory;

import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.KeyRange;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.Slice;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceTable;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A table or a view.
 *
 * @param rows each value is null, a String, or a BigDecimal that is its position on a {@link
 *     KeyAxis}
 */
record MemoryTable(SourceTable shape, boolean view, List<List<Object>> rows) {
  private static final Pattern COMPARISON = Pattern.compile("\"?(\\w+)\"? ([<=>]) (-?\\d+)");
  private static final Comparator<BigDecimal> NULL_LOWEST =
      Comparator.nullsFirst(Comparator.naturalOrder());
  static final Comparator<Iterable<BigDecimal>> KEY_ORDER =
      Comparators.lexicographical(NULL_LOWEST);

  Stream<List<Object>> select(RowSelection selection) {
    return rows.stream()
        .filter(condition(selection.where()))
        .filter(row -> within(selection.range(), row));
  }

  Object value(List<Object> row, String column) {
    return row.get(position(column));
  }

  List<BigDecimal> key(List<Object> row, List<Column> key) {
    return key.stream().map(column -> (BigDecimal) value(row, column.name())).toList();
  }

  private int position(String column) {
    int position = shape.columns().stream().map(Column::name).toList().indexOf(column);
    if (position < 0) {
      throw new MigrationException(Reason.StatementFailed, "there is no column " + column + ".");
    }
    return position;
  }

  /** A condition is comparisons of a column with a whole number, joined by OR. */
  Predicate<List<Object>> condition(String where) {
    if (where == null) {
      return row -> true;
    }
    return Splitter.on(" OR ")
        .trimResults()
        .splitToStream(where.replaceFirst("--.*", ""))
        .map(this::comparison)
        .reduce(row -> false, Predicate::or);
  }

  private Predicate<List<Object>> comparison(String text) {
    Matcher parts = COMPARISON.matcher(text);
    if (!parts.matches()) {
      throw new MigrationException(Reason.StatementFailed, text + " is not a comparison.");
    }
    int position = position(parts.group(1));
    int sign = "<=>".indexOf(parts.group(2)) - 1;
    BigDecimal operand = new BigDecimal(parts.group(3));
    return row -> row.get(position) instanceof BigDecimal value && value.compareTo(operand) == sign;
  }

  private boolean within(Slice slice, List<Object> row) {
    if (slice instanceof KeyRange range) {
      if (!(value(row, range.column().name()) instanceof BigDecimal value)) {
        return range.includesNull();
      }
      return (range.from() == null || value.compareTo(range.from()) >= 0)
          && (range.to() == null || value.compareTo(range.to()) < (range.includesTo() ? 1 : 0));
    } else if (slice instanceof Slice.Values range) {
      List<BigDecimal> key = key(row, range.key());
      return KEY_ORDER.compare(key, numbers(range.from())) >= 0
          && (range.to().isEmpty() || KEY_ORDER.compare(key, numbers(range.to())) < 0);
    }
    return true;
  }

  private static List<BigDecimal> numbers(List<String> bound) {
    return bound.stream().map(text -> text == null ? null : new BigDecimal(text)).toList();
  }
}
