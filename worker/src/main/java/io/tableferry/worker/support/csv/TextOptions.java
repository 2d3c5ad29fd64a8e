package io.tableferry.worker.support.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import io.tableferry.api.FilesSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Batch;
import java.nio.charset.Charset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The spec's settings for delimited text, validated and with defaults filled in. */
public final class TextOptions {
  /** The longest field. It also limits how much is read after a quote that is never closed. */
  static final int MAX_FIELD_CHARS = Math.min(64_000_000, Batch.MAX_ROW_BYTES / 8);

  static final String COPY_NULL = "\\N";

  /**
   * The parser needs a quote. This is the second half of a surrogate pair, so it starts no field.
   */
  private static final char NO_QUOTE = 0xDFFF;

  /** Matches a pattern's literal text, or as group 1 a year of two digits. */
  private static final Pattern SHORT_YEAR = Pattern.compile("'[^']*'|(?<![yu])(yy|uu)(?![yu])");

  final FilesSpec spec;
  final boolean escapes;

  /** Whether the text goes through {@link EscapedText}. */
  final boolean translated;

  final String nullText;
  final Charset charset;
  final char quote;
  final DateTimeFormatter dates;
  final DateTimeFormatter times;
  final DateTimeFormatter timestamps;
  final NumberText numbers;

  public TextOptions(FilesSpec spec) {
    this.spec = spec;
    try {
      charset = spec.encoding() == null ? UTF_8 : Charset.forName(spec.encoding());
    } catch (IllegalArgumentException e) {
      throw invalid(
          "encoding %s is unknown. Name one such as UTF-16LE or windows-1252."
              .formatted(spec.encoding()));
    }
    escapes = spec.escape() == FilesSpec.Escape.Backslash;
    translated = escapes || spec.rowTerminator() != null;
    nullText = requireNonNullElse(spec.nullText(), escapes ? COPY_NULL : "");
    String quoteText = requireNonNullElse(spec.quote(), translated ? "" : "\"");
    quote = quoteText.isEmpty() ? NO_QUOTE : quoteText.charAt(0);
    String delimiter = requireNonNullElse(spec.delimiter(), ",");
    if (delimiter.indexOf(quote) >= 0
        || (delimiter + quote).chars().anyMatch(each -> each == '\n' || each == '\r')) {
      throw invalid("delimiter and quote must differ, and neither can be a line break.");
    }
    if (delimiter.equals("\\t")) {
      throw invalid("delimiter is a backslash and a t. For a tab, write \"\\t\" in double quotes.");
    }
    if (translated && (delimiter + quote).matches(".*[\\\\0-7].*")) {
      throw invalid(
          "delimiter and quote cannot have a backslash or a digit if rowTerminator or escape: Backslash is set.");
    }
    String terminator = spec.rowTerminator();
    if (terminator != null && (quote != NO_QUOTE || delimiter.contains(terminator))) {
      throw invalid(
          "rowTerminator is for text that is never quoted, and cannot be part of the delimiter. Remove quote, or check both settings.");
    }
    if (terminator != null && terminator.contains("\\n")) {
      throw invalid(
          "rowTerminator has a backslash and an n. For a line feed, write the value in double quotes, as in \"&|\\n\".");
    }
    char point = requireNonNullElse(spec.decimalSeparator(), ".").charAt(0);
    String thousands = requireNonNullElse(spec.thousandsSeparator(), "");
    if (thousands.indexOf(point) >= 0 || !(thousands + point).matches("[^-+\\p{Alnum}]+")) {
      throw invalid(
          "decimalSeparator and thousandsSeparator must differ, and neither can be a digit, letter or sign.");
    }
    numbers = new NumberText(point, thousands);
    dates =
        spec.dateFormat() == null
            ? DateTimeFormatter.ISO_LOCAL_DATE
            : pattern("dateFormat", spec.dateFormat());
    times =
        strict(
            new DateTimeFormatterBuilder()
                .appendPattern("H:mm[:ss")
                .optionalStart()
                .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true));
    timestamps =
        spec.timestampFormat() != null
            ? pattern("timestampFormat", spec.timestampFormat())
            : strict(
                new DateTimeFormatterBuilder()
                    .append(dates)
                    .optionalStart()
                    .appendPattern("['T'][ ]")
                    .append(times)
                    .optionalStart()
                    .appendPattern("[ ]")
                    .parseLenient()
                    .appendOffset("+HH:mm", "Z"));
  }

  public boolean header() {
    return !Boolean.FALSE.equals(spec.header());
  }

  /** Whether the spec has any setting that applies only to text files. */
  public boolean given() {
    return Stream.of(
            spec.delimiter(),
            spec.quote(),
            spec.header(),
            spec.skipLines(),
            spec.nullText(),
            spec.quotedNulls(),
            spec.emptyRows(),
            spec.encoding(),
            spec.dateFormat(),
            spec.timestampFormat(),
            spec.decimalSeparator(),
            spec.thousandsSeparator(),
            spec.rowTerminator(),
            spec.escape(),
            spec.totalRows(),
            spec.twoDigitYearsFrom())
        .anyMatch(Objects::nonNull);
  }

  CsvReader.CsvReaderBuilder parser(String delimiter) {
    return CsvReader.builder()
        .fieldSeparator(delimiter)
        .quoteCharacter(quote)
        .skipEmptyLines(false)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
        .allowUnclosedQuote(false)
        .maxBufferSize(MAX_FIELD_CHARS);
  }

  private DateTimeFormatter pattern(String field, String pattern) {
    String letters = pattern.replaceAll("'[^']*'", "");
    if (!letters.matches(".*(yy|uu).*")
        || letters.matches(".*(?<![yu])(yyy|uuu)(?![yu]).*")
        || !letters.contains("M")
        || !letters.contains("d")
        || (letters.contains("h") && !letters.contains("a"))
        || letters.matches(".*[zvV].*")) {
      throw invalid(
          field
              + " needs a year (yyyy, or yy with twoDigitYearsFrom), a month (M) and a day (d). Hours are H, or h with a; a zone is an offset (XXX).");
    }
    try {
      DateTimeFormatterBuilder format = new DateTimeFormatterBuilder().parseCaseInsensitive();
      int done = 0;
      for (Matcher year = SHORT_YEAR.matcher(pattern); year.find(); ) {
        if (year.group(1) != null) {
          Integer first = spec.twoDigitYearsFrom();
          if (first == null) {
            throw invalid(
                field
                    + " has a year of two digits, which does not say its century. Set files.twoDigitYearsFrom: with 1950, 50 is 1950 and 49 is 2049.");
          }
          format
              .appendPattern(pattern.substring(done, year.start()))
              .appendValueReduced(ChronoField.YEAR_OF_ERA, 2, 2, first);
          done = year.end();
        }
      }
      // Strict parsing needs an era to resolve "yyyy", so it defaults to AD.
      return strict(
          format.appendPattern(pattern.substring(done)).parseDefaulting(ChronoField.ERA, 1));
    } catch (IllegalArgumentException e) {
      throw invalid(field + " is not a pattern such as dd.MM.yyyy: " + e.getMessage());
    }
  }

  private static DateTimeFormatter strict(DateTimeFormatterBuilder format) {
    return format.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
  }

  private static MigrationException invalid(String message) {
    return new MigrationException(Reason.InvalidSpec, "files." + message);
  }
}
