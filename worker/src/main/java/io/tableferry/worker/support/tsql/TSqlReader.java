package io.tableferry.worker.support.tsql;

import com.google.common.math.IntMath;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.LargeValues;
import io.tableferry.worker.support.jdbc.read.ResultSetReader;
import io.tableferry.worker.support.jdbc.read.ResultSetReader.Getter;
import io.tableferry.worker.support.jdbc.read.SelectedColumn;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows while avoiding the driver's lossy conversions: getString replaces invalid text with
 * U+FFFD, and getTimestamp applies the JVM's time zone and the Julian calendar.
 *
 * <p>This code reads both the source and the copy, so the checksum would not reveal a mistake here.
 */
public final class TSqlReader {

  private static final int MAX_UNSTREAMED_BYTES = 1 << 20;
  private static final Charset WESTERN = Charset.forName("windows-1252");

  private interface Fetch<T> {
    @Nullable T from(ResultSet row, int column) throws SQLException;
  }

  private TSqlReader() {}

  /** Selects the columns from the given FROM clause, and streams the rows. */
  public static RowReader open(
      Session session, CodePages codePages, List<Column> columns, FromClause from) {
    List<String> expressions = new ArrayList<>();
    List<Getter> getters = new ArrayList<>();
    for (Column column : columns) {
      SelectedColumn selected = selected(column, codePages, session.dialect().quote(column.name()));
      expressions.add(selected.expression());
      getters.add(selected.getter());
    }
    return new ResultSetReader(session, from.select(String.join(", ", expressions)), getters);
  }

  /** Returns the expression and getter for a column that the statement calls {@code sqlName}. */
  public static SelectedColumn selected(Column column, CodePages codePages, String sqlName) {
    SelectedColumn reading = reading(column, codePages);
    return new SelectedColumn(reading.expression().formatted(sqlName), reading.getter());
  }

  private static <T> SelectedColumn select(
      String expression, Fetch<T> fetch, BiConsumer<ColumnVector, T> store) {
    return new SelectedColumn(expression, getter(fetch, store));
  }

  /** The expression has %1$s in place of the column's name. */
  private static SelectedColumn reading(Column column, CodePages codePages) {
    // Money and datetime are cast, to avoid their special network formats. If a server gets a
    // format wrong in both directions, as Babelfish does, a wrong value would pass the checksum.
    String plain =
        switch (TSqlTypes.typeName(column)) {
          case "smallmoney", "money" -> "CAST(%s AS decimal(19,4))";
          case "datetime" -> "CAST(%s AS datetime2(3))";
          default -> "%s";
        };
    return switch (column.type().kind()) {
      case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT ->
          select("%s", ResultSet::getLong, ColumnVector::setLong);
      // A decimal of 38 digits is read as text. Babelfish's bulk load can store a wrong value in
      // it, and the wire format would hide that error from the checksum.
      case DECIMAL ->
          column.type().length() == TSqlTypes.MAX_DIGITS
              ? select(
                  "CAST(%s AS nvarchar(50))",
                  ResultSet::getString, (into, text) -> into.setDecimal(new BigDecimal(text)))
              : select(plain, ResultSet::getBigDecimal, ColumnVector::setDecimal);
      case REAL -> select("%s", (row, at) -> (double) row.getFloat(at), ColumnVector::setDouble);
      case DOUBLE -> select("%s", ResultSet::getDouble, ColumnVector::setDouble);
      case CHAR, VARCHAR, JSON, XML ->
          VectorText.isVector(column)
              ? new SelectedColumn("%s", VectorText::get)
              : text(column, codePages);
      case BINARY, VARBINARY ->
          column.type().bounded()
              ? select("%s", ResultSet::getBytes, ColumnVector::setBytes)
              : new SelectedColumn(
                  column.type().plain() ? "%s" : "CAST(%s AS varbinary(max))",
                  (row, index, into) -> LargeValues.setBytes(row.getBinaryStream(index), into));
      case UUID -> select("%s", as(UUID.class), TSqlReader::setUuid);
      case DATE -> select("%s", as(LocalDate.class), (into, day) -> into.setLong(day.toEpochDay()));
      case TIME ->
          select(
              "%s",
              as(LocalTime.class),
              (into, time) ->
                  into.setTime(time.toSecondOfDay(), time.get(ChronoField.NANO_OF_SECOND), 0));
      case TIMESTAMP ->
          select(
              plain,
              as(LocalDateTime.class),
              (into, time) -> setInstant(into, time.atOffset(ZoneOffset.UTC)));
      // Read as text, because the driver always converts datetimeoffset through a Calendar.
      case TIMESTAMP_TZ ->
          select(
              "CAST(%s AS nvarchar(40))",
              ResultSet::getString, (into, text) -> setInstant(into, parseWithOffset(text)));
    };
  }

