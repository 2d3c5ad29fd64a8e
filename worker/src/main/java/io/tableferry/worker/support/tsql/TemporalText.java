package io.tableferry.worker.support.tsql;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ColumnVector;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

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

  /** From 1900 on, the driver shifts no date in a JVM that runs in UTC. */
  private static final long ORDINARY_DAYS_FROM = LocalDate.of(1900, 1, 1).toEpochDay();

  private final Column column;
  private final boolean inUtc = ZoneId.systemDefault().normalized().equals(ZoneOffset.UTC);
  private final Kind kind;
  private final boolean serverParses;
  private final DateTimeFormatter format;

  public TemporalText(Column column, boolean serverParses) {
    this.column = column;
    this.kind = column.type().kind();
    this.serverParses = serverParses;
    // The driver reads the digits after the point as nanoseconds, so it needs all nine.
    int digits = serverParses ? column.type().scale() : 9;
    String time = "HH:mm:ss" + (digits == 0 ? "" : "." + "S".repeat(digits));
    String pattern =
        switch (kind) {
          case DATE -> "uuuu-MM-dd";
          case TIME -> time;
          // Without the T, a datetime's day and month swap places under some languages.
          case TIMESTAMP -> "uuuu-MM-dd" + (serverParses ? "'T'" : " ") + time;
          default -> "uuuu-MM-dd " + time + " xxx";
        };
    this.format = DateTimeFormatter.ofPattern(pattern, Locale.ROOT);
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
    // Fast path: toString is several times faster than a formatter.
    if (kind == Kind.DATE
        && (serverParses || (inUtc && values.longAt(row) >= ORDINARY_DAYS_FROM))) {
      return LocalDate.ofEpochDay(values.longAt(row)).toString();
    }
    ZoneOffset offset =
        kind == Kind.TIMESTAMP_TZ
            ? ZoneOffset.ofTotalSeconds(60 * values.offsetMinutesAt(row))
            : ZoneOffset.UTC;
    LocalDateTime local =
        kind == Kind.DATE
            ? LocalDate.ofEpochDay(values.longAt(row)).atStartOfDay()
            : LocalDateTime.ofEpochSecond(values.longAt(row), values.nanosAt(row), offset);
    if (!serverParses && !Timestamp.valueOf(local).toLocalDateTime().equals(local)) {
      throw new MigrationException(
          Reason.ValueDoesNotFit,
          "column %s has a value that the driver would shift. Take sendTemporalDataTypesAsStringForBulkCopy=false out of the target's url."
              .formatted(column.name()));
    }
    return format.format(local.atOffset(offset));
  }
}
