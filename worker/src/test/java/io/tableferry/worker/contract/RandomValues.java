package io.tableferry.worker.contract;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.contract.Trip.Shown;
import io.tableferry.worker.contract.Trip.Typed;
import io.tableferry.worker.contract.Trip.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Repeatable random values for each source type, from the type's whole range, and its edge cases.
 */
public final class RandomValues {
  private static final int PER_TYPE = 12;
  private static final List<String> LATIN =
      List.of("a", "Z", "0", " ", "\t", "\n", "\r", "\\N", "'", "\"", ",", "é", "€");
  private static final List<String> UNICODE =
      Stream.concat(LATIN.stream(), Stream.of("語", "🙂", "\ufffd", "\ufeff", "\u0301")).toList();

  private final TestServer source;
  private final Random random;

  RandomValues(TestServer source, long seed) {
    this.source = source;
    this.random = new Random(seed);
  }

  /** Creates a source table with a column of each type. The seed repeats its values. */
  public static void createTable(Scenario it, String table, long seed) {
    List<Typed> types = new RandomValues(it.source, seed).types();
    List<String> rows = new ArrayList<>();
    for (int row = 0;
        row <= types.stream().mapToInt(type -> type.values().size()).max().orElseThrow();
        row++) {
      int at = row;
      rows.add(
          types.stream()
              .map(type -> at < type.values().size() ? type.values().get(at).literal() : "NULL")
              .collect(joining(", ")));
    }
    it.sourceTable(
        table,
        IntStream.range(0, types.size())
            .mapToObj(index -> "c" + index + " " + types.get(index).declaration())
            .collect(joining(", ")),
        rows);
  }

  List<Typed> types() {
    List<Typed> common =
        List.of(
            type("smallint", Shown.WHOLE, () -> whole(16)),
            type("integer", Shown.WHOLE, () -> whole(32)),
            type("bigint", Shown.WHOLE, () -> whole(64)),
            type("decimal(31,5)", Shown.NUMBER, () -> decimal(31, 5)),
            type("real", Shown.REAL, this::real),
            type("double precision", Shown.DOUBLE, this::doublePrecision),
            type(source.textType(12), Shown.TEXT, () -> text(UNICODE, 6)),
            type("date", Shown.TEMPORAL, () -> Value.of(date())));
    List<Typed> own =
        switch (source.database().type()) {
          case "PostgreSQL" -> postgres();
          case "SqlServer" -> sqlServer();
          default -> db2();
        };
    return Stream.concat(common.stream(), own.stream()).toList();
  }

  private List<Typed> postgres() {
    return List.of(
        type("boolean", Shown.TRUTH, () -> Value.of(random.nextInt(2))),
        type("numeric", Shown.NUMBER, () -> anyDecimal(50), "NaN", "Infinity", "-Infinity"),
        type("money", Shown.NUMBER, () -> decimal(18, 2)),
        type("real", Shown.REAL, this::real, "NaN", "-Infinity", "1e-45"),
        type("float8", Shown.DOUBLE, this::doublePrecision, "NaN", "Infinity", "5e-324"),
        type("char(12)", Shown.PADDED, () -> text(UNICODE, 6)),
        type("text", Shown.TEXT, () -> text(UNICODE, 300)),
        type(
            "json",
            Shown.TEXT,
            () -> Value.of("{\"b\":  " + decimal(9, 3).text() + ", \"a\": \"\\n\"}")),
        type("bytea", Shown.BYTES, () -> bytes("'\\x%s'", random.nextInt(40))),
        type("uuid", Shown.GUID, this::guid),
        type(
            "date",
            Shown.TEMPORAL,
            () -> Value.of(date()),
            "0044-03-15 BC",
            "5874897-12-31",
            "-infinity"),
        type("time", Shown.TEMPORAL, () -> time("", 6), "24:00:00"),
        type("timestamp(2)", Shown.TEMPORAL, () -> time(date() + " ", 2)),
        type(
            "timestamp",
            Shown.TEMPORAL,
            () -> time(date() + " ", 6),
            "4713-01-01 00:00:00 BC",
            "294276-12-31 23:59:59.999999",
            "infinity"),
        type("timestamptz", Shown.INSTANT, () -> instant(6, false)),
        type("oid", Shown.WHOLE, () -> Value.of(random.nextLong(1L << 32))),
        type("bigint[]", Shown.TEXT, () -> Value.of("{" + whole(64).text() + ",NULL}")),
        type("int4range", Shown.TEXT, () -> Value.of("[" + whole(32).text() + ",)")),
        type("varbit", Shown.TEXT, () -> Value.of(Long.toBinaryString(random.nextLong()))));
  }

