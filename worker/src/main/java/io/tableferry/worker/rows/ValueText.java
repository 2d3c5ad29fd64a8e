package io.tableferry.worker.rows;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.UUID;

/** Formats a value as text that identifies it: ISO 8601 for times, hex for bytes. */
public final class ValueText {
  private ValueText() {}

  /** The value must not be NULL. */
  public static String of(ColumnType type, ColumnVector values, int row) {
    return switch (type.family()) {
      case BOOLEAN -> Boolean.toString(values.longAt(row) != 0);
      case INTEGER -> Long.toString(values.longAt(row));
      // Use Jackson, since Java 17's toString does not always give the shortest digits.
      case FLOAT ->
          type.kind() == ColumnType.Kind.REAL
              ? NumberOutput.toString((float) values.doubleAt(row), true)
              : NumberOutput.toString(values.doubleAt(row), true);
      case DECIMAL, TEXT -> values.textAt(row);
      case BYTES -> HexFormat.of().formatHex(values.bytesAt(row));
      case UUID -> {
        ByteBuffer bytes = ByteBuffer.wrap(values.bytesAt(row));
        yield new UUID(bytes.getLong(), bytes.getLong()).toString();
      }
      case DATE, TIME, TIMESTAMP, TIMESTAMP_TZ ->
          values.isInfinite(row)
              ? (values.longAt(row) > 0 ? "infinity" : "-infinity")
              : temporal(type, values, row);
    };
  }

  /** Like {@link #of}, but a long value is cut and ends in "...". It is cheap for any value. */
  public static String start(ColumnType type, ColumnVector values, int row, int maxCharacters) {
    int from = values.start(row);
    String text =
        switch (type.family()) {
          case TEXT -> values.textStart(row, maxCharacters + 1);
          case BYTES ->
              HexFormat.of()
                  .formatHex(
                      values.bytes(), from, from + Math.min(values.length(row), maxCharacters));
          default -> of(type, values, row);
        };
    return text.codePointCount(0, text.length()) <= maxCharacters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, maxCharacters)) + "...";
  }

  private static String temporal(ColumnType type, ColumnVector values, int row) {
    long count = values.longAt(row);
    if (type.family() == ColumnType.Family.DATE) {
      return LocalDate.ofEpochDay(count).toString();
    }
    ZoneOffset offset = ZoneOffset.ofTotalSeconds(60 * values.offsetMinutesAt(row));
    OffsetDateTime time = Instant.ofEpochSecond(count, values.nanosAt(row)).atOffset(offset);
    return switch (type.family()) {
      case TIME -> count == 86_400 ? "24:00:00" : DateTimeFormatter.ISO_LOCAL_TIME.format(time);
      case TIMESTAMP -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
      default -> DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    };
  }
}
