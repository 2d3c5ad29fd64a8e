package io.tableferry.worker.support.tsql;

import com.google.common.math.IntMath;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ColumnVector;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;

/**
 * Formats a column's dates or times as text for a bulk load. By default the server parses the text,
 * which is exact.
 *
 * <p>If the URL sets {@code sendTemporalDataTypesAsStringForBulkCopy=false}, the driver parses the
 * text with the JVM's time zone and the Julian calendar. We refuse values that the driver would
 * shift. The option is allowed because Babelfish stores wrong values when it parses the text.
 */
public final class TemporalText {
  static final int MAX_LENGTH = 40;

  private static final int NANO_DIGITS = 9;
  private static final int LAST_YEAR = 9999;

  /** From this year on, the driver shifts no value in a JVM that runs in UTC. */
  private static final int FIRST_ORDINARY_YEAR = 1900;

  private final Column column;
  private final boolean inUtc = ZoneId.systemDefault().normalized().equals(ZoneOffset.UTC);
  private final Kind kind;
  private final boolean serverParses;
  private final int fractionDigits;

  public TemporalText(Column column, boolean serverParses) {
    this.column = column;
    this.kind = column.type().kind();
    this.serverParses = serverParses;
    // The driver reads the digits after the point as nanoseconds, so it needs all nine.
    this.fractionDigits = serverParses ? column.type().scale() : NANO_DIGITS;
  }

  int jdbcType() {
    return switch (kind) {
      case DATE -> Types.DATE;
      case TIME -> Types.TIME;
      case TIMESTAMP -> Types.TIMESTAMP;
      default -> microsoft.sql.Types.DATETIMEOFFSET;
    };
  }

  public String at(ColumnVector values, int row) {
    ZoneOffset offset =
        kind == Kind.TIMESTAMP_TZ
            ? ZoneOffset.ofTotalSeconds(60 * values.offsetMinutesAt(row))
            : ZoneOffset.UTC;
    LocalDateTime local =
        kind == Kind.DATE
            ? LocalDate.ofEpochDay(values.longAt(row)).atStartOfDay()
            : LocalDateTime.ofEpochSecond(values.longAt(row), values.nanosAt(row), offset);
    boolean mayShift = !serverParses && !(inUtc && local.getYear() >= FIRST_ORDINARY_YEAR);
    if (mayShift && !Timestamp.valueOf(local).toLocalDateTime().equals(local)) {
      throw new MigrationException(
          Reason.ValueDoesNotFit,
          "column %s has a value that the driver would shift. Take sendTemporalDataTypesAsStringForBulkCopy=false out of the target's url."
              .formatted(column.name()));
    }
    // A year that four digits cannot hold keeps its full text, which the server then refuses.
    return local.getYear() < 0 || local.getYear() > LAST_YEAR
        ? local.atOffset(offset).toString()
        : format(local, offset.getTotalSeconds() / 60);
  }

  /** Writes the digits itself, because a DateTimeFormatter takes several times as long. */
  private String format(LocalDateTime local, int offsetMinutes) {
    byte[] text = new byte[MAX_LENGTH];
    int end = 0;
    if (kind != Kind.TIME) {
      end = put(text, end, local.getYear(), 4, '-');
      end = put(text, end, local.getMonthValue(), 2, '-');
      // Without the T, a datetime's day and month swap places under some languages.
      char beforeTime = kind == Kind.TIMESTAMP && serverParses ? 'T' : ' ';
      end = put(text, end, local.getDayOfMonth(), 2, beforeTime);
    }
    if (kind != Kind.DATE) {
      end = put(text, end, local.getHour(), 2, ':');
      end = put(text, end, local.getMinute(), 2, ':');
      end = put(text, end, local.getSecond(), 2, fractionDigits == 0 ? ' ' : '.');
      if (fractionDigits > 0) {
        int fraction =
            local.get(ChronoField.NANO_OF_SECOND) / IntMath.pow(10, NANO_DIGITS - fractionDigits);
        end = put(text, end, fraction, fractionDigits, ' ');
      }
    }
    if (kind == Kind.TIMESTAMP_TZ) {
      text[end++] = (byte) (offsetMinutes < 0 ? '-' : '+');
      end = put(text, end, Math.abs(offsetMinutes) / 60, 2, ':');
      end = put(text, end, Math.abs(offsetMinutes) % 60, 2, ' ');
    }
    return new String(text, 0, end - 1, StandardCharsets.ISO_8859_1); // without the last separator
  }

  /** Writes a number with leading zeros and then a separator. Returns the offset after them. */
  private static int put(byte[] text, int at, int number, int digits, char separator) {
    for (int digit = digits - 1; digit >= 0; digit--, number /= 10) {
      text[at + digit] = (byte) ('0' + number % 10);
    }
    text[at + digits] = (byte) separator;
    return at + digits + 1;
  }
}
