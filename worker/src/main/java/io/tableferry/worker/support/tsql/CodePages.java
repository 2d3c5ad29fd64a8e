package io.tableferry.worker.support.tsql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import io.tableferry.api.Loss;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.support.jdbc.Session;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Looks up the code page of char, varchar and text columns from their collation. */
public final class CodePages implements TSqlDeclarations.Collations {
  private static final int PIECE_BYTES = 1 << 16;
  private static final int UTF8 = 65001;
  private static final String CODE_PAGE = "SELECT CAST(COLLATIONPROPERTY(?, 'CodePage') AS int)";
  private static final String CAST_TO_BYTES = "CAST(N'x' AS varbinary(2))";

  /** Java calls these code pages MS874 and so on. Its {@code cp} names mean IBM's variants. */
  private static final Set<Integer> ASIAN = Set.of(874, 932, 936, 949, 950);

  private final Session session;
  private final Map<String, Charset> byCollation = new HashMap<>();

  private @Nullable Boolean castsToUtf16;
  private @Nullable String ofDatabase;

  /** Which collations exist. Every server has the usual default, so it is not asked for that. */
  private final Map<String, Boolean> known =
      new HashMap<>(Map.of("SQL_Latin1_General_CP1_CI_AS", true));

  public CodePages(Session session) {
    this.session = session;
  }

  @Override
  public String ofDatabase() {
    if (ofDatabase == null) {
      ofDatabase =
          session.string(
              "SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128))");
    }
    return ofDatabase;
  }

  @Override
  public boolean exists(String collation) {
    return known.computeIfAbsent(
        collation, name -> session.one(CODE_PAGE, row -> row.getObject(1) != null, name));
  }

  /** Whether a column ignores letter case, by its own collation or else by the database's. */
  public boolean ignoresCase(Column column) {
    return KeyColumns.ignoresCase(column).orElseGet(() -> KeyColumns.ignoresCase(ofDatabase()));
  }

  /** Whether casting nvarchar to binary gives UTF-16. On some T-SQL servers it does not. */
  boolean castsToUtf16() {
    if (castsToUtf16 == null) {
      castsToUtf16 = session.one("SELECT " + CAST_TO_BYTES, row -> isUtf16(row.getBytes(1)));
    }
    return castsToUtf16;
  }

  private static boolean isUtf16(byte[] castToBytes) {
    return Arrays.equals(castToBytes, new byte[] {'x', 0});
  }

  /** The column's character set. Empty for Unicode columns and for columns that are not text. */
  Optional<Charset> of(Column column) {
    return TSqlTypes.codePageCollation(column)
        .map(collation -> byCollation.computeIfAbsent(collation, this::lookUp));
  }

  /** The same query answers {@link #castsToUtf16}, which a reader of the column asks next. */
  private Charset lookUp(String collation) {
    int codePage =
        session.one(
            CODE_PAGE + ", " + CAST_TO_BYTES,
            row -> {
              castsToUtf16 = isUtf16(row.getBytes(2));
              return row.getInt(1);
            },
            collation);
    String name = codePage == UTF8 ? "UTF-8" : (ASIAN.contains(codePage) ? "MS" : "cp") + codePage;
    if (!Charset.isSupported(name)) {
      throw new MigrationException(
          Reason.UnsupportedType,
          "collation %s has code page %d, which Tableferry does not know. Use nvarchar for its columns."
              .formatted(collation, codePage));
    }
    return Charset.forName(name);
  }

  /**
   * Rules that reject text outside the column's code page, or too long in it. The server would
   * silently store a question mark or a similar letter.
   */
  List<ValueRule> limits(Column column) {
    Charset charset = of(column).orElseThrow();
    CharMatcher controls = controlsUnknownToJava(charset);
    ValueRule inCodePage =
        new ValueRule(
            "a value that has a character that code page " + charset.name() + " lacks",
            (values, row) -> isAscii(values, row) || holds(charset, controls, values, row));
    int length = column.type().length();
    if (!column.type().bounded()) {
      return List.of(inCodePage);
    }
    ValueRule.Change truncate =
        (values, row, into) -> {
          // An encoder stops before the first character that does not fit.
          CharBuffer text = CharBuffer.wrap(values.textStart(row, length + 1));
          charset
              .newEncoder()
              .onUnmappableCharacter(CodingErrorAction.REPLACE)
              .encode(text, ByteBuffer.allocate(length), true);
          into.setText(text.flip().toString());
        };
    return List.of(
        inCodePage,
        new ValueRule(
            "a value that is longer than " + length + " bytes",
            (values, row) ->
                isAscii(values, row)
                    ? values.length(row) <= length
                    : values.textStart(row, length + 1).getBytes(charset).length <= length,
            Map.of(Loss.Truncate, truncate)));
  }

  /** Every code page of SQL Server has all ASCII characters, as one byte each. */
  private static boolean isAscii(ColumnVector values, int row) {
    return Bytes.isAscii(values.bytes(), values.start(row), values.length(row));
  }

  /**
   * Windows gives each unused byte from 0x80 to 0x9F the control character of the same number, and
   * Java does not. UTF-8 that is stored in a varchar column has such bytes.
   */
  private static CharMatcher controlsUnknownToJava(Charset charset) {
    StringBuilder controls = new StringBuilder();
    if (charset.newEncoder().maxBytesPerChar() == 1) {
      for (char code = 0x80; code <= 0x9F; code++) {
        if (new String(new byte[] {(byte) code}, charset).equals("\uFFFD")) {
          controls.append(code);
        }
      }
    }
    return CharMatcher.anyOf(controls);
  }

  /** Whether the charset has all of the value's characters. Checks a large value in pieces. */
  private static boolean holds(
      Charset charset, CharMatcher controls, ColumnVector values, int row) {
    byte[] bytes = values.bytes();
    int from = values.start(row);
    int end = from + values.length(row);
    while (from < end) {
      int to = Math.min(end, from + PIECE_BYTES);
      while (to < end && (bytes[to] & 0xC0) == 0x80) {
        to++;
      }
      String text = new String(bytes, from, to - from, UTF_8);
      if (!survives(charset, text) && !survives(charset, controls.removeFrom(text))) {
        return false;
      }
      from = to;
    }
    return true;
  }

  private static boolean survives(Charset charset, String text) {
    return new String(text.getBytes(charset), charset).equals(text);
  }
}
