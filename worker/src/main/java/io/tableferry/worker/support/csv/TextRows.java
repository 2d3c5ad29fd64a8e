package io.tableferry.worker.support.csv;

import io.tableferry.api.FilesSpec;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import java.util.List;

/** Reads the rows of one text file, and parses each field as its column's type. */
public final class TextRows implements RowReader {
  private final TextFile file;
  private final TextOptions options;
  private final TextValues values;
  private final Ambiguities ambiguities;
  private final List<Column> columns;
  private final int[] positions;
  private final int width;
  private final String originPrefix;
  private final String nullText;
  private final boolean quotedNulls;

  /** How many fields the first row has. If that row ends in an extra delimiter, all rows must. */
  private int fieldsPerRow;

  public TextRows(TextFile file, TextOptions options, List<Column> columns) {
    this.file = file;
    this.options = options;
    this.values = new TextValues(options);
    this.columns = columns;
    List<String> names = file.layout().names();
    width = names.size();
    originPrefix = file.name() + ", line";
    positions = columns.stream().mapToInt(column -> names.indexOf(column.name())).toArray();
    nullText = options.nullText;
    ambiguities = new Ambiguities(file, options);
    quotedNulls = Boolean.TRUE.equals(options.spec.quotedNulls());
  }

  @Override
  public boolean read(Batch batch) {
    batch.clear();
    while (!batch.full()) {
      TextFile.Fields record = file.next();
      if (record == null) {
        ambiguities.refuseTotals();
        break;
      }
      if (isRow(record)) {
        for (int column = 0; column < positions.length; column++) {
          set(
              columns.get(column).type(),
              record.values.get(positions[column]),
              record.quoted.get(positions[column]),
              batch.column(column));
        }
        batch.setOrigin(originPrefix, file.line());
        batch.endRow();
      }
    }
    return batch.size() > 0;
  }

  private boolean isRow(TextFile.Fields record) {
    List<String> fields = record.values;
    if ((record.quoted.isEmpty() || (quotedNulls && fields.size() > 1)) && blankFrom(0, fields)) {
      if ((fields.size() == 1 && width != 1)
          || options.spec.emptyRows() == FilesSpec.EmptyRows.Skip) {
        return false;
      }
      // A database, unlike a spreadsheet, writes no unused lines.
      if (options.spec.emptyRows() == null && !options.translated) {
        throw file.failureHere(
            "every field is empty. Set files.emptyRows to Skip if such lines are unused, or to Keep if they are rows of NULLs");
      }
    }
    if (record.endsCopyData) {
      throw file.failureHere(
          "it is the \\. that ends the rows in a dump of PostgreSQL. Remove it and the lines below it");
    }
    if (width == 0) {
      throw file.failureHere(
          "its first %d lines are blank. Set files.skipLines".formatted(TextLayout.LINES_SEARCHED));
    }
    if (ambiguities.skipsAsTotals(fields)) {
      return false;
    }
    if (fields.size() == file.layout().heading().size() && !blankFrom(width, fields)) {
      throw file.failureHere(
          "it has a value in a column that has no name in the header. Name the column there, or list it under columns as column%d"
              .formatted(TextLayout.width(fields)));
    }
    if (fieldsPerRow == 0) {
      fieldsPerRow =
          fields.size() >= width && blankFrom(width, fields) && !maySplitNumber(fields)
              ? fields.size()
              : width;
    }
    if (fields.size() != fieldsPerRow || !blankFrom(width, fields)) {
      throw file.failureHere(
          "the number of fields is %d, where %d are expected. Check files.delimiter, quote each field that holds it or a line break, and remove totals and notes; to skip a title, set files.skipLines"
              .formatted(fields.size(), fields.size() == fieldsPerRow ? width : fieldsPerRow));
    }
    if (file.layout().repeatedBy(fields)) {
      throw file.failureHere(
          "it repeats the header, as when files are joined. Remove it, or load the files as they were; if it is a row, set files.header: false and skipLines");
    }
    ambiguities.checkFields(record);
    return true;
  }

  /**
   * Whether an extra field may be half of a number. An unquoted 2,5 splits in two, and if the row's
   * last field is empty, the row only seems to end in an extra delimiter.
   */
  private boolean maySplitNumber(List<String> fields) {
    String delimiter = file.layout().delimiter();
    return fields.size() > file.layout().heading().size()
        && (delimiter.equals(options.spec.decimalSeparator())
            || delimiter.equals(options.spec.thousandsSeparator()));
  }

  private static boolean blankFrom(int first, List<String> fields) {
    for (int field = first; field < fields.size(); field++) {
      if (!fields.get(field).isBlank()) {
        return false;
      }
    }
    return true;
  }

  private void set(ColumnType type, String field, boolean quoted, ColumnVector into) {
    if (!TextFile.decoded(field)) {
      throw file.failureHere(TextFile.UNDECODED);
    }
    boolean text = type.family() == ColumnType.Family.TEXT;
    String value = text ? field : field.strip();
    // Only text and binary values can be empty. For those, quotes tell an empty value from NULL.
    boolean isNull =
        (text || type.family() == ColumnType.Family.BYTES)
            ? (!quoted || quotedNulls) && value.equals(nullText)
            : value.isEmpty() || value.equals(nullText);
    if (isNull) {
      into.setNull();
    } else {
      values.set(type, value, into);
    }
  }

  @Override
  public void close() {
    file.close();
  }
}
