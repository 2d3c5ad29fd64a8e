package io.tableferry.worker.support.csv;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.tableferry.api.FilesSpec;
import java.util.List;
import java.util.regex.Pattern;

/** Stops at rows that parse, but may mean something else, unless a setting says which is meant. */
final class Ambiguities {
  private static final int MAX_LABEL_CHARS = 60;
  private static final Pattern TOTAL =
      Pattern.compile(
          "(?iu)(grand |sub[- ]?)?(total[es]?|totaal|sum|summe|gesamt(summe|ergebnis)?|итого|合計|合计)( ?\\(.*\\))? ?:?");
  private static final Pattern SUBTOTAL = Pattern.compile("(?i)sub[- ]?total.*");
  private static final Pattern GROUP_TOTAL = Pattern.compile("(?i).+ total:?");
  private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
  private static final Splitter LINES = Splitter.onPattern("\r\n?|\n");

  private final TextFile file;
  private final FilesSpec spec;
  private final String delimiter;
  private final boolean mayBeCopyText;

  /** The line of what looks like totals, if only footnotes have followed it, or else 0. */
  private long totalsLine;

  Ambiguities(TextFile file, TextOptions options) {
    this.file = file;
    spec = options.spec;
    delimiter = file.layout().delimiter();
    mayBeCopyText =
        (delimiter.equals("\t") || TextOptions.COPY_NULL.equals(spec.nullText()))
            && file.mayBeEscaped();
  }

  /**
   * Whether the record is totals that the spec skips. Call it for each record that is not blank.
   */
  boolean skipsAsTotals(List<String> fields) {
    if (spec.totalRows() == FilesSpec.TotalRows.Keep) {
      return false;
    }
    boolean skips = spec.totalRows() == FilesSpec.TotalRows.Skip;
    String label = label(fields);
    boolean totals = TOTAL.matcher(label).matches() && onlyFigures(fields);
    boolean subtotal = totals && SUBTOTAL.matcher(label).matches();
    if (skips
        && !totals
        && (totalsLine > 0 || (GROUP_TOTAL.matcher(label).matches() && onlyFigures(fields)))) {
      throw file.failureAt(
          totalsLine > 0 ? totalsLine : file.line(),
          "it looks like totals, but is among the rows, where files.totalRows skips only subtotals. Remove the totals from the file, and set files.totalRows: Keep");
    }
    if (totals) {
      totalsLine = skips && subtotal ? 0 : file.line();
    } else if (totalsLine > 0 && fields.stream().filter(field -> !field.isBlank()).count() > 1) {
      // A line with one value may be a footnote, so the totals above it still count as the end.
      totalsLine = 0;
    }
    if (subtotal) {
      refuseTotals();
    }
    return skips && totals;
  }

  /** Throws if the latest row looks like totals, and the spec does not say what to do with them. */
  void refuseTotals() {
    if (totalsLine > 0 && spec.totalRows() == null) {
      throw file.failureAt(
          totalsLine,
          "it looks like a row of totals. Set files.totalRows to Skip if it is, or to Keep if it is data");
    }
  }

  private static String label(List<String> fields) {
    for (String field : fields) {
      if (!field.isBlank()) {
        return field.length() > MAX_LABEL_CHARS ? "" : field.strip();
      }
    }
    return "";
  }

  /** Whether numbers follow the label, and no other words. */
  private static boolean onlyFigures(List<String> fields) {
    List<String> rest = fields.stream().filter(field -> !field.isBlank()).skip(1).toList();
    return rest.stream().anyMatch(DIGIT::matchesAnyOf)
        && rest.stream()
            .allMatch(
                field -> DIGIT.matchesAnyOf(field) || field.chars().noneMatch(Character::isLetter));
  }

  void checkFields(TextFile.Fields record) {
    for (int index = 0; index < record.values.size(); index++) {
      String field = record.values.get(index);
      if (record.quoted.get(index)) {
        if (file.guessesQuotes() && holdsRows(field, index, record.values.size())) {
          throw file.failureHere(
              "a quoted field holds what look like whole rows, as when a value only starts with a quote. If the file is never quoted, set files.quote: ''; if the field is right, set files.quote: '\"'");
        }
      } else if (spec.escape() == null && looksEscaped(field)) {
        throw file.failureHere(
            "a field has what looks like a backslash escape, such as \\N for NULL or \\n for a line break. Set files.escape to Backslash if the file is in the text format of PostgreSQL's COPY, or to None if a backslash is plain text");
      }
    }
  }

  private boolean looksEscaped(String field) {
    if (field.indexOf('\\') < 0 || field.equals(spec.nullText())) {
      return false;
    }
    return (spec.nullText() == null && field.equals(TextOptions.COPY_NULL))
        || (mayBeCopyText && EscapedText.mayBeEscaped(field));
  }

  /** Whether each line of the field would be part of a full row if its quotes were plain text. */
  private boolean holdsRows(String field, int index, int width) {
    // A comma and a space are usual in an address or a sentence, and not between fields.
    if (width == 1
        || (field.indexOf('\n') < 0 && field.indexOf('\r') < 0)
        || (delimiter.equals(",") && !file.layout().spaced() && field.contains(", "))) {
      return false;
    }
    String whole = delimiter.repeat(index) + field + delimiter.repeat(width - 1 - index);
    return LINES
        .splitToStream(whole)
        .allMatch(
            line -> line.isEmpty() || Splitter.on(delimiter).splitToList(line).size() == width);
  }
}
