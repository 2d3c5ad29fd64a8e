package io.tableferry.worker.support.changetable;

import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Converts key values to text for the ledger, and that text back to query parameters. */
final class KeyTexts {
  private static final DateTimeFormatter TIME = DateTimeFormatter.ISO_LOCAL_TIME;
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  private KeyTexts() {}

  /** The text of the vector's first value. Empty if the value is NULL or was not read exactly. */
  static Optional<String> of(ColumnType type, ColumnVector value) {
    if (value.isNull(0) || value.isCut(0)) {
      return Optional.empty();
    }
    return Optional.of(
            switch (type.family()) {
              case BOOLEAN, INTEGER -> String.valueOf(value.longAt(0));
              case FLOAT -> String.valueOf(value.doubleAt(0));
              case DECIMAL, TEXT -> value.textAt(0);
              case BYTES -> HexFormat.of().formatHex(value.bytesAt(0));
              case UUID ->
                  HexFormat.of()
                      .formatHex(value.bytesAt(0))
                      .replaceFirst("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-");
              case DATE -> LocalDate.ofEpochDay(value.longAt(0)).toString();
              case TIME ->
                  value.longAt(0) == 86_400
                      ? "24:00:00"
                      : TIME.format(
                          LocalTime.ofSecondOfDay(value.longAt(0)).withNano(value.nanosAt(0)));
              case TIMESTAMP -> timestamp(value);
              case TIMESTAMP_TZ -> timestamp(value) + " +00:00";
            })
        .filter(text -> type.family() != ColumnType.Family.DECIMAL || !NOT_FINITE.contains(text));
  }

  private static String timestamp(ColumnVector value) {
    LocalDateTime time =
        LocalDateTime.ofEpochSecond(value.longAt(0), value.nanosAt(0), ZoneOffset.UTC);
    return time.toLocalDate() + " " + TIME.format(time);
  }

  /** Dates and times stay text, so that the driver cannot shift them by a time zone or calendar. */
  static Object parameter(ColumnType type, String text) {
    return switch (type.family()) {
      case BOOLEAN, INTEGER -> Long.valueOf(text);
      case FLOAT -> Double.valueOf(text);
      case DECIMAL -> new BigDecimal(text);
      case BYTES -> HexFormat.of().parseHex(text);
      default -> text;
    };
  }
}
