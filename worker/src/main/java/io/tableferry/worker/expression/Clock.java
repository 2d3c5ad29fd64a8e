package io.tableferry.worker.expression;

import com.google.common.base.Ascii;
import io.tableferry.worker.expression.Node.Kind;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The current date or time, as a default reads it. Local time stays local time, and UTC stays UTC.
 *
 * @param digits how many digits of a second it keeps
 */
record Clock(Family family, boolean utc, int digits) {
  private static final int ALL_DIGITS = 9;
  private static final Pattern TYPE =
      Pattern.compile("(date|time|timestamp|datetime2?|datetimeoffset)(?:\\((\\d)\\))?( with.*)?");

  /** Whether PostgreSQL reads the clock when it casts this to a date or a time. */
  static boolean isNow(Node node) {
    Node bare = node.bare();
    return bare.kind() == Kind.CAST
        ? isNow(bare.operand(0))
        : bare.isText() && bare.text().matches("(?is).*(now|today|tomorrow|yesterday).*");
  }

  /** Empty unless the whole expression is a reading of the clock. */
  static Optional<Clock> read(SqlLanguage from, Node tree) {
    Node node = tree.bare();
    boolean postgres = from == SqlLanguage.POSTGRESQL;
    int count = node.operands().size();
    if (node.kind() == Kind.CAST) {
      return read(from, node.operand(0)).map(clock -> clock.cast(from, node.operand(1).text()));
    } else if (node.is(Kind.CALL, "convert") && count > 1 && node.operand(0).kind() == Kind.TYPE) {
      return read(from, node.operand(1)).map(clock -> clock.cast(from, node.operand(0).text()));
    } else if (postgres && node.is(Kind.INFIX, "AT TIME ZONE")) {
      return read(from, node.operand(0)).map(clock -> clock.inZone(node.operand(1)));
    } else if (postgres && node.is(Kind.CALL, "timezone") && count == 2) {
      return read(from, node.operand(1)).map(clock -> clock.inZone(node.operand(0)));
    } else if (postgres && node.is(Kind.TEXT, "now")) {
      return Optional.of(new Clock(Family.TIMESTAMP_TZ, false, ALL_DIGITS));
    } else if ((node.kind() != Kind.WORD && node.kind() != Kind.CALL)
        || count > 1
        || (count == 1 && !node.operand(0).text().matches("\\d"))) {
      return Optional.empty();
    }
    String name = Ascii.toLowerCase(node.text());
    Family family =
        switch (name) {
          case "current_date" -> Family.DATE;
          case "current_time", "localtime" -> Family.TIME;
          case "current_timestamp" -> postgres ? Family.TIMESTAMP_TZ : Family.TIMESTAMP;
          case "localtimestamp", "getdate", "sysdatetime", "getutcdate", "sysutcdatetime" ->
              Family.TIMESTAMP;
          case "now",
              "clock_timestamp",
              "statement_timestamp",
              "transaction_timestamp",
              "sysdatetimeoffset" ->
              Family.TIMESTAMP_TZ;
          default -> null;
        };
    int digits = count == 0 ? ALL_DIGITS : Integer.parseInt(node.operand(0).text());
    return Optional.ofNullable(family).map(found -> new Clock(found, name.contains("utc"), digits));
  }

  private Clock inZone(Node zone) {
    Node name = zone.bare().kind() == Kind.CAST ? zone.bare().operand(0) : zone.bare();
    Refusal.unless(
        family == Family.TIMESTAMP_TZ && name.isText() && name.text().matches("(?i)UTC|GMT"),
        "a time zone other than UTC");
    return new Clock(Family.TIMESTAMP, true, digits);
  }

  private Clock cast(SqlLanguage from, String type) {
    if (from == SqlLanguage.POSTGRESQL && type.equals("text")) {
      Refusal.unless(family == Family.TIMESTAMP_TZ, "the time as text");
      return this; // Old versions stored CURRENT_DATE as 'now'::text::date.
    }
    Matcher parts = TYPE.matcher(type);
    Refusal.unless(parts.matches(), "a cast of the time to " + type);
    Family wanted =
        switch (parts.group(1)) {
          case "date" -> Family.DATE;
          case "time" -> Family.TIME;
          default ->
              type.matches(".*(offset|with time).*") ? Family.TIMESTAMP_TZ : Family.TIMESTAMP;
        };
    Clock cast = as(from, wanted);
    return parts.group(2) == null
        ? cast
        : new Clock(cast.family, cast.utc, Math.min(digits, Integer.parseInt(parts.group(2))));
  }

  private Clock as(SqlLanguage from, Family wanted) {
    if (wanted == family || (family == Family.DATE && wanted == Family.TIMESTAMP)) {
      return this;
    }
    // For a time without a zone, PostgreSQL assumes local time and SQL Server assumes UTC.
    Refusal.unless(
        wanted == Family.TIMESTAMP_TZ
            ? family == Family.TIMESTAMP && utc == (from == SqlLanguage.TSQL)
            : (family == Family.TIMESTAMP || family == Family.TIMESTAMP_TZ)
                && (wanted == Family.DATE || wanted == Family.TIME || wanted == Family.TIMESTAMP),
        "the time in a column of this type");
    return new Clock(wanted, utc && wanted != Family.TIMESTAMP_TZ, digits);
  }

  /** The default for a column of this type, which rounds it to its own precision. */
  String sql(Scope scope, ColumnType column) {
    Clock stored = as(scope.from, column.family());
    boolean rounds = digits < column.scale();
    String size = rounds ? "(" + digits + ")" : "";
    if (scope.toTSql()) {
      String now = stored.utc ? "SYSUTCDATETIME()" : "SYSDATETIME()";
      return switch (stored.family) {
        case DATE -> "CAST(" + now + " AS date)";
        case TIME -> "CAST(" + now + " AS time" + size + ")";
        case TIMESTAMP -> rounds ? "CAST(" + now + " AS datetime2" + size + ")" : now;
        default ->
            rounds
                ? "CAST(SYSDATETIMEOFFSET() AS datetimeoffset" + size + ")"
                : "SYSDATETIMEOFFSET()";
      };
    }
    String inUtc = "CURRENT_TIMESTAMP" + size + " AT TIME ZONE 'UTC'";
    return switch (stored.family) {
      case DATE -> stored.utc ? "CAST(" + inUtc + " AS date)" : "CURRENT_DATE";
      case TIME -> stored.utc ? "CAST(" + inUtc + " AS time)" : "LOCALTIME" + size;
      case TIMESTAMP -> stored.utc ? inUtc : "LOCALTIMESTAMP" + size;
      default -> "CURRENT_TIMESTAMP" + size;
    };
  }
}
