package io.tableferry.worker.support.tsql;

import static io.tableferry.worker.support.tsql.RowText.cast;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.tsql.RowText.Form;
import io.tableferry.worker.support.tsql.RowText.Group;
import io.tableferry.worker.support.tsql.RowText.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The values of the probe, which a server must hash apart before its sum is trusted. */
final class NearlyEqualValues {
  /** After these characters, a value's end lies beyond the 8,000 bytes at which servers cut. */
  private static final String LONG_START = "REPLICATE(CAST(N'a' AS nvarchar(max)), 8000)";

  private NearlyEqualValues() {}

  /** The SQL of the hashes of NULL and of some values. Columns of one kind give the same list. */
  static List<String> hashes(Value value) {
    Column column = value.column();
    Column plain =
        new Column(
            column.name(), column.type(), true, declaration(value) + collation(value, column));
    Group alone = new Group(List.of(new Value(0, plain, value.form(), value.charset())));
    return Stream.concat(Stream.of("NULL"), literals(value).stream())
        .map(literal -> RowText.hash(alone, position -> cast(literal, declaration(value))))
        .toList();
  }

  private static String collation(Value value, Column column) {
    return value.charset() == null
        ? ""
        : TSqlTypes.COLLATE + TSqlTypes.codePageCollation(column).orElseThrow();
  }

  /** Types such as xml count as text or bytes, to which the read-back casts them too. */
  private static String declaration(Value value) {
    ColumnType type = value.column().type();
    String name = TSqlTypes.typeName(value.column());
    return switch (value.form()) {
      case INTEGER -> name.equals("bit") ? name : "bigint";
      case DECIMAL -> name.endsWith("money") ? name : "decimal(38,4)";
      case SHORT_TEXT -> "nvarchar(10)";
      case LONG_TEXT -> "nvarchar(max)";
      case MULTI_BYTE_TEXT -> type.bounded() ? "varchar(10)" : "varchar(max)";
      case BYTES -> type.bounded() ? "varbinary(10)" : "varbinary(max)";
      default -> value.column().declaration();
    };
  }

  private static List<String> literals(Value value) {
    String type = declaration(value);
    return switch (value.form()) {
      case INTEGER ->
          type.equals("bit")
              ? List.of("0", "1")
              : quoted("9223372036854775806", "9223372036854775807", "-9223372036854775807");
      case DECIMAL -> {
        String whole = "1".repeat(type.endsWith("money") ? 6 : 34);
        yield quoted(whole + ".0001", whole + ".0002", "-" + whole + ".0002");
      }
      case FLOAT ->
          List.of("1e0", "-1e0", type.equals("real") ? "1.0000001e0" : "1.0000000000000002e0");
      case GUID ->
          quoted(
              "00000000-0000-0000-0000-000000000001",
              "00000000-0000-0000-0000-000000000002",
              "01000000-0000-0000-0000-000000000002");
      case DATE -> quoted("1901-01-01", "2001-01-01", "2001-01-02");
      case TIME, TIMESTAMP, TIMESTAMP_TZ -> times(value, type);
      case SHORT_TEXT, LONG_TEXT, MULTI_BYTE_TEXT -> texts(value, type);
      case BYTES ->
          type.endsWith("(max)")
              ? List.of(
                  "0x", "0x00", "0x80", "0x81", LONG_START + " + N'a'", LONG_START + " + N'b'")
              : List.of("0x", "0x00", "0x0000", "0x80", "0x81");
    };
  }

  private static List<String> times(Value value, String type) {
    int scale = value.column().type().scale();
    String date = value.form() == Form.TIME ? "" : "2001-01-01T";
    String zone = value.form() == Form.TIMESTAMP_TZ ? "+01:00" : "";
    List<String> times = new ArrayList<>(List.of("01:00:00", "13:00:00", "13:01:00"));
    if (!type.equals("smalldatetime")) {
      times.add("13:01:01");
    }
    if (scale > 0) {
      times.add("13:01:01." + "0".repeat(scale - 1) + (type.equals("datetime") ? "3" : "1"));
    }
    times.replaceAll(time -> date + time + zone);
    if (value.form() == Form.TIMESTAMP_TZ) {
      // The first value's instant, and its local time, with other offsets.
      times.addAll(List.of(date + "01:01:00+01:01", date + "01:00:00-01:00"));
    }
    return quoted(times.toArray(String[]::new));
  }

  private static List<String> texts(Value value, String type) {
    List<String> texts = new ArrayList<>(List.of("N''", "N' '", "N'a'", "N'a '", "N'A'"));
    // A conversion to another code page would make each pair equal.
    texts.addAll(List.of("N'\u4e00'", "N'\u4e09'"));
    if (value.charset() == null || value.charset().equals(UTF_8)) {
      texts.addAll(List.of("N'\u0101'", "N'\ud83d\ude00'", "N'\ud83d\ude01'"));
    }
    if (type.endsWith("(max)")) {
      texts.addAll(List.of("(" + LONG_START + " + N'a')", "(" + LONG_START + " + N'b')"));
    }
    texts.replaceAll(text -> text + collation(value, value.column()));
    return texts;
  }

  private static List<String> quoted(String... texts) {
    return Stream.of(texts).map(text -> "'" + text + "'").toList();
  }
}
