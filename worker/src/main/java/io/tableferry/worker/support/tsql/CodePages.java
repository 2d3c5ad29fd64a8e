package io.tableferry.worker.support.tsql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.api.Loss;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.support.jdbc.Session;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The character sets of char, varchar and text columns, which their collations decide. */
public final class CodePages implements TSqlDeclarations.Collations {
  private static final int PIECE_BYTES = 1 << 16;
  private static final int UTF8 = 65001;

  /** For these, Java's {@code cp} name means IBM's variant. */
  private static final Set<Integer> ASIAN = Set.of(874, 932, 936, 949, 950);

  private final Session session;
  private final Map<String, Charset> byCollation = new HashMap<>();

  private @Nullable Boolean castsToUtf16;

  public CodePages(Session session) {
    this.session = session;
  }

  @Override
  public String ofDatabase() {
    return session
        .strings("SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128))")
        .get(0);
  }

  @Override
  public boolean exists(String collation) {
    return session
        .query(
            "SELECT CAST(COLLATIONPROPERTY(?, 'CodePage') AS int)",
            row -> row.getObject(1) != null,
            collation)
        .get(0);
  }

  /**
   * Whether Unicode text that is cast to binary is UTF-16. Not every server that speaks T-SQL
   * agrees.
   */
  boolean castsToUtf16() {
    if (castsToUtf16 == null) {
      castsToUtf16 =
          Arrays.equals(
              session.query("SELECT CAST(N'x' AS varbinary(2))", row -> row.getBytes(1)).get(0),
              new byte[] {'x', 0});
    }
    return castsToUtf16;
  }

  /** Empty for a column that is Unicode, or no text. */
  Optional<Charset> of(Column column) {
    return TSqlTypes.codePageCollation(column)
        .map(collation -> byCollation.computeIfAbsent(collation, this::lookUp));
  }

  private Charset lookUp(String collation) {
    int codePage =
        (int) session.number("SELECT CAST(COLLATIONPROPERTY(?, 'CodePage') AS int)", collation);
    String name = codePage == UTF8 ? "UTF-8" : (ASIAN.contains(codePage) ? "MS" : "cp") + codePage;
    if (!Charset.isSupported(name)) {
      throw new MigrationException(
          Reason.UnsupportedType,
          "collation %s has code page %d, which Tableferry does not know. Use nvarchar for its columns."
              .formatted(collation, codePage));
    }
    return Charset.forName(name);
  }

  /** The server would store a question mark, or a letter that looks alike, and say nothing. */
  List<ValueRule> limits(Column column) {
    Charset charset = of(column).orElseThrow();
    ValueRule inCodePage =
        new ValueRule(
            "has a character that code page " + charset.name() + " lacks",
            (values, row) -> holds(charset, values, row));
    int length = column.type().length();
    return column.type().bounded()
        ? List.of(
            inCodePage,
            new ValueRule(
                "is longer than " + length + " bytes",
                (values, row) ->
                    values.textStart(row, length + 1).getBytes(charset).length <= length,
                Map.of(
                    Loss.Truncate,
                    (values, row, into) -> {
                      // An encoder stops before the first character that does not fit.
                      CharBuffer text = CharBuffer.wrap(values.textStart(row, length + 1));
                      charset.newEncoder().encode(text, ByteBuffer.allocate(length), true);
                      into.setText(text.flip().toString());
                    })))
        : List.of(inCodePage);
  }

  /** In pieces of whole characters, since the text may be large. */
  private static boolean holds(Charset charset, ColumnVector values, int row) {
    byte[] bytes = values.bytes();
    int from = values.start(row);
    int end = from + values.length(row);
    while (from < end) {
      int to = Math.min(end, from + PIECE_BYTES);
      while (to < end && (bytes[to] & 0xC0) == 0x80) {
        to++;
      }
      String text = new String(bytes, from, to - from, UTF_8);
      if (!new String(text.getBytes(charset), charset).equals(text)) {
        return false;
      }
      from = to;
    }
    return true;
  }
}
