package io.tableferry.worker.model;

import static java.util.Objects.requireNonNullElse;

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
 * The files of one table as they were listed, and the columns that they share.
 *
 * @param folderColumns the last of the columns, whose values are in the names of folders
 * @param unsupported what each other column is, by name
 * @param alike whether all files have the very same columns, in the same order
 */
public record FileList(
    FilesSpec spec,
    FilesSpec.Format format,
    List<Entry> entries,
    List<Column> columns,
    List<String> folderColumns,
    Map<String, String> unsupported,
    boolean alike) {
  /**
   * The declaration of a column whose values are spelt out, and are parsed as its target's type.
   */
  public static final String TEXT = "text";

  /**
   * One version of a file.
   *
   * @param rows from its footer; for text, an estimate
   * @param bytes about how many it has when unpacked
   * @param pieces how many parts of it can be read apart: its row groups, or else one
   */
  public record Entry(String name, long size, String version, long rows, long bytes, int pieces) {}

  public FileList withColumns(List<Column> typed) {
    return new FileList(spec, format, entries, typed, folderColumns, unsupported, alike);
  }

  public SizeEstimate size() {
    return new SizeEstimate(
        entries.stream().mapToLong(Entry::rows).sum(),
        entries.stream().mapToLong(Entry::bytes).sum());
  }

  /** Whether each file says how many rows it has. */
  public boolean counted() {
    return format != FilesSpec.Format.Delimited;
  }

  /** At most so many runs of pieces, of about equal size. */
  public Partitions cut(int count) {
    List<Long> weights =
        entries.stream()
            .flatMap(
                file ->
                    Collections.nCopies(file.pieces(), file.bytes() / file.pieces() + 1).stream())
            .toList();
    return new Partitions.ByFile(EvenSplit.of(weights, count).starts());
  }

  /** Some of one file's pieces; the last is excluded. */
  public record Part(Entry file, int from, int to) {}

  /** What one of {@link #cut}'s slices holds, or everything for null. */
  public List<Part> parts(@Nullable Slice slice) {
    int from = slice instanceof Slice.Parts parts ? requireNonNullElse(parts.from(), 0) : 0;
    int to =
        slice instanceof Slice.Parts parts
            ? requireNonNullElse(parts.to(), Integer.MAX_VALUE)
            : Integer.MAX_VALUE;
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

  /** What the spec says of which rows these are, for a copy's identity. */
  Map<String, String> definition() {
    Map<String, String> fields = new TreeMap<>();
    new ObjectMapper()
        .convertValue(spec, new TypeReference<Map<String, Object>>() {})
        .forEach((name, value) -> fields.put("files." + name, value.toString()));
    fields.remove("files.inPlace");
    return fields;
  }
}
