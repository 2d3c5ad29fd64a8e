package io.tableferry.worker.rows;

import io.tableferry.api.Loss;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Converts a value from the source column's type family to the target column's. */
interface Cast {

  /** The result of a cast that kept the value exactly. */
  Result EXACT = new Result("", Set.of());

  /**
   * Whether a cast changed the value.
   *
   * @param badValue a noun phrase for messages, such as "a value that has a fraction"
   * @param allowedBy the losses that would permit the changed value; empty if the cast is
   *     impossible
   */
  record Result(String badValue, Set<Loss> allowedBy) {}

  /** Sets the value in {@code into}, or the nearest value that the allowed losses permit. */
  Result apply(ColumnVector from, int row, ColumnVector into, Set<Loss> allowed);

  /** The cast between two types. Empty if no value of the first has a meaning in the second. */
  static Optional<Cast> between(ColumnType from, ColumnType to) {
    Family source = from.family();
    // Refuse a target type that is only written as text, such as an interval. The target would
    // parse the text of another type, and might round or rewrite it.
    if (to.family() == Family.TEXT && !to.plain() && !to.hasOwnNameOf(from)) {
      return Optional.empty();
    }
    if (source == to.family()) {
      // JSON and XML columns may rewrite their input, so they accept only their own type.
      boolean parsed = to.kind() == Kind.JSON || to.kind() == Kind.XML;
      return parsed && from.kind() != to.kind()
          ? Optional.empty()
          : Optional.of(exact((values, row, into) -> into.setFrom(values, row)));
    }
    boolean number =
        source == Family.BOOLEAN
            || source == Family.INTEGER
            || source == Family.DECIMAL
            || source == Family.FLOAT;
    return Optional.ofNullable(
        switch (to.family()) {
          case TEXT ->
              source == Family.BYTES || to.kind() == Kind.JSON || to.kind() == Kind.XML
                  ? null
                  : exact((values, row, into) -> into.setText(ValueText.of(from, values, row)));
          case DECIMAL ->
              number
                  ? exact((values, row, into) -> into.setText(numberText(from, values, row)))
                  : null;
          case INTEGER, BOOLEAN ->
              number
                  ? (values, row, into, allowed) ->
                      toInteger(numberText(from, values, row), to, into, allowed)
                  : null;
          case FLOAT ->
              number
                  ? (values, row, into, allowed) -> toFloat(numberText(from, values, row), to, into)
                  : null;
          case TIMESTAMP ->
              source == Family.DATE
                  ? exact(Cast::toMidnight)
                  : source == Family.TIMESTAMP_TZ ? Cast::toUtc : null;
          case DATE -> source == Family.TIMESTAMP ? Cast::toDate : null;
          case BYTES ->
              source == Family.UUID
                  ? exact((values, row, into) -> into.setFrom(values, row))
                  : null;
          case UUID, TIME, TIMESTAMP_TZ -> null;
        });
  }

  private static Cast exact(ValueRule.Change change) {
    return (from, row, into, allowed) -> {
      change.apply(from, row, into);
      return EXACT;
    };
  }

  /** A number as decimal text. A float becomes the shortest decimal that identifies it. */
  private static String numberText(ColumnType type, ColumnVector values, int row) {
    if (type.family() == Family.BOOLEAN) {
      return Long.toString(values.longAt(row));
    }
    String text = ValueText.of(type, values, row);
    return type.family() == Family.FLOAT && Double.isFinite(values.doubleAt(row))
        ? new BigDecimal(text).stripTrailingZeros().toPlainString()
        : text;
  }

  private static boolean finite(String number) {
    return Character.isDigit(number.charAt(number.length() - 1));
  }

  private static Result toInteger(
      String number, ColumnType to, ColumnVector into, Set<Loss> allowed) {
    if (!finite(number)) {
      return new Result("a value that is NaN or infinite", Set.of());
    }
    BigDecimal value = new BigDecimal(number);
    BigDecimal whole =
        value.setScale(0, allowed.contains(Loss.Round) ? RoundingMode.HALF_UP : RoundingMode.DOWN);
    if (whole.toBigInteger().bitLength() >= Long.SIZE) {
      return new Result("a value that is beyond 64 bits", Set.of());
    }
    into.setLong(whole.longValue());
    boolean exact = whole.compareTo(value) == 0;
    if (to.family() == Family.BOOLEAN
        && (!exact || whole.longValue() < 0 || whole.longValue() > 1)) {
      return new Result("a value that is neither 0 nor 1", Set.of());
    }
    return exact
        ? EXACT
        : new Result("a value that has a fraction", Set.of(Loss.Round, Loss.Truncate));
  }

  private static Result toFloat(String number, ColumnType to, ColumnVector into) {
    double value = to.kind() == Kind.REAL ? Float.parseFloat(number) : Double.parseDouble(number);
    into.setDouble(value);
    if (!finite(number)) {
      return EXACT;
    }
    if (Double.isInfinite(value)) {
      return new Result("a value that is too large", Set.of());
    }
    boolean same = new BigDecimal(ValueText.of(to, into, 0)).compareTo(new BigDecimal(number)) == 0;
    return same
        ? EXACT
        : new Result("a value that has more digits than a float", Set.of(Loss.Round));
  }

  private static void toMidnight(ColumnVector dates, int row, ColumnVector into) {
    into.setTime(dates.isInfinite(row) ? dates.longAt(row) : dates.longAt(row) * 86_400, 0, 0);
  }

  private static Result toUtc(ColumnVector from, int row, ColumnVector into, Set<Loss> allowed) {
    into.setTime(from.longAt(row), from.nanosAt(row), 0);
    return from.offsetMinutesAt(row) == 0
        ? EXACT
        : new Result(
            "a value that has an offset from UTC, which would be lost", Set.of(Loss.DropOffset));
  }

  private static Result toDate(ColumnVector from, int row, ColumnVector into, Set<Loss> allowed) {
    if (from.isInfinite(row)) {
      into.setLong(from.longAt(row));
      return EXACT;
    }
    into.setLong(Math.floorDiv(from.longAt(row), 86_400));
    return from.longAt(row) % 86_400 == 0 && from.nanosAt(row) == 0
        ? EXACT
        : new Result("a value that has a time of day", Set.of(Loss.Truncate));
  }
}