  private static SelectedColumn text(Column column, CodePages codePages) {
    ColumnType type = column.type();
    Optional<Charset> codePage = codePages.of(column);
    // As UTF-16, the commonest text would take twice the bytes. A server that does not store UTF-16
    // may hold other characters in a varchar, and would send question marks for them.
    if (codePage.filter(WESTERN::equals).isPresent()
        && type.kind() == ColumnType.Kind.VARCHAR
        && type.bounded()
        && codePages.castsToUtf16()) {
      return select("%s", ResultSet::getBytes, TSqlReader::setWestern);
    }
    // We decode multi-byte code pages ourselves, because the server would silently replace
    // malformed bytes. The server decodes the other single-byte code pages, because Java lacks a
    // character for some bytes.
    Optional<Charset> multiByte =
        codePage.filter(charset -> charset.newEncoder().maxBytesPerChar() > 1);
    Getter whole =
        getter(
            ResultSet::getBytes, multiByte.map(TSqlReader::strictly).orElse(TSqlReader::setUtf16));
    if (!type.bounded() && codePages.castsToUtf16()) {
      return largeText(type, multiByte, whole);
    }
    boolean asItIs =
        multiByte.isPresent() || Set.of("nchar", "nvarchar").contains(TSqlTypes.typeName(column));
    boolean fits = type.bounded() && type.length() <= TSqlTypes.MAX_UNITS;
    String cast = "CAST(%s AS nvarchar(" + (fits ? type.length() : "max") + "))";
    return new SelectedColumn(asItIs ? "%s" : cast, whole);
  }

  /**
   * Selects a (max) text value as two columns: a short value comes as text in the first, and a
   * large one as binary in the second. The driver streams bytes only from a binary column, and
   * streaming is slow for short values.
   */
  private static SelectedColumn largeText(
      ColumnType type, Optional<Charset> multiByte, Getter whole) {
    String value = type.kind() == ColumnType.Kind.JSON ? "CAST(%1$s AS nvarchar(max))" : "%1$s";
    // XML that was built by a query or a schema may print <a></a>, and <a/> once it is parsed
    // again, as a target does. So it is parsed again here too.
    String result =
        type.kind() == ColumnType.Kind.XML ? "CAST(CAST(%1$s AS nvarchar(max)) AS xml)" : value;
    String text = multiByte.isPresent() ? "varchar(max)" : "nvarchar(max)";
    Function<String, String> ifLength =
        comparison ->
            "CAST(CASE WHEN DATALENGTH(%1$s) %2$s %3$s THEN %5$s END AS %4$s)"
                .formatted(value, comparison, MAX_UNSTREAMED_BYTES, text, result);
    Charset charset = multiByte.orElse(StandardCharsets.UTF_16LE);
    return new SelectedColumn(
        ifLength.apply("<=") + ", CAST(" + ifLength.apply(">") + " AS varbinary(max))",
        new Getter() {
          @Override
          public void get(ResultSet row, int column, ColumnVector into) throws SQLException {
            whole.get(row, column, into);
            InputStream large = row.wasNull() ? row.getBinaryStream(column + 1) : null;
            if (large != null) {
              LargeValues.setText(new InputStreamReader(large, charset.newDecoder()), into);
            }
          }

          @Override
          public int width() {
            return 2;
          }
        });
  }

