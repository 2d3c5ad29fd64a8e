package io.tableferry.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import org.jspecify.annotations.Nullable;

/** The files that hold one table's rows. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record FilesSpec(
    @JsonPropertyDescription(
            "A file, a folder or a pattern, relative to the connection's url. * matches any text within a name, and ** matches any number of folders.")
        @Required
        @Size(min = 1, max = 1024)
        String path,
    @JsonPropertyDescription("Parquet, Delimited or Orc. Default: by the files' extension.")
        @Nullable Format format,
    @JsonPropertyDescription(
            "If false, workers read and stage the files, even if the warehouse could load them directly.")
        @Nullable Boolean inPlace,
    @JsonPropertyDescription(
            "The field separator of a text file. Default: the comma, semicolon, tab or vertical bar that is found in its header.")
        @Size(min = 1, max = 8)
        @Nullable String delimiter,
    @JsonPropertyDescription(
            "The quote character of a text file, or an empty text if the file is never quoted. Default: the double quote; none with rowTerminator or escape: Backslash.")
        @Size(max = 1)
        @Nullable String quote,
    @JsonPropertyDescription(
            "If false, a text file has no header line, and its fields are the target table's columns in order.")
        @Nullable Boolean header,
    @JsonPropertyDescription("How many lines to skip at the top of each text file.")
        @Min(0)
        @Max(10000)
        @Nullable Integer skipLines,
    @JsonPropertyDescription(
            "The text that means NULL when it is not in quotes. Default: an empty field.")
        @Size(max = 32)
        @Nullable String nullText,
    @JsonPropertyDescription(
            "If true, nullText also means NULL when it is in quotes. Set this for files that quote every field.")
        @Nullable Boolean quotedNulls,
    @JsonPropertyDescription(
            "Whether to keep or skip a row of a text file whose fields are all empty. Default: such a row fails the table.")
        @Nullable EmptyRows emptyRows,
    @JsonPropertyDescription(
            "The encoding of a text file that has no byte-order mark, such as UTF-16LE or windows-1252. Default: UTF-8.")
        @Size(min = 1, max = 40)
        @Nullable String encoding,
    @JsonPropertyDescription(
            "The format of dates in a text file, such as dd.MM.yyyy or M/d/yyyy. Default: yyyy-MM-dd.")
        @Size(min = 1, max = 64)
        @Nullable String dateFormat,
    @JsonPropertyDescription(
            "The format of timestamps in a text file, such as M/d/yyyy h:mm a. Default: a date, and then a time of the 24-hour clock.")
        @Size(min = 1, max = 64)
        @Nullable String timestampFormat,
    @JsonPropertyDescription("The decimal separator of numbers in a text file. Default: the point.")
        @Size(min = 1, max = 1)
        @Nullable String decimalSeparator,
    @JsonPropertyDescription("The thousands separator of numbers in a text file. Default: none.")
        @Size(min = 1, max = 1)
        @Nullable String thousandsSeparator,
    @JsonPropertyDescription(
            "The text that ends each row of a text file that is never quoted, as bcp writes it. Default: any line break.")
        @Size(min = 1, max = 10)
        @Nullable String rowTerminator,
    @JsonPropertyDescription(
            "Backslash reads a text file as the text format of PostgreSQL's COPY. None reads a backslash as plain text. Default: a field that looks escaped fails the table.")
        @Nullable Escape escape,
    @JsonPropertyDescription(
            "Whether to keep or skip the totals at the end of a text file, and its subtotals. Default: such a row fails the table.")
        @Nullable TotalRows totalRows,
    @JsonPropertyDescription(
            "The first of the 100 years that yy means in dateFormat and timestampFormat. With 1950, 50 is 1950 and 49 is 2049.")
        @Min(1)
        @Max(9900)
        @Nullable Integer twoDigitYearsFrom) {

  /** The files at this path, with default settings. */
  public static FilesSpec at(String path) {
    return new FilesSpec(
        path, null, null, null, null, null, null, null, null, null, null, null, null, null, null,
        null, null, null, null);
  }

  public enum Format {
    Parquet,
    Delimited,
    Orc;

    /** Whether each file states its own row count, as in a footer. */
    public boolean hasRowCount() {
      return this != Delimited;
    }
  }

  /** What a backslash means in a text file. */
  public enum Escape {
    Backslash,
    None
  }

  /** What to do with a row that has a label such as Total, and then only numbers. */
  public enum TotalRows {
    Keep,
    Skip
  }

  /** What to do with a row of empty fields: it may be all NULLs, or a spreadsheet's blank line. */
  public enum EmptyRows {
    Keep,
    Skip
  }
}
