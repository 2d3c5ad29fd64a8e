package io.tableferry.testkit.tds.values;

import io.tableferry.testkit.tds.values.Kind.Family;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How PostgreSQL stores each value, so that it is exact and sorts as on SQL Server.
 *
 * <p>A date or time is stored as ticks, and a datetimeoffset has its offset after the decimal
 * point. A uniqueidentifier has its bytes in the order that SQL Server compares them. NUL and
 * surrogates, which PostgreSQL's text cannot hold, are mapped to Unicode's private use area.
 */
public final class Storage {
  private static final int SURROGATES = 0x10F000;
  private static final int NUL = SURROGATES + 0x800;
  private static final int OFFSET_BIAS = 5000;
  private static final int[] GUID_WEIGHT = {10, 11, 12, 13, 14, 15, 8, 9, 7, 6, 5, 4, 3, 2, 1, 0};

  private Storage() {}

  /** The value as PostgreSQL reads it from text. */
  public static String text(Object value, SqlType type) {
    return switch (type.family()) {
      case WHOLE, FLOATING -> value.toString();
      case EXACT -> ((BigDecimal) value).toPlainString();
      case TEXT -> escape((String) value);
      case BYTES, OPAQUE -> "\\x" + HexFormat.of().formatHex((byte[]) value);
      case GUID -> "\\x" + HexFormat.of().formatHex(weighed((UUID) value));
      case TEMPORAL -> {
        OffsetDateTime time = (OffsetDateTime) value;
        String ticks = Long.toString(Temporals.ticks(time));
        yield type.kind() == Kind.DATETIMEOFFSET
            ? ticks + "." + (OFFSET_BIAS + Temporals.offsetMinutes(time))
            : ticks;
      }
    };
  }

  /** PostgreSQL's SQL for the offset of a stored datetimeoffset. */
  public static String offsetMinutes(String stored) {
    return "(" + stored + " % 1 * 10000 - " + OFFSET_BIAS + ")::int4";
  }

  /** PostgreSQL's SQL for how many bytes a stored text takes on SQL Server. */
  public static String byteLength(String sql, SqlType type) {
    if (type.kind().isUnicode() || type.collation().codePage() == 1252) {
      return (type.kind().isUnicode() ? 2 : 1) + " * length(" + sql + ")::int8";
    }
    // Each half of a surrogate pair stands for two bytes of UTF-8.
    String plain =
        "regexp_replace(replace((%s) COLLATE \"C\", chr(%d), '0'), '[' || chr(%d) || '-' || chr(%d) || ']', '..', 'g')"
            .formatted(sql, NUL, SURROGATES, NUL - 1);
    return "octet_length(convert_to(%s, '%s'))::int8"
        .formatted(plain, type.collation().codePage() == 932 ? "SJIS" : "UTF8");
  }

  public static String literal(@Nullable Object value, SqlType type) {
    String text = value == null ? "NULL" : "'" + text(value, type).replace("'", "''") + "'";
    return text + "::" + type.kind().stored;
  }

  public static @Nullable Object read(ResultSet row, int column, SqlType type) throws SQLException {
    Object value =
        switch (type.family()) {
          case WHOLE -> row.getLong(column);
          case FLOATING -> row.getDouble(column);
          case EXACT -> row.getBigDecimal(column);
          case BYTES, GUID, OPAQUE -> row.getBytes(column);
          case TEXT, TEMPORAL -> row.getString(column);
        };
    if (row.wasNull()) {
      return null;
    } else if (type.family() == Family.GUID) {
      return guid((byte[]) value);
    } else if (value instanceof String text) {
      return type.family() == Family.TEXT ? unescape(text) : temporal(text);
    }
    return value;
  }

  private static OffsetDateTime temporal(String text) {
    int point = text.indexOf('.');
    return point < 0
        ? Temporals.of(Long.parseLong(text), 0)
        : Temporals.of(
            Long.parseLong(text.substring(0, point)),
            Integer.parseInt(text.substring(point + 1)) - OFFSET_BIAS);
  }

  private static byte[] weighed(UUID guid) {
    byte[] plain =
        ByteBuffer.allocate(16)
            .putLong(guid.getMostSignificantBits())
            .putLong(guid.getLeastSignificantBits())
            .array();
    byte[] weighed = new byte[16];
    for (int i = 0; i < 16; i++) {
      weighed[i] = plain[GUID_WEIGHT[i]];
    }
    return weighed;
  }

  private static UUID guid(byte[] weighed) {
    ByteBuffer plain = ByteBuffer.allocate(16);
    for (int i = 0; i < 16; i++) {
      plain.put(GUID_WEIGHT[i], weighed[i]);
    }
    return new UUID(plain.getLong(), plain.getLong());
  }

  private static boolean isPlain(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) == 0 || Character.isSurrogate(text.charAt(i))) {
        return false;
      }
    }
    return true;
  }

  /** Maps every surrogate, paired or not, so that each PostgreSQL character is one UTF-16 unit. */
  private static String escape(String text) {
    if (isPlain(text)) {
      return text;
    }
    StringBuilder escaped = new StringBuilder();
    text.chars()
        .forEach(
            c ->
                escaped.appendCodePoint(
                    c == 0 ? NUL : Character.isSurrogate((char) c) ? SURROGATES + c - 0xD800 : c));
    return escaped.toString();
  }

  private static String unescape(String text) {
    if (isPlain(text)) {
      return text;
    }
    StringBuilder plain = new StringBuilder();
    text.codePoints()
        .forEach(
            c ->
                plain.append(
                    (char) (c == NUL ? 0 : c >= SURROGATES ? c - SURROGATES + 0xD800 : c)));
    return plain.toString();
  }
}
