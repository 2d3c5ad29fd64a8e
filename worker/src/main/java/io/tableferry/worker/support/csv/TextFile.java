package io.tableferry.worker.support.csv;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.RecordType;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one delimited text file: decompresses it, decodes it, and splits it into records, starting
 * at its first data row.
 */
public final class TextFile implements AutoCloseable {
  static final String UNDECODED =
      "it has bytes that are not text in its encoding. Set files.encoding to the one it was saved in, such as windows-1252";

  /**
   * Replaces bytes that cannot be decoded, so that the error can name their line later. It is half
   * a surrogate pair, which no valid text contains.
   */
  static final String BAD_BYTES = "\uDC00";

  /** A NUL next to a letter or digit, as in UTF-16. A NUL alone is bcp's empty string. */
  private static final Pattern WIDE_TEXT = Pattern.compile("\\p{Alnum}\\x00");

  private static final int TOP_CHARS = 1 << 17;
  private static final int USUAL_GZIP_RATIO = 4;

  private final StoredFile file;
  private final Fields record;
  private final BufferedReader text;
  private final TextLayout layout;
  private final int linesBefore;
  private final Iterator<Fields> records;
  private final SizeEstimate estimate;
  private final boolean mayBeEscaped;
  private final boolean guessesQuotes;

  /** The fields of the current record. The next record overwrites them. */
  static final class Fields extends CsvCallbackHandler<Fields> {
    private static final int MAX_FIELDS = 16_384;

    final List<String> values = new ArrayList<>();
    final BitSet quoted = new BitSet();

    /** Whether the record is only the \. that ends the rows in a dump of PostgreSQL. */
    boolean endsCopyData;

    private final boolean spaced;
    private final TextOptions options;
    private long line = 1;
    private long chars;

    Fields(boolean spaced, TextOptions options) {
      this.options = options;
      this.spaced = spaced;
    }

    @Override
    protected void beginRecord(long startingLine) {
      line = startingLine;
      chars = 0;
      values.clear();
      quoted.clear();
    }

    @Override
    protected void addField(char[] buffer, int from, int length, boolean inQuotes) {
      chars += length;
      if (chars > TextOptions.MAX_FIELD_CHARS || values.size() == MAX_FIELDS) {
        throw new CsvParseException("the record is too large");
      }
      quoted.set(values.size(), inQuotes);
      int space =
          spaced && !inQuotes && !values.isEmpty() && length > 0 && buffer[from] == ' ' ? 1 : 0;
      String field = new String(buffer, from + space, length - space);
      endsCopyData = options.escapes && values.isEmpty() && field.equals("\\056");
      values.add(options.translated ? restored(field) : field);
    }

    /** Marks a value as quoted if it only looks like NULL once it is restored. */
    private String restored(String field) {
      if (options.escapes && field.equals(options.nullText)) {
        return field;
      }
      // bcp writes an empty string as one NUL, and NULL as nothing.
      boolean empty = !options.escapes && field.equals("\0");
      String value = empty ? "" : EscapedText.unescape(field);
      if (empty || (options.escapes && value.equals(options.nullText))) {
        quoted.set(values.size());
      }
      return value;
    }

    @Override
    protected void setEmpty() {
      values.add("");
    }

    @Override
    protected void setComment(char[] buffer, int from, int length) {
      throw new IllegalStateException("comments are not enabled");
    }

    @Override
    protected RecordType getRecordType() {
      return RecordType.DATA;
    }

    @Override
    protected int getFieldCount() {
      return values.size();
    }

    @Override
    protected Fields buildRecord() {
      return this;
    }
  }

  /** Opens the file to read all its rows. */
  public static TextFile open(
      FileStore store, StoredFile file, TextOptions options, List<String> expected) {
    try {
      return new TextFile(file.stream(store), file, options, expected);
    } catch (IOException e) {
      throw damaged(file);
    }
  }

  /** Opens the file to read only its first lines, without fetching much more. */
  public static TextFile peek(
      FileStore store, StoredFile file, TextOptions options, List<String> expected) {
    try {
      return new TextFile(file.input(store).newStream(), file, options, expected);
    } catch (IOException e) {
      throw damaged(file);
    }
  }

