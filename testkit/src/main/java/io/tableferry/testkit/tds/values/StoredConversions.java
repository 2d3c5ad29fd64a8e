package io.tableferry.testkit.tds.values;

import io.tableferry.testkit.tds.values.Kind.Family;
import java.util.Optional;

/**
 * Some of the {@link Conversions}, as PostgreSQL's SQL on stored values. They allow a CAST within a
 * subquery or an aggregate, where Java cannot apply it.
 */
public final class StoredConversions {
  /** The places in a stored uniqueidentifier of the bytes of its text, counted from 0. */
  private static final String TEXT_FROM_STORED = "15,14,13,12,11,10,9,8,6,7,0,1,2,3,4,5";

  /** The places in a binary value of a stored uniqueidentifier's bytes. */
  private static final String STORED_FROM_BINARY = "10,11,12,13,14,15,8,9,6,7,4,5,0,1,2,3";

  private StoredConversions() {}

  /** A CAST without a style. Empty if only Java can do it. */
  public static Optional<String> cast(String sql, SqlType from, SqlType to) {
    String value = "(" + sql + ")";
    Kind kind = from.kind();
    if (to.kind() == Kind.NVARCHAR) {
      return text(value, from).map(text -> cut(text, to));
    } else if (to.kind() == Kind.VARBINARY) {
      return from.family() == Family.BYTES || kind == Kind.GEOMETRY || kind == Kind.GEOGRAPHY
          ? Optional.of(cut(value, to))
          : Optional.of("float8send" + value).filter(bits -> kind == Kind.FLOAT && to.size() == 8);
    } else if (from.family() == Family.BYTES && to.kind() == Kind.BIGINT) {
      return Optional.of(
          "('x' || lpad(right(encode(%s, 'hex'), 16), 16, '0'))::bit(64)::int8".formatted(value));
    } else if (from.family() == Family.BYTES && to.kind() == Kind.UNIQUEIDENTIFIER) {
      return Optional.of("sys.reordered(%s, '{%s}')".formatted(value, STORED_FROM_BINARY));
    } else if ((kind == Kind.DATETIME || kind == Kind.SMALLDATETIME)
        && to.kind() == Kind.DATETIME2) {
      return Optional.of(
          "((%1$s + %2$d / 2) / %2$d * %2$d)".formatted(value, Temporals.unit(to.scale())));
    }
    return Optional.empty();
  }

  /** The bytes that HASHBYTES takes from a value. Empty for types that it refuses. */
  public static Optional<String> bytes(String sql, SqlType type) {
    return switch (type.kind()) {
      case BINARY, VARBINARY -> Optional.of(sql);
      case NCHAR, NVARCHAR -> Optional.of("sys.utf16((%s) COLLATE \"C\")".formatted(sql));
      case CHAR, VARCHAR ->
          Optional.of(
              "sys.encoded((%s) COLLATE \"C\", '%s')"
                  .formatted(
                      sql,
                      switch (type.collation().codePage()) {
                        case 932 -> "SJIS";
                        case 1252 -> "WIN1252";
                        default -> "UTF8";
                      }));
      default -> Optional.empty();
    };
  }

  /** DATEPART(NANOSECOND, …). */
  public static String nanoseconds(String sql) {
    return "(trunc((%s)::numeric) %% %d * 100)::int4".formatted(sql, Temporals.SECOND);
  }

  private static String cut(String sql, SqlType to) {
    return to.size() == SqlType.MAX ? sql : "substr(%s, 1, %d)".formatted(sql, to.size());
  }

  private static Optional<String> text(String value, SqlType from) {
    return switch (from.kind()) {
      case CHAR, VARCHAR, NCHAR, NVARCHAR, TEXT, NTEXT -> Optional.of(value);
      case BIGINT -> Optional.of(value + "::text");
      case HIERARCHYID -> Optional.of("convert_from(%s, 'UTF8')".formatted(value));
      case DECIMAL, NUMERIC -> Optional.of("round(%s, %d)::text".formatted(value, from.scale()));
      case UNIQUEIDENTIFIER ->
          Optional.of(
              "upper(encode(sys.reordered(%s, '{%s}'), 'hex')::uuid::text)"
                  .formatted(value, TEXT_FROM_STORED));
      case DATE -> Optional.of(clock(value, "YYYY-MM-DD"));
      case TIME -> Optional.of(withFraction(value, "HH24:MI:SS", from));
      case DATETIME2 -> Optional.of(withFraction(value, "YYYY-MM-DD HH24:MI:SS", from));
      case DATETIMEOFFSET -> {
        String offset = Storage.offsetMinutes(value);
        String local =
            "(trunc(%s)::int8 + %s * %d::int8)".formatted(value, offset, Temporals.MINUTE);
        yield Optional.of(
            "(%1$s || CASE WHEN %2$s < 0 THEN ' -' ELSE ' +' END || to_char(abs(%2$s) * interval '1 minute', 'HH24:MI'))"
                .formatted(withFraction(local, "YYYY-MM-DD HH24:MI:SS", from), offset));
      }
      default -> Optional.empty();
    };
  }

  private static String clock(String ticks, String pattern) {
    return "to_char(date '0001-01-01' + (%1$s / %2$d)::int4 + %1$s %% %2$d / %3$d * interval '1 second', '%4$s')"
        .formatted(ticks, Temporals.DAY, Temporals.SECOND, pattern);
  }

  private static String withFraction(String ticks, String pattern, SqlType type) {
    return type.scale() == 0
        ? clock(ticks, pattern)
        : "(%s || '.' || left(lpad((%s %% %d)::text, 7, '0'), %d))"
            .formatted(clock(ticks, pattern), ticks, Temporals.SECOND, type.scale());
  }
}
