package io.tableferry.worker.support.tsql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.support.jdbc.Session;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server's sum against the workers', for seeded values that are inserted as literals. */
@Tag("slow")
class TSqlSumsTest {
  private static final long SEED = Long.getLong("tableferry.seed", 1);
  private static final Database DATABASE = SqlServer.SERVER.database();
  private static final Session SESSION =
      new Session(
          ConnectionSpecs.withSecret(
              "to", ConnectionType.valueOf("SqlServer"), DATABASE.url(), "to"),
          (secret, key) -> Optional.ofNullable(DATABASE.secret().get(key)),
          new TSqlDialect());
  private static final CodePages CODE_PAGES = new CodePages(SESSION);
  private static final TSqlSums SUMS = TSqlSums.ofDatabase(SESSION, CODE_PAGES);
  private static final Sample NULL = new Sample("NULL", ColumnVector::setNull);

  /** One value, for the server and for the workers. */
  private record Sample(String literal, Consumer<ColumnVector> set) {}

  private final Random random = new Random(SEED);
  private final TableName table =
      new TableName("dbo", "sums_" + UUID.randomUUID().toString().substring(0, 8));
  private final String quoted = SESSION.dialect().quote(table);
  private final List<Column> columns = new ArrayList<>();
  private final Set<Checksum> earlierSums = new HashSet<>();

