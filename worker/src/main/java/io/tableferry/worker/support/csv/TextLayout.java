package io.tableferry.worker.support.csv;

import static java.util.Objects.requireNonNullElse;

import de.siegmar.fastcsv.reader.CsvReader;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.NameMatcher;
import java.text.Normalizer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Where the rows of one text file start, and what their fields are called.
 *
 * @param spaced whether a space follows each delimiter, as in "id, name", and is not part of a
 *     value
 * @param names the column names, spelled as in the target or the spec where they match; empty for
 *     an empty file
 * @param heading the header's fields as they are written
 * @param linesBefore how many lines come before the first row
 * @param titled whether there is text above the header that skipLines does not cover, such as a
 *     title
 */
public record TextLayout(
    String delimiter,
    boolean spaced,
    List<String> names,
    List<String> heading,
    int linesBefore,
    boolean titled) {
  static final int LINES_SEARCHED = 50;
  private static final int MAX_COLUMNS = 4096;
  private static final List<String> USUAL_DELIMITERS = List.of(",", ";", "\t", "|");
  private static final Pattern EXCEL_HINT = Pattern.compile("(?i)\"?sep=(.)\"?[,;\\t]*");
  private static final Pattern NOISE = Pattern.compile("[\\h\\v_\\-\\uFEFF]");
  private static final Pattern WRAP = Pattern.compile(" ?[\\r\\n]\\s*");
  private static final Pattern FIGURE =
      Pattern.compile("[-+ ]*\\d[-+\\d.,:/ ]*(T\\d[-+\\d.,:]*Z?)?");

  private record Candidate(int line, int end, String delimiter, List<String> fields, long known) {}

  /**
   * Finds the header: the first line among those that name the most expected columns.
   *
   * @param top the file's first lines, after those that the spec skips
   * @param expected the known column names; for a file without a header, all of them in order
   */
  static TextLayout of(
      TopLines top,
      TextOptions options,
      List<String> expected,
      Function<String, MigrationException> failure) {
    List<String> lines = top.lines();
    Matcher hint = EXCEL_HINT.matcher(lines.isEmpty() ? "" : lines.get(0));
    int start = hint.matches() ? 1 : 0;
    String given =
        options.spec.delimiter() != null
            ? options.spec.delimiter()
            : start == 1 ? hint.group(1) : null;
    List<String> delimiters =
        given != null
            ? List.of(given)
            : USUAL_DELIMITERS.stream().filter(usual -> usual.indexOf(options.quote) < 0).toList();
    if (!options.header()) {
      return new TextLayout(
          requireNonNullElse(given, options.escapes ? "\t" : delimiters.get(0)),
          false,
          expected,
          List.of(),
          start,
          false);
    }
    Set<String> keys = expected.stream().map(TextLayout::key).collect(Collectors.toSet());
    Candidate best = null;
    for (int line = start;
        line < lines.size() && (best == null || best.known() < keys.size());
        line++) {
      for (String delimiter : lines.get(line).isBlank() ? List.<String>of() : delimiters) {
        TopLines.Row row = top.row(line, options.parser(delimiter));
        List<String> fields = row.fields();
        long known = known(fields, keys);
        if (best == null
            || known > best.known()
            || (line == best.line()
                && known == best.known()
                && fields.size() > best.fields().size())) {
          best = new Candidate(line, row.end(), delimiter, fields, known);
        }
      }
    }
    if (best == null) {
      return new TextLayout(delimiters.get(0), false, List.of(), List.of(), lines.size(), false);
    }
    if (best.fields().isEmpty() || (best.known() == 0 && !keys.isEmpty())) {
      throw failure.apply(
          "none of its first %d lines names a column of the target table or the spec, such as %s. Check files.delimiter, quote, encoding and skipLines; if it has no header, set files.header: false"
              .formatted(LINES_SEARCHED, expected.isEmpty() ? "id" : expected.get(0)));
    }
    if (keys.isEmpty() && best.fields().stream().anyMatch(FIGURE.asMatchPredicate())) {
      throw failure.apply(
          "its first line has a number or a date, so it may be a row. If it is the header, name one of its columns under columns; if there is none, set files.header: false");
    }
    if (keys.isEmpty()) {
      refuseTitle(
          top,
          best,
          best.fields().size() == 1 ? delimiters : List.of(best.delimiter()),
          options,
          failure);
    }
    boolean titled = false;
    for (int line = start; line < best.line(); ) {
      int above = line;
      TopLines.Row row = top.row(above, options.parser(best.delimiter()));
      line = row.end() <= best.line() ? row.end() : above + 1;
      List<String> fields = row.fields();
      long filled = fields.stream().filter(field -> !field.isBlank()).count();
      // "At least as wide", because the header or this line may end in an extra delimiter.
      boolean asWide = fields.size() >= width(best.fields());
      if ((asWide
          && filled >= Math.min(2, best.fields().size())
          && (filled <= best.fields().size())
          && !lines.get(above).isBlank())) {
        throw failure.apply(
            "a line above its header looks like a row. If it is none, set files.skipLines to %d"
                .formatted(best.line() + requireNonNullElse(options.spec.skipLines(), 0)));
      }
      if (delimiters.stream()
          .anyMatch(each -> known(top.row(above, options.parser(each)).fields(), keys) > 1)) {
        throw failure.apply(
            "it has two headers with different columns, as when files are joined. Load them apart; if the lines above the second are no rows, set files.skipLines to %d"
                .formatted(best.line() + requireNonNullElse(options.spec.skipLines(), 0)));
      }
      titled |= filled > 0;
    }
    boolean spaced =
        given == null
            && best.fields().size() > 1
            && !best.fields().get(0).startsWith(" ")
            && best.fields().stream().skip(1).allMatch(field -> field.startsWith(" "));
    CsvReader.CsvReaderBuilder parser =
        options.parser(best.delimiter()).trimWhitespacesAroundQuotes(spaced);
    TopLines.Row header = top.row(best.line(), parser);
    List<String> heading =
        spaced ? header.fields().stream().map(String::strip).toList() : header.fields();
    if (keys.isEmpty() && hasUnits(top.rows(best.line(), parser, 3))) {
      int line = requireNonNullElse(options.spec.skipLines(), 0) + header.end() + 1;
      throw failure.apply(
          "line %1$d may be units or a second header, since it has text only where the next line has numbers. If it is, set files.header: false and skipLines: %1$d, and list the columns under columns; if it is a row, name one of the columns there"
              .formatted(line));
    }
    int width = width(heading);
    if (width < heading.size()) {
      // A blank at the end of the header is a column if it has values, or if it is expected.
      for (TopLines.Row row : top.rows(best.line(), parser, Integer.MAX_VALUE)) {
        width =
            row.fields().size() == heading.size() ? Math.max(width, width(row.fields())) : width;
      }
      for (int column = width + 1; column <= heading.size(); column++) {
        width = keys.contains("column" + column) ? column : width;
      }
    }
    return new TextLayout(
        best.delimiter(),
        spaced,
        names(heading.subList(0, width), expected, failure),
        heading,
        header.end(),
        titled);
  }

  /** Stops if no known name confirms the first line, and a wider table starts below it. */
  private static void refuseTitle(
      TopLines top,
      Candidate first,
      List<String> delimiters,
      TextOptions options,
      Function<String, MigrationException> failure) {
    int width = width(first.fields());
    for (String delimiter : delimiters) {
      List<TopLines.Row> table =
          top.rows(first.line(), options.parser(delimiter), LINES_SEARCHED).stream()
              .dropWhile(row -> row.line() < first.end() || width(row.fields()) <= width)
              .filter(row -> !row.fields().stream().allMatch(String::isBlank))
              .toList();
      if (table.isEmpty()) {
        continue;
      }
      TopLines.Row header = table.get(0);
      long alike =
          table.stream().filter(row -> row.fields().size() == header.fields().size()).count();
      if (2 * alike > table.size()
          && (alike > 1 || header.line() == first.end())
          && (width == 1 || header.fields().stream().noneMatch(FIGURE.asMatchPredicate()))) {
        int skipped = requireNonNullElse(options.spec.skipLines(), 0);
        throw failure.apply(
            "line %d may be a title, since line %d has more fields. If it is, set files.skipLines to %d; if it is the header, name one of its columns under columns"
                .formatted(
                    skipped + first.line() + 1,
                    skipped + header.line() + 1,
                    skipped + header.line()));
      }
    }
  }

  /** Whether the line below the header starts blank, and has text only above numbers. */
  private static boolean hasUnits(List<TopLines.Row> rows) {
    if (rows.size() < 3) {
      return false;
    }
    List<String> units = rows.get(1).fields();
    List<String> next = rows.get(2).fields();
    return units.size() == next.size()
        && units.get(0).isBlank()
        && width(units) > 1
        && units.stream()
            .noneMatch(
                unit ->
                    unit.chars().anyMatch(Character::isDigit) || unit.equals(TextOptions.COPY_NULL))
        && IntStream.range(0, units.size())
            .allMatch(at -> units.get(at).isBlank() || FIGURE.matcher(next.get(at)).matches());
  }

  private static List<String> names(
      List<String> heading, List<String> expected, Function<String, MigrationException> failure) {
    if (heading.size() > MAX_COLUMNS) {
      throw failure.apply(
          "it has more than %d columns. Check files.delimiter".formatted(MAX_COLUMNS));
    }
    Map<String, List<String>> byKey =
        expected.stream().collect(Collectors.groupingBy(TextLayout::key));
    Set<String> names = new LinkedHashSet<>();
    for (String field : heading) {
      String written =
          field.isBlank()
              ? "column" + (names.size() + 1)
              : WRAP.matcher(field.strip()).replaceAll(" ");
      List<String> alike = byKey.getOrDefault(key(written), List.of(written));
      List<String> spellings = NameMatcher.spellings(written, alike);
      // If no spelling matches, accept a name that differs in spaces or underscores, provided that
      // only one does.
      String name =
          !spellings.isEmpty()
              ? spellings.get(0)
              : NameMatcher.spellings(alike.get(0).toUpperCase(Locale.ROOT), alike).size()
                      == alike.size()
                  ? alike.get(0)
                  : written;
      if (!TextFile.decoded(name)) {
        throw failure.apply(TextFile.UNDECODED);
      }
      if (!names.add(name)) {
        throw failure.apply(
            "field %d of its header repeats an earlier name. Rename one"
                .formatted(names.size() + 1));
      }
    }
    return List.copyOf(names);
  }

  private static long known(List<String> fields, Set<String> keys) {
    return fields.stream().map(TextLayout::key).distinct().filter(keys::contains).count();
  }

  /** The number of header fields, not counting blank ones at the end. */
  static int width(List<String> heading) {
    int width = heading.size();
    while (width > 1 && heading.get(width - 1).isBlank()) {
      width--;
    }
    return width;
  }

  /** Whether a record repeats the header. The record must have a field for each name. */
  boolean repeatedBy(List<String> fields) {
    if (heading.isEmpty()) {
      return false;
    }
    String first = heading.get(0).strip();
    if (names.size() == 1) {
      return fields.get(0).replace("\uFEFF", "").strip().equals(first);
    }
    for (int field = 1; field < names.size(); field++) {
      if (!fields.get(field).strip().equalsIgnoreCase(heading.get(field).strip())) {
        return false;
      }
    }
    // A byte-order mark may come before the first field, as when files are concatenated.
    return key(fields.get(0)).replace("\"", "").endsWith(key(first));
  }

  private static String key(String name) {
    return NOISE
        .matcher(Normalizer.normalize(name, Normalizer.Form.NFC))
        .replaceAll("")
        .toLowerCase(Locale.ROOT);
  }
}
