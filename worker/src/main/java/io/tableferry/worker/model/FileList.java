package io.tableferry.worker.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.FilesSpec;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The files of one source table at the time of planning, and their common columns.
 *
 * @param folderColumns the last columns, whose values come from folder names
 * @param unsupported the type of each column that cannot be read, by column name
 * @param alike whether all files have the same columns in the same order
 */
public record FileList(
    FilesSpec spec,
    FilesSpec.Format format,
    List<Entry> entries,
    List<Column> columns,
    List<String> folderColumns,
    Map<String, String> unsupported,
    boolean alike) {
  /** The declared type of a text file's column, which is parsed as the target column's type. */
  public static final String TEXT = "text";

  /**
   * One version of a file.
   *
   * @param rows the row count from the file's footer; for a text file, an estimate
   * @param bytes the approximate uncompressed size
   * @param pieces how many parts can be read separately: the number of row groups, or else 1
   * @param changeTime the ctime of a file in a mounted folder; null in an earlier release's plan
   */
  public record Entry(
      String name,
      long size,
      String version,
      long rows,
      long bytes,
      int pieces,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String changeTime) {
    private Entry withoutChangeTime() {
      return new Entry(name, size, version, rows, bytes, pieces, null);
    }
  }

  /** Whether a copy of these files can resume with the other list. */
  public boolean serves(@Nullable FileList other) {
    return other != null && (equals(other) || equals(other.withoutChangeTimes()));
  }

  private FileList withoutChangeTimes() {
    List<Entry> bare = entries.stream().map(Entry::withoutChangeTime).toList();
    return new FileList(spec, format, bare, columns, folderColumns, unsupported, alike);
  }

  public FileList withColumns(List<Column> typed) {
    return new FileList(spec, format, entries, typed, folderColumns, unsupported, alike);
  }

  public SizeEstimate size() {
    return new SizeEstimate(
        entries.stream().mapToLong(Entry::rows).sum(),
        entries.stream().mapToLong(Entry::bytes).sum());
  }

  /**
   * Groups the files, or their row groups, into at most {@code count} partitions of about equal
   * size.
   */
  public Partitions cut(int count) {
    List<Long> weights =
        entries.stream()
            .flatMap(
                file ->
                    Collections.nCopies(file.pieces(), file.bytes() / file.pieces() + 1).stream())
            .toList();
    return new Partitions.ByFile(EvenSplit.of(weights, count).starts());
  }

  /** A range of one file's row groups, or the whole file. {@code to} is excluded. */
  public record Part(Entry file, int from, int to) {}

  /** The file parts in one slice from {@link #cut}. A null slice means all files. */
  public List<Part> parts(@Nullable Slice slice) {
    Slice.Parts range =
        slice instanceof Slice.Parts parts ? parts : new Slice.Parts(null, null, "");
    int from = requireNonNullElse(range.from(), 0);
    int to = requireNonNullElse(range.to(), Integer.MAX_VALUE);
    List<Part> found = new ArrayList<>();
    int first = 0;
    for (Entry file : entries) {
      if (first < to && first + file.pieces() > from) {
        found.add(new Part(file, Math.max(0, from - first), Math.min(file.pieces(), to - first)));
      }
      first += file.pieces();
    }
    return found;
  }

  /** The file settings that decide which rows are read, for {@link LedgerKeys#ofCopy}. */
  Map<String, String> definition() {
    Map<String, String> fields = new TreeMap<>();
    new ObjectMapper()
        .convertValue(spec, new TypeReference<Map<String, Object>>() {})
        .forEach((name, value) -> fields.put("files." + name, value.toString()));
    fields.remove("files.inPlace");
    return fields;
  }
}
