package io.tableferry.worker.support.jdbc.read;

import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.KeyRange;
import io.tableferry.worker.model.Slice;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.WatermarkWindow;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Dialect;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes a range of source rows as a WHERE condition that can use an index seek. */
record SliceConditions(Dialect dialect, Slicing slicing) {

  String of(TableName table, Slice slice) {
    if (slice instanceof KeyRange range) {
      return "(" + of(range) + ")";
    } else if (slice instanceof Slice.Values values) {
      return "(" + of(values) + ")";
    }
    return "(" + slicing.byStorage().orElseThrow().condition(table, (Slice.Parts) slice) + ")";
  }

  List<String> of(WatermarkWindow window) {
    Column column = window.column();
    String key = dialect.quote(column.name());
    List<String> ends = new ArrayList<>();
    if (window.from() != null) {
      ends.add(
          "("
              + key
              + " >= "
              + literal(column, window.from())
              + (window.writers() == null
                  ? ""
                  : " OR " + slicing.byWriter().orElseThrow().condition(window.writers()))
              + (column.nullable() ? " OR " + key + " IS NULL)" : ")"));
    }
    if (window.closed()) {
      ends.add(
          window.to() == null ? JdbcSource.NO_ROWS : key + " < " + literal(column, window.to()));
    }
    return ends;
  }

  /** A watermark column without a {@link KeyAxis} is a rowversion, and is written in hex. */
  private String literal(Column column, BigDecimal position) {
    return KeyAxis.of(column.type())
        .map(axis -> slicing.literal(column, axis, axis.format(position)))
        .orElseGet(() -> slicing.literal(column, "%016x".formatted(position.toBigInteger())));
  }

  private String of(KeyRange range) {
    Column column = range.column();
    String key = dialect.quote(column.name());

    List<String> ends = new ArrayList<>();
    if (range.from() != null) {
      ends.add(key + " >= " + literal(column, range.from()));
    }
    if (range.to() != null) {
      ends.add(key + (range.includesTo() ? " <= " : " < ") + literal(column, range.to()));
    }
    return String.join(" AND ", ends) + (range.includesNull() ? " OR " + key + " IS NULL" : "");
  }

  private String of(Slice.Values range) {
    List<@Nullable String> from = range.from();
    List<@Nullable String> to = range.to();
    List<String> terms = new ArrayList<>();
    int at = 0;
    // Leading key columns that are equal in both bounds are compared with =, so that the index seek
    // can use the next column too.
    for (;
        at < from.size() && at < to.size() - 1 && Objects.equals(from.get(at), to.get(at));
        at++) {
      String value = from.get(at);
      terms.add(value == null ? name(range, at) + " IS NULL" : compare(range, at, "=", value));
    }
    if (at < from.size()) {
      terms.add(atLeast(range, at));
    }
    if (at < to.size()) {
      terms.add(below(range, at, at >= from.size() || from.get(at) == null));
    }
    return String.join(" AND ", terms);
  }

  /** The lower bound for the key columns from {@code at} on. It is safe to combine with AND. */
  private String atLeast(Slice.Values range, int at) {
    String value = range.from().get(at);
    if (value == null) {
      return "(%s IS NOT NULL OR %s)".formatted(name(range, at), atLeast(range, at + 1));
    }
    String condition = compare(range, at, ">=", value);
    return at == range.from().size() - 1
        ? condition
        : "%s AND (%s OR %s)"
            .formatted(condition, compare(range, at, ">", value), atLeast(range, at + 1));
  }

  private String below(Slice.Values range, int at, boolean withNulls) {
    String value = range.to().get(at);
    if (value == null) {
      return "%s IS NULL AND %s".formatted(name(range, at), below(range, at + 1, true));
    }
    String less = compare(range, at, "<", value);
    String condition =
        at == range.to().size() - 1
            ? less
            : "%s AND (%s OR %s)"
                .formatted(compare(range, at, "<=", value), less, below(range, at + 1, true));
    return withNulls && range.key().get(at).nullable()
        ? "(%s OR %s IS NULL)".formatted(condition, name(range, at))
        : condition;
  }

  private String compare(Slice.Values range, int at, String operator, String value) {
    return name(range, at) + " " + operator + " " + slicing.literal(range.key().get(at), value);
  }

  private String name(Slice.Values range, int at) {
    return dialect.quote(range.key().get(at).name());
  }
}
