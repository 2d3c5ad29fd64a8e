package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.ValueText;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Writes rows in COPY's text format. The server parses each value with its type's input function.
 */
final class TextRows implements CopyInWriter.Format {
  private static final HexFormat HEX = HexFormat.of();
  private static final DateTimeFormatter DATE = dateAnd("");
  private static final DateTimeFormatter TIMESTAMP = dateAnd(" HH:mm:ss.SSSSSS'+00'");

  private final ColumnType[] types;
  private final String moneyPoint;

  /**
   * @param moneyPoint the decimal separator that the server expects in a money value
   */
  TextRows(List<Column> columns, String moneyPoint) {
    this.types = columns.stream().map(Column::type).toArray(ColumnType[]::new);
    this.moneyPoint = moneyPoint;
  }

  /** A format for a date and this time pattern. A timestamp without time zone ignores the +00. */
  private static DateTimeFormatter dateAnd(String time) {
    return new DateTimeFormatterBuilder()
        .appendValue(ChronoField.YEAR_OF_ERA, 4, 9, SignStyle.NORMAL)
        .appendPattern("-MM-dd" + time)
        .appendText(ChronoField.ERA, Map.of(0L, " BC", 1L, " AD"))
        .toFormatter(Locale.ROOT);
  }

  @Override
  public String name() {
    return "text";
  }

  @Override
  public void row(Batch batch, int row, CopyInWriter out) throws SQLException {
    for (int column = 0; column < types.length; column++) {
      ColumnVector values = batch.column(column);
      if (values.isNull(row)) {
        put("\\N", out);
      } else if (types[column].family() == Family.TEXT) {
        escaped(values, row, out);
      } else if (types[column].family() == Family.BYTES) {
        hex(values, row, out);
      } else {
        put(format(types[column], values, row), out);
      }
      out.putByte(column + 1 < types.length ? '\t' : '\n');
    }
  }

  private String format(ColumnType type, ColumnVector values, int row) {
    return switch (type.family()) {
      case DECIMAL ->
          type.plain()
              ? values.textAt(row)
              : values
                  .decimalAt(row)
                  .setScale(type.scale(), RoundingMode.UNNECESSARY)
                  .toPlainString()
                  .replace(".", moneyPoint);
      case DATE ->
          values.isInfinite(row)
              ? ValueText.of(type, values, row)
              : DATE.format(LocalDate.ofEpochDay(values.longAt(row)));
      case TIMESTAMP, TIMESTAMP_TZ ->
          values.isInfinite(row)
              ? ValueText.of(type, values, row)
              : TIMESTAMP.format(
                  LocalDateTime.ofEpochSecond(
                      values.longAt(row), values.nanosAt(row), ZoneOffset.UTC));
      default -> ValueText.of(type, values, row);
    };
  }

  private static void put(String text, CopyInWriter out) throws SQLException {
    byte[] bytes = text.getBytes(UTF_8);
    out.put(bytes, 0, bytes.length);
  }

  private static void escaped(ColumnVector values, int row, CopyInWriter out) throws SQLException {
    byte[] bytes = values.bytes();
    int from = values.start(row);
    int end = from + values.length(row);
    for (int at = from; at < end; at++) {
      byte next = bytes[at];
      if (next == '\\' || next == '\t' || next == '\n' || next == '\r') {
        out.put(bytes, from, at - from);
        put(next == '\t' ? "\\t" : next == '\n' ? "\\n" : next == '\r' ? "\\r" : "\\\\", out);
        from = at + 1;
      }
    }
    out.put(bytes, from, end - from);
  }

  private static void hex(ColumnVector values, int row, CopyInWriter out) throws SQLException {
    put("\\\\x", out);
    byte[] bytes = values.bytes();
    for (int at = values.start(row), end = at + values.length(row); at < end; at++) {
      out.putByte(HEX.toHighHexDigit(bytes[at]));
      out.putByte(HEX.toLowHexDigit(bytes[at]));
    }
  }
}