  private List<Typed> sqlServer() {
    return List.of(
        type("bit", Shown.TRUTH, () -> Value.of(random.nextInt(2))),
        type("tinyint", Shown.WHOLE, () -> Value.of(random.nextInt(256))),
        type("numeric(38,20)", Shown.NUMBER, () -> decimal(38, 20)),
        type("money", Shown.NUMBER, () -> decimal(18, 4)),
        type("smallmoney", Shown.NUMBER, () -> decimal(9, 4)),
        type("nchar(12)", Shown.PADDED, () -> text(UNICODE, 6)),
        type("varchar(12)", Shown.TEXT, () -> text(LATIN, 6)),
        type(
            "varchar(max) COLLATE Latin1_General_100_CI_AS_SC_UTF8",
            Shown.TEXT,
            () -> text(UNICODE, 300)),
        type("nvarchar(max)", Shown.TEXT, () -> text(UNICODE, 300)),
        type("binary(5)", Shown.BYTES, () -> bytes("0x%s", 5)),
        type("varbinary(max)", Shown.BYTES, () -> bytes("0x%s", random.nextInt(40))),
        type("uniqueidentifier", Shown.GUID, this::guid),
        type("time(7)", Shown.TEMPORAL, () -> time("", 7)),
        type("datetime", Shown.TEMPORAL, this::datetime),
        type("datetime2(3)", Shown.TEMPORAL, () -> time(date() + " ", 3)),
        type("datetime2(7)", Shown.TEMPORAL, () -> time(date() + " ", 7)),
        type("datetimeoffset(7)", Shown.INSTANT, () -> instant(7, random.nextBoolean())));
  }

  private List<Typed> db2() {
    return List.of(
        type("BOOLEAN", Shown.TRUTH, () -> Value.of(random.nextInt(2))),
        type("DECFLOAT(34)", Shown.NUMBER, () -> anyDecimal(34), "NaN", "-Infinity"),
        type("CHAR(48)", Shown.PADDED, () -> text(UNICODE, 6)),
        type("CLOB", Shown.TEXT, () -> text(UNICODE, 300)),
        type(
            "VARBINARY(9)",
            Shown.BYTES,
            () -> bytes("CAST(X'%s' AS VARBINARY(9))", random.nextInt(10))),
        type("BLOB", Shown.BYTES, () -> bytes("CAST(X'%s' AS BLOB)", random.nextInt(40))),
        type("TIME", Shown.TEMPORAL, () -> time("", 0)),
        type("TIMESTAMP(9)", Shown.TEMPORAL, () -> time(date() + " ", 9)));
  }

  private static Typed type(String declaration, Shown shown, Supplier<Value> next, String... odd) {
    return new Typed(
        declaration,
        shown,
        Stream.concat(
                Stream.generate(next).limit(PER_TYPE),
                Stream.of(odd).map(text -> Value.of(text).oddIf(true)))
            .toList());
  }

  private Value whole(int bits) {
    return Value.of(random.nextLong() >> (64 - bits + random.nextInt(2) * random.nextInt(bits)));
  }

  private Value decimal(int precision, int scale) {
    BigDecimal value = new BigDecimal(new BigInteger(digits(1 + random.nextInt(precision))), scale);
    return Value.of((random.nextBoolean() ? value : value.negate()).toPlainString());
  }

  /**
   * SQL Server stores such a column as decimal(38,18), so a value that does not fit is marked odd.
   */
  private Value anyDecimal(int precision) {
    Value value = decimal(precision, random.nextInt(40) - 10);
    BigDecimal number = new BigDecimal(value.text()).stripTrailingZeros();
    return value.oddIf(number.scale() > 18 || number.precision() - number.scale() > 20);
  }

  private Value real() {
    return Value.of(
        Math.scalb(
            (1 + random.nextFloat() * 0.99f) * (random.nextBoolean() ? 1 : -1),
            random.nextInt(-125, 127)));
  }

  private Value doublePrecision() {
    return Value.of(
        Math.scalb(
            (1 + random.nextDouble()) * (random.nextBoolean() ? 1 : -1),
            random.nextInt(-1021, 1023)));
  }

  private Value text(List<String> alphabet, int maxPieces) {
    String text =
        random
            .ints(random.nextInt(maxPieces + 1), 0, alphabet.size())
            .mapToObj(alphabet::get)
            .collect(joining());
    return new Value(source.literal(text), text, false);
  }

  private Value bytes(String literal, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    String hex = HexFormat.of().formatHex(bytes);
    return new Value(literal.formatted(hex), hex, false);
  }

  private Value guid() {
    return Value.of(new UUID(random.nextLong(), random.nextLong()));
  }

  private LocalDate date() {
    return LocalDate.of(1, 1, 2).plusDays(random.nextInt(3_652_056));
  }

  /**
   * A time with more than six fractional digits is marked odd, because PostgreSQL keeps only six.
   */
  private Value time(String date, int maxDigits) {
    String fraction = digits(random.nextBoolean() ? maxDigits : random.nextInt(maxDigits + 1));
    String time =
        DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofSecondOfDay(random.nextInt(86_400)));
    return Value.of(date + time + (fraction.isEmpty() ? "" : "." + fraction))
        .oddIf(fraction.matches("\\d{6}0*[1-9]\\d*"));
  }

  private Value datetime() {
    LocalDate date = LocalDate.of(1753, 1, 1).plusDays(random.nextInt(3_000_000));
    return Value.of(time(date + " ", 0).text() + "." + digits(2) + "037".charAt(random.nextInt(3)));
  }

  private Value instant(int maxDigits, boolean shifted) {
    Value time = time(date() + " ", maxDigits);
    int quarters = random.nextInt(1, 57) * (random.nextBoolean() ? 1 : -1);
    return Value.of(
            time.text() + " " + (shifted ? ZoneOffset.ofTotalSeconds(900 * quarters) : "+00:00"))
        .oddIf(time.odd() || shifted);
  }

  private String digits(int count) {
    return random.ints(count, 0, 10).mapToObj(Integer::toString).collect(joining());
  }
}
