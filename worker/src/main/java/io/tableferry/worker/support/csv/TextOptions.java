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
import java.util.stream.Stream;

/** The spec's settings for delimited text, validated and with defaults filled in. */
public final class TextOptions {
  /** The longest field. It also limits how much is read after a quote that is never closed. */
  static final int MAX_FIELD_CHARS = Math.min(64_000_000, Batch.MAX_ROW_BYTES / 8);

  final FilesSpec spec;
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
    quote = requireNonNullElse(spec.quote(), "\"").charAt(0);
    String delimiter = requireNonNullElse(spec.delimiter(), ",");
    if (delimiter.indexOf(quote) >= 0
        || (delimiter + quote).chars().anyMatch(each -> each == '\n' || each == '\r')) {
      throw invalid("delimiter and quote must differ, and neither can be a line break.");
    }
    if (delimiter.equals("\\t")) {
      throw invalid("delimiter is a backslash and a t. For a tab, write \"\\t\" in double quotes.");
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
            spec.thousandsSeparator())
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

  private static DateTimeFormatter pattern(String field, String pattern) {
    String letters = pattern.replaceAll("'[^']*'", "");
    if (!letters.matches(".*(yyyy|uuuu).*")
        || !letters.contains("M")
        || !letters.contains("d")
        || (letters.contains("h") && !letters.contains("a"))
        || letters.matches(".*[zvV].*")) {
      throw invalid(
          field
              + " needs a year of four digits (yyyy), a month (M) and a day (d). Hours are H, or h with a; a zone is an offset (XXX).");
    }
    try {
      // Strict parsing needs an era to resolve "yyyy", so it defaults to AD.
      return strict(
          new DateTimeFormatterBuilder()
              .parseCaseInsensitive()
              .appendPattern(pattern)
              .parseDefaulting(ChronoField.ERA, 1));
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
