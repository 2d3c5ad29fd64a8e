package io.tableferry.worker.support.tsql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.math.IntMath;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ColumnVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The short cuts with which values are sent and read agree with the JDK's own conversions. */
class TSqlValueTextTest {
  private final Random random = new Random(7);
  private final Batch batch = new Batch(1);
  private final ColumnVector vector = batch.column(0);

  private String sent(Kind kind, int scale, boolean serverParses) {
    Column column = new Column("v", ColumnType.temporal(kind, scale), true, "");
    return new TemporalText(column, serverParses).at(vector, 0);
  }

  private static String format(OffsetDateTime value, String pattern) {
    return DateTimeFormatter.ofPattern(pattern, Locale.ROOT).format(value);
  }

  @Test
  void datesAndTimesAgreeWithDateTimeFormatter() {
    for (int round = 0; round < 1000; round++) {
      int scale = round % 8;
      int tick = IntMath.pow(10, 9 - scale);
      OffsetDateTime value =
          OffsetDateTime.of(
              LocalDate.ofYearDay(1 + random.nextInt(9999), 1 + random.nextInt(365)),
              LocalTime.ofNanoOfDay(random.nextLong(86_400_000_000_000L) / tick * tick),
              ZoneOffset.ofTotalSeconds(60 * random.nextInt(-840, 841)));
      String time = "HH:mm:ss" + (scale == 0 ? "" : "." + "S".repeat(scale));
      String withOffset = format(value, "uuuu-MM-dd " + time + " xxx");
      int nanos = value.get(ChronoField.NANO_OF_SECOND);

      assertThat(TSqlReader.parseWithOffset(withOffset)).hasToString(value.toString());
      vector.setTime(value.toEpochSecond(), nanos, value.getOffset().getTotalSeconds() / 60);
      assertThat(sent(Kind.TIMESTAMP_TZ, scale, true)).isEqualTo(withOffset);
      vector.setTime(value.toLocalDateTime().toEpochSecond(ZoneOffset.UTC), nanos, 0);
      assertThat(sent(Kind.TIMESTAMP, scale, true))
          .isEqualTo(format(value, "uuuu-MM-dd'T'" + time));
      vector.setTime(value.toLocalTime().toSecondOfDay(), nanos, 0);
      assertThat(sent(Kind.TIME, scale, true)).isEqualTo(format(value, time));
      vector.setLong(value.toLocalDate().toEpochDay());
      assertThat(sent(Kind.DATE, 0, true)).isEqualTo(format(value, "uuuu-MM-dd"));
    }
  }

  @Test
  void theDriverGetsNineDigitsAndNoYearIsCut() {
    vector.setTime(43_200, 5_000_000, 0);
    assertThat(sent(Kind.TIMESTAMP, 3, false)).isEqualTo("1970-01-01 12:00:00.005000000");
    vector.setLong(LocalDate.of(12_020, 1, 1).toEpochDay());
    assertThat(sent(Kind.DATE, 0, true)).startsWith("+12020-");
  }

  @Test
  void otherTextIsNoDatetimeoffset() {
    for (String text :
        List.of(
            "",
            "2020-01-31 23:59:59",
            "2020-01-31 23:59:59.1234567",
            "Jan 31 2020 11:59:59 PM +01:00")) {
      assertThatIllegalArgumentException().isThrownBy(() -> TSqlReader.parseWithOffset(text));
    }
  }

  @Test
  void decimalsKeepTheirValueAndTakeTheColumnsScale() {
    for (int round = 0; round < 5000; round++) {
      BigInteger units = new BigInteger(random.nextInt(80), random);
      BigDecimal value =
          new BigDecimal(round % 2 == 0 ? units : units.negate(), random.nextInt(-2, 22));
      int scale = Math.max(0, value.stripTrailingZeros().scale()) + random.nextInt(4);
      batch.clear();

      vector.setDecimal(value);

      assertThat(vector.textAt(0)).isEqualTo(value.toPlainString());
      assertThat(BulkRows.decimal(vector, 0, scale)).isEqualTo(value.setScale(scale));
    }
  }

  @Test
  void everyByteOfCodePage1252IsRead() {
    String from0x80 = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";
    for (int code = 0; code < 256; code++) {
      batch.clear();

      TSqlReader.setWestern(vector, new byte[] {'a', (byte) code});

      char expected = code >= 0x80 && code < 0xA0 ? from0x80.charAt(code - 0x80) : (char) code;
      assertThat(vector.textAt(0)).isEqualTo("a" + expected);
    }
  }
}