  private static <T> Fetch<T> as(Class<T> type) {
    return (row, column) -> row.getObject(column, type);
  }

  private static <T> Getter getter(Fetch<T> fetch, BiConsumer<ColumnVector, T> store) {
    return (row, column, into) -> {
      T value = fetch.from(row, column);
      if (value == null || row.wasNull()) {
        into.setNull();
      } else {
        store.accept(into, value);
      }
    };
  }

  private static BiConsumer<ColumnVector, byte[]> strictly(Charset charset) {
    CharsetDecoder decoder = charset.newDecoder();
    return (into, bytes) -> {
      if (Bytes.isAscii(bytes, 0, bytes.length)) {
        into.setBytes(bytes);
        return;
      }
      try {
        into.setText(decoder.decode(ByteBuffer.wrap(bytes)).toString());
      } catch (CharacterCodingException e) {
        throw new IllegalArgumentException(e);
      }
    };
  }

  /** Windows gives each of the five unused bytes the control character of the same number. */
  static void setWestern(ColumnVector into, byte[] bytes) {
    if (Bytes.isAscii(bytes, 0, bytes.length)) {
      into.setBytes(bytes);
      return;
    }
    char[] text = new String(bytes, WESTERN).toCharArray();
    for (int at = 0; at < text.length; at++) {
      if (text[at] == '\uFFFD') {
        text[at] = (char) Byte.toUnsignedInt(bytes[at]);
      }
    }
    into.setText(new String(text));
  }

  /**
   * Parses {@code 2020-01-31 23:59:59.123 +01:00} by position, which is several times faster than a
   * DateTimeFormatter. The fraction may be missing.
   */
  static OffsetDateTime parseWithOffset(String text) {
    int sign = text.length() - "+01:00".length();
    int fractionDigits = sign - "2020-01-31 23:59:59. ".length();
    if (fractionDigits < -1 || text.charAt(sign - 1) != ' ' || text.charAt(10) != ' ') {
      throw new IllegalArgumentException("not the text of a datetimeoffset");
    }
    int minutes = 60 * number(text, sign + 1, 2) + number(text, sign + 4, 2);
    return OffsetDateTime.of(
        number(text, 0, 4),
        number(text, 5, 2),
        number(text, 8, 2),
        number(text, 11, 2),
        number(text, 14, 2),
        number(text, 17, 2),
        fractionDigits < 1
            ? 0
            : number(text, 20, fractionDigits) * IntMath.pow(10, 9 - fractionDigits),
        ZoneOffset.ofTotalSeconds(60 * (text.charAt(sign) == '-' ? -minutes : minutes)));
  }

  private static int number(String text, int from, int digits) {
    return Integer.parseUnsignedInt(text, from, from + digits, 10);
  }

  private static void setUtf16(ColumnVector into, byte[] bytes) {
    if (bytes.length % 2 != 0) {
      throw new IllegalArgumentException("half a UTF-16 unit");
    }
    // Fast path for ASCII text, whose UTF-8 is every second byte of its UTF-16.
    int bits = 0;
    for (int at = 0; at < bytes.length; at += 2) {
      bits |= (bytes[at] & 0x80) | bytes[at + 1];
    }
    if (bits == 0) {
      for (int at = 0; at < bytes.length / 2; at++) {
        bytes[at] = bytes[2 * at];
      }
      into.setBytes(bytes, 0, bytes.length / 2);
      return;
    }
    into.setText(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asCharBuffer().toString());
  }

  private static void setUuid(ColumnVector into, UUID value) {
    into.setBytes(
        ByteBuffer.allocate(16)
            .putLong(value.getMostSignificantBits())
            .putLong(value.getLeastSignificantBits())
            .array());
  }

  private static void setInstant(ColumnVector into, OffsetDateTime time) {
    into.setTime(time.toEpochSecond(), time.getNano(), time.getOffset().getTotalSeconds() / 60);
  }
}
