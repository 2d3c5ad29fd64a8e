package io.tableferry.worker.support.csv;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The start of a text file, which can be parsed from any of its first lines. */
final class TopLines {
  private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");

  private final String text;
  private final int[] starts;
  private final TextOptions options;

  /** A record that starts on {@code line}, counted from 0. The next one starts on {@code end}. */
  record Row(int line, int end, List<String> fields) {}

  TopLines(String text, TextOptions options) {
    this.text = text;
    this.options = options;
    starts =
        IntStream.concat(
                IntStream.of(0), LINE_BREAK.matcher(text).results().mapToInt(MatchResult::end))
            .limit(TextLayout.LINES_SEARCHED + 1)
            .toArray();
  }

  List<String> lines() {
    return text.lines().limit(TextLayout.LINES_SEARCHED).toList();
  }

  /** The record that starts on a line. It has no fields if it is malformed. */
  Row row(int line, CsvReader.CsvReaderBuilder parser) {
    List<Row> rows = rows(line, parser, 1);
    return rows.isEmpty() ? new Row(line, line + 1, List.of()) : rows.get(0);
  }

  /** At most {@code limit} records from a line on, up to the first that is malformed. */
  List<Row> rows(int line, CsvReader.CsvReaderBuilder parser, int limit) {
    List<Row> rows = new ArrayList<>();
    try {
      Iterator<CsvRecord> records = parser.ofCsvRecord(text.substring(starts[line])).iterator();
      for (int at = line; rows.size() < limit && records.hasNext(); ) {
        List<String> fields = records.next().getFields();
        int end = at + 1 + (int) LINE_BREAK.matcher(String.join(" ", fields)).results().count();
        rows.add(
            new Row(
                at,
                end,
                options.translated ? fields.stream().map(EscapedText::unescape).toList() : fields));
        at = end;
      }
      return rows;
    } catch (CsvParseException e) {
      // The text may end within a record. Reading the rows reports a fault that is real.
      return rows;
    }
  }
}
