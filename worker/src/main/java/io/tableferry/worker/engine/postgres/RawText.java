package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;

import com.google.common.base.Utf8;
import io.tableferry.worker.rows.ColumnVector;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.Map;
import java.util.Optional;

/**
 * Reads text as the stored bytes, and converts it to UTF-8 in the worker. In some encodings the
 * server can store bytes that it cannot convert. It would fail the whole statement at the first
 * such value, and name neither the column nor the row.
 */
final class RawText {
  /** Java's charsets for encodings that can store invalid bytes. SQL_ASCII is read as UTF-8. */
  static final Map<String, String> CHARSETS =
      Map.ofEntries(
          entry("SQL_ASCII", "UTF-8"),
          entry("LATIN3", "ISO-8859-3"),
          entry("ISO_8859_6", "ISO-8859-6"),
          entry("ISO_8859_7", "ISO-8859-7"),
          entry("ISO_8859_8", "ISO-8859-8"),
          entry("WIN874", "x-windows-874"),
          entry("WIN1250", "windows-1250"),
          entry("WIN1251", "windows-1251"),
          entry("WIN1252", "windows-1252"),
          entry("WIN1253", "windows-1253"),
          entry("WIN1254", "windows-1254"),
          entry("WIN1255", "windows-1255"),
          entry("WIN1257", "windows-1257"),
          entry("WIN1258", "windows-1258"));

  /** At most this many bytes of an invalid value are kept with the rejected row. */
  private static final int SHOWN_BYTES = 16_000;

  private final String encoding;
  private final CharsetDecoder decoder;

  private RawText(String encoding, String charset) {
    this.encoding = encoding;
    this.decoder = Charset.forName(charset).newDecoder();
  }

  /** Empty for an encoding outside {@link #CHARSETS}. The server then converts the text itself. */
  static Optional<RawText> of(String serverEncoding) {
    return Optional.ofNullable(CHARSETS.get(serverEncoding))
        .filter(Charset::isSupported)
        .map(charset -> new RawText(serverEncoding, charset));
  }

  /**
   * The SQL that selects a column's stored bytes. Converting to SQL_ASCII leaves them unchanged.
   */
  static String expression(String quotedName) {
    return "CASE WHEN pg_catalog.num_nulls(%1$s) = 0 THEN pg_catalog.convert_to(pg_catalog.concat(%1$s), 'SQL_ASCII') END"
        .formatted(quotedName);
  }

  void read(byte[] in, int at, int length, String quotedName, ColumnVector into) {
    boolean utf8 = decoder.charset().equals(UTF_8);
    if (utf8 ? Utf8.isWellFormed(in, at, length) : isAscii(in, at, length)) {
      into.keepBytes(in, at, length);
      return;
    }
    try {
      into.setText(decoder.decode(ByteBuffer.wrap(in, at, length)).toString());
    } catch (CharacterCodingException e) {
      into.setUnparsed(
          escaped(in, at, Math.min(length, SHOWN_BYTES)),
          utf8
              ? "a value that is not valid UTF-8 (the source database has the encoding SQL_ASCII; if the column is in Latin-1, its expression is convert_from(convert(convert_to(%s, 'SQL_ASCII'), 'LATIN1', 'UTF8'), 'UTF8'))"
                  .formatted(quotedName)
              : "a value that has a byte that is no character in %s, the source database's encoding"
                  .formatted(encoding));
    }
  }

  private static boolean isAscii(byte[] in, int at, int length) {
    for (int index = at; index < at + length; index++) {
      if (in[index] < 0) {
        return false;
      }
    }
    return true;
  }

  private static String escaped(byte[] in, int at, int length) {
    StringBuilder text = new StringBuilder();
    for (int index = at; index < at + length; index++) {
      text.append(in[index] < 0 ? "\\x%02X".formatted(in[index]) : Character.toString(in[index]));
    }
    return text.toString();
  }
}