  @AfterAll
  static void disconnect() {
    SESSION.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bit",
        "tinyint",
        "smallint",
        "int",
        "bigint",
        "decimal(38,0)",
        "decimal(38,38)",
        "numeric(9,2)",
        "smallmoney",
        "money",
        "real",
        "float",
        "uniqueidentifier",
        "date",
        "time(0)",
        "time(6)",
        "smalldatetime",
        "datetime",
        "datetime2(6)",
        "datetime2(7)",
        "datetimeoffset(6)",
        "char(12)",
        "varchar(12)",
        "varchar(max)",
        "text",
        "nchar(12)",
        "nchar(1001)",
        "nvarchar(12)",
        "nvarchar(max)",
        "ntext",
        "char(30) COLLATE Japanese_CI_AS",
        "varchar(30) COLLATE Latin1_General_100_BIN2_UTF8",
        "xml",
        "json",
        "hierarchyid",
        "binary(6)",
        "varbinary(6)",
        "varbinary(max)",
        "image",
        "geometry"
      })
  void theSumsAreEqualAndDifferAfterAnyOneChange(String type) {
    create(List.of(type, type));
    Column column = columns.get(0);
    assertThat(SUMS.passesProbe(columns)).as("the probe of %s", type).isTrue();

    List<List<Sample>> rows = new ArrayList<>();
    for (int row = 0; row < Integer.getInteger("tableferry.rows", 4); row++) {
      rows.add(List.of(sample(column, random.nextLong(), 0), sample(column, random.nextLong(), 1)));
    }
    long seed = random.nextLong();
    Sample value = sample(column, seed, 0);
    Sample near = sample(column, seed, 1);
    List<List<Sample>> lastRows =
        new ArrayList<>(
            List.of(
                List.of(value, near),
                List.of(near, value),
                List.of(near, near),
                List.of(NULL, near),
                List.of(near, NULL)));
    if (type.matches("n?varchar.*|n?text")) {
      lastRows.addAll(List.of(List.of(text(""), near), List.of(text(" "), near)));
    } else if (type.matches("varbinary.*|image")) {
      lastRows.addAll(List.of(List.of(bytes(""), near), List.of(bytes("00"), near)));
    }
    for (List<Sample> last : lastRows) {
      assertEqualAndNew(with(rows, last));
    }
    assertEqualAndNew(with(with(rows, lastRows.get(0)), lastRows.get(0)));
  }

  @Test
  void theEndOfAWideRowCounts() {
    // 12,000 bytes of text, and more values than one CONCAT takes.
    List<String> types = new ArrayList<>(Collections.nCopies(6, "nvarchar(1000)"));
    types.addAll(Collections.nCopies(130, "bit"));
    create(types);
    List<Sample> row = new ArrayList<>(Collections.nCopies(6, text("x".repeat(1000))));
    row.addAll(Collections.nCopies(130, number(0)));

    assertEqualAndNew(List.of());
    assertEqualAndNew(List.of(row));
    row.set(5, text("x".repeat(999) + "y"));
    assertEqualAndNew(List.of(row));
    row.set(135, number(1));
    assertEqualAndNew(List.of(row));
  }

  @Test
  void theEndOfALongValueAndTheBoundsOfTextsCount() {
    create(
        List.of(
            "nvarchar(max)",
            "varbinary(max)",
            "nvarchar(9)",
            "varchar(9) COLLATE Latin1_General_CS_AS"));
    String start = "x".repeat(8000);
    Sample zeros = bytes("00".repeat(8000));

    assertEqualAndNew(List.of(List.of(text(start), zeros, text("a,1:"), text("b"))));
    assertEqualAndNew(List.of(List.of(text(start), zeros, text("a"), text(",1:b"))));
    assertEqualAndNew(List.of(List.of(text(start + " "), zeros, text("a"), text(",1:b"))));
    assertEqualAndNew(
        List.of(List.of(text(start), bytes("00".repeat(8001)), text("a"), text(",1:b"))));
  }

  @Test
  void aValueThatItsColumnCannotHoldHasNoHash() {
    assertHasNoHash("decimal(9,2)", into -> into.setText("1.001"));
    assertHasNoHash("decimal(9,2)", into -> into.setText("NaN"));
    assertHasNoHash("date", into -> into.setLong(ColumnVector.INFINITY));
    assertHasNoHash("time", into -> into.setTime(86_400, 0, 0));
    assertHasNoHash("nvarchar(2)", into -> into.setText("a🙂"));
    assertHasNoHash("nvarchar(2)", into -> into.setBytes(new byte[] {(byte) 0xFF}));
    assertHasNoHash("varchar(9) COLLATE Japanese_CI_AS", into -> into.setText("ā"));
    assertThat(SUMS.rowHash(List.of(column("v", "vector(2)")))).isEmpty();
  }

  private static void assertHasNoHash(String type, Consumer<ColumnVector> value) {
    Batch batch = Batch.ofOneRow(1);
    value.accept(batch.column(0));
    batch.endRow();
    assertThat(SUMS.rowHash(List.of(column("v", type))).orElseThrow().of(batch, 0))
        .as(type)
        .isNull();
  }

  private static Column column(String name, String type) {
    return TSqlDeclarations.parse(name, type, true, CODE_PAGES).orElseThrow();
  }

  private void create(List<String> types) {
    types.forEach(type -> columns.add(column("c" + columns.size(), type)));
    SESSION.execute(
        IntStream.range(0, types.size())
            .mapToObj(at -> "c" + at + " " + types.get(at) + " NULL")
            .collect(joining(", ", "CREATE TABLE " + quoted + " (", ")")));
  }

  private static <T> List<T> with(List<T> list, T last) {
    List<T> longer = new ArrayList<>(list);
    longer.add(last);
    return longer;
  }

  /** With these rows, the server's sum is the workers', and no earlier rows had that sum. */
  private void assertEqualAndNew(List<List<Sample>> rows) {
    Batch batch = new Batch(columns.size());
    List<String> literals = new ArrayList<>();
    for (List<Sample> row : rows) {
      IntStream.range(0, row.size()).forEach(at -> row.get(at).set().accept(batch.column(at)));
      batch.endRow();
      literals.add(row.stream().map(Sample::literal).collect(joining(", ", "(", ")")));
    }
    String insert = "; INSERT INTO " + quoted + " VALUES " + String.join(", ", literals);
    SESSION.executeAll("DELETE FROM " + quoted + (rows.isEmpty() ? "" : insert));
    HashSum workers = new HashSum();
    workers.add(batch, SUMS.rowHash(columns).orElseThrow());

    Checksum server = SUMS.slices(table, columns, 8).get(0).get();

    String what = "%s, seed %d: %.999s".formatted(columns.get(0).declaration(), SEED, literals);
    assertThat(workers.checksum()).as(what).contains(server);
    assertThat(earlierSums.add(server)).as(what).isTrue();
  }

  /** The values for one seed differ only in their last digit, bit or character. */
  private static Sample sample(Column column, long seed, int last) {
    Random random = new Random(seed);
    ColumnType type = column.type();
    String name = TSqlTypes.typeName(column);
    long bits = (random.nextLong() & ~1) | last;
    return switch (type.kind()) {
      case BOOLEAN -> number(last);
      case TINYINT -> number(bits & 0xFF);
      case SMALLINT -> number((short) bits);
      case INTEGER -> number(bits % Integer.MAX_VALUE);
      case BIGINT -> number(bits);
      case DECIMAL -> {
        int size = name.endsWith("money") ? 3 * type.length() : type.length() * 33 / 10;
        BigInteger units = new BigInteger(1 + random.nextInt(size - 1), random).shiftLeft(1);
        BigDecimal value = new BigDecimal(units.add(BigInteger.valueOf(last)), type.scale());
        BigDecimal signed = random.nextBoolean() ? value : value.negate();
        yield new Sample(
            "'" + signed.toPlainString() + "'",
            into -> into.setDecimal(signed.stripTrailingZeros()));
      }
      // The exponent stays away from those of subnormal and infinite numbers.
      case REAL -> floating(Float.intBitsToFloat(((int) bits | 1 << 24) & ~(1 << 25)));
      case DOUBLE -> floating(Double.longBitsToDouble((bits | 1L << 53) & ~(1L << 54)));
      case UUID -> {
        String text = new UUID(random.nextLong(), bits).toString();
        yield new Sample("'" + text + "'", bytes(text.replace("-", "")).set());
      }
      case DATE -> {
        LocalDate day = LocalDate.of(1, 1, 1).plusDays(random.nextInt(3_652_058) + last);
        yield new Sample("'" + day + "'", into -> into.setLong(day.toEpochDay()));
      }
      case TIME, TIMESTAMP, TIMESTAMP_TZ -> time(type, name, random, last);
      case BINARY, VARBINARY -> {
        // A point with SRID 0.
        String start = name.equals("geometry") ? "00000000010C" + "00".repeat(8) : "";
        String end = name.equals("geometry") ? "F03F" : "";
        yield bytes(start + HexFormat.of().toHexDigits(bits).substring(4) + end);
      }
      case XML -> text("<a>é" + bits + "</a>");
      case JSON -> text("[" + (bits & 0xFFFF) + "]");
      case CHAR, VARCHAR ->
          name.equals("hierarchyid") ? text("/" + (bits & 0xFF) + "/") : text(column, random, last);
    };
  }

  private static Sample time(ColumnType type, String name, Random random, int last) {
    long unit =
        switch (name) {
          case "smalldatetime" -> 60_000_000_000L;
          case "datetime" -> 10_000_000;
          default -> BigInteger.TEN.pow(9 - type.scale()).longValue();
        };
    boolean old = name.endsWith("datetime");
    boolean timeOnly = type.kind() == ColumnType.Kind.TIME;
    boolean zoned = type.kind() == ColumnType.Kind.TIMESTAMP_TZ;
    long day =
        timeOnly
            ? 0
            : old ? random.nextLong(-25_000, 39_000) : random.nextLong(-719_000, 2_932_000);
    long nanos = random.nextLong(86_400_000_000_000L / unit - 1) * unit;
    long more = name.equals("datetime") ? 3_000_000 + last * 4_000_000L : last * unit;
    int offset = zoned ? random.nextInt(-840, 841) : 0;
    LocalDateTime local = LocalDate.ofEpochDay(day).atStartOfDay().plusNanos(nanos + more);
    OffsetDateTime time = local.atOffset(ZoneOffset.ofTotalSeconds(60 * offset));
    String pattern =
        (timeOnly ? "" : "uuuu-MM-dd'T'")
            + "HH:mm:ss"
            + (type.scale() == 0 ? "" : "." + "S".repeat(type.scale()))
            + (zoned ? "xxx" : "");
    return new Sample(
        "'" + DateTimeFormatter.ofPattern(pattern).format(time) + "'",
        into -> into.setTime(time.toEpochSecond(), time.getNano(), offset));
  }

  private static Sample text(Column column, Random random, int last) {
    String type = column.declaration();
    String letters =
        type.startsWith("nchar")
            ? "éЖ語"
            : type.startsWith("n") || type.endsWith("UTF8")
                ? "éЖ語🙂"
                : type.contains("Japanese") ? "語ｱ\u3000" : "é€";
    int[] alphabet = ("aA1 ,:'" + letters).codePoints().toArray();
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(6), 0, alphabet.length)
        .forEach(at -> text.appendCodePoint(alphabet[at]));
    return text(text.append(last).toString());
  }

  private static Sample text(String text) {
    return new Sample(TSqlDialect.unicode(text), into -> into.setText(text));
  }

  private static Sample bytes(String hex) {
    return new Sample("0x" + hex, into -> into.setBytes(HexFormat.of().parseHex(hex)));
  }

  private static Sample number(long value) {
    return new Sample(Long.toString(value), into -> into.setLong(value));
  }

  private static Sample floating(double value) {
    String text = Double.toString(value);
    return new Sample(text.contains("E") ? text : text + "E0", into -> into.setDouble(value));
  }
}