  private TextFile(InputStream stored, StoredFile file, TextOptions options, List<String> expected)
      throws IOException {
    this.file = file;
    InputStream bytes = new BufferedInputStream(stored, 1 << 16);
    bytes.mark(2);
    byte[] magic = bytes.readNBytes(2);
    bytes.reset();
    boolean gzip = GzipCompressorInputStream.matches(magic, magic.length);
    BufferedReader decoded =
        decode(
            gzip
                ? GzipCompressorInputStream.builder()
                    .setInputStream(bytes)
                    .setDecompressConcatenated(true)
                    .get()
                : bytes,
            options.charset);
    text = options.translated ? new BufferedReader(new EscapedText(decoded, options)) : decoded;
    guessesQuotes = options.spec.quote() == null && !options.translated;
    int skipped = requireNonNullElse(options.spec.skipLines(), 0);
    skipLines(skipped);

    char[] top = new char[TOP_CHARS];
    text.mark(TOP_CHARS + 1);
    int length = IOUtils.read(text, top);
    text.reset();
    String start = new String(top, 0, length);
    mayBeEscaped = !options.translated && EscapedText.mayBeEscaped(start);
    List<String> lines = start.lines().toList();
    if (!lines.isEmpty()
        && (options.spec.rowTerminator() == null
            ? lines.get(0).indexOf(0) >= 0
            : WIDE_TEXT.matcher(lines.get(0)).find())) {
      throw failure(
          "it is not text, or is UTF-16 without a byte-order mark. Check files.format, or set files.encoding: UTF-16LE");
    }
    String terminator = options.spec.rowTerminator();
    if (terminator != null
        && lines.size() == 1
        && !start.endsWith("\n")
        && start.contains("\\012")
        && (length < TOP_CHARS || options.header())) {
      throw failure(
          "it has line breaks, but no row ends in files.rowTerminator. Check that setting: on Windows, a line ends in \\r\\n");
    }
    if (terminator != null && EscapedText.cutsLineBreaks(terminator, lines)) {
      throw failure(
          "a line break that files.rowTerminator does not cover is between all its rows, and would become part of a value. Add it to that setting: on Windows, a line ends in \\r\\n");
    }
    if (length == TOP_CHARS && lines.size() == 1 && options.header()) {
      throw failure(
          "its header is longer than %d characters. If it has none, set files.header: false"
              .formatted(TOP_CHARS));
    }
    layout = TextLayout.of(new TopLines(start, options), options, expected, this::failure);
    skipLines(layout.linesBefore());
    linesBefore = skipped + layout.linesBefore();
    record = new Fields(layout.spaced(), options);
    records =
        options
            .parser(layout.delimiter())
            .trimWhitespacesAroundQuotes(layout.spaced())
            .build(record, text)
            .iterator();

    long size =
        length < TOP_CHARS ? length : Math.max(length, file.size() * (gzip ? USUAL_GZIP_RATIO : 1));
    estimate =
        new SizeEstimate(
            (long) ((double) (lines.size() - layout.linesBefore()) * size / Math.max(1, length)),
            size);
  }

  private static BufferedReader decode(InputStream bytes, Charset unmarked) throws IOException {
    BOMInputStream marked =
        BOMInputStream.builder()
            .setInputStream(bytes)
            .setByteOrderMarks(
                ByteOrderMark.UTF_8,
                ByteOrderMark.UTF_16LE,
                ByteOrderMark.UTF_16BE,
                ByteOrderMark.UTF_32LE,
                ByteOrderMark.UTF_32BE)
            .get();
    Charset charset = marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : unmarked;
    return new BufferedReader(
        new InputStreamReader(
            marked,
            charset
                .newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE)
                .replaceWith(BAD_BYTES)));
  }

  /** Unlike readLine, this keeps no line in memory, however long it is. */
  private void skipLines(int count) throws IOException {
    for (int left = count, next = 0; left > 0 && next >= 0; ) {
      next = text.read();
      if (next == '\r') {
        text.mark(1);
        if (text.read() != '\n') {
          text.reset();
        }
      }
      left -= next == '\r' || next == '\n' ? 1 : 0;
    }
  }

  static boolean decoded(String field) {
    return !field.contains(BAD_BYTES)
        || field.codePoints().noneMatch(each -> each == BAD_BYTES.charAt(0));
  }

  public TextLayout layout() {
    return layout;
  }

  public SizeEstimate estimate() {
    return estimate;
  }

  /** Whether PostgreSQL's COPY could have written the start of the file. */
  boolean mayBeEscaped() {
    return mayBeEscaped;
  }

  /** Whether quotes are read as quotes only by default. */
  boolean guessesQuotes() {
    return guessesQuotes;
  }

  String name() {
    return file.name();
  }

  /** The number of the line on which the current record starts. */
  long line() {
    return linesBefore + record.line;
  }

  /** The next record, or null at the end of the file. */
  @Nullable Fields next() {
    try {
      return records.hasNext() ? records.next() : null;
    } catch (UncheckedIOException e) {
      throw damaged(file);
    } catch (CsvParseException e) {
      // The parser's own messages quote the file's data, so they are replaced.
      Throwable cause = Throwables.getRootCause(e);
      if (!(cause instanceof CsvParseException)) {
        Throwables.throwIfUnchecked(cause);
      }
      String said = String.valueOf(cause.getMessage());
      throw failureHere(
          said.startsWith("Unclosed")
              ? "a quote opens a field and is never closed. Close it, or double it if it is part of the text. If the file is never quoted, set files.quote: ''"
              : said.contains("closing quote")
                  ? "a quoted field goes on after its closing quote. Double each quote within a field, and close each that opens one. If the file is never quoted, set files.quote: ''"
                  : "the row is longer than %d characters or %d fields. Look for a quote that is never closed"
                      .formatted(TextOptions.MAX_FIELD_CHARS, Fields.MAX_FIELDS));
    }
  }

  MigrationException failureHere(String cause) {
    return failureAt(line(), cause);
  }

  MigrationException failureAt(long line, String cause) {
    return new MigrationException(
        Reason.UnreadableFile, "%s, line %d: %s.".formatted(file.name(), line, cause));
  }

  private MigrationException failure(String cause) {
    return new MigrationException(Reason.UnreadableFile, "%s: %s.".formatted(file.name(), cause));
  }

  /** Blames gzip for any IOException, because a FileStore never throws that exception. */
  private static MigrationException damaged(StoredFile file) {
    return new MigrationException(
        Reason.UnreadableFile,
        file.name() + ": its gzip data is cut short or damaged. Compress or upload it again.");
  }

  @Override
  public void close() {
    try {
      text.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
