package io.tableferry.worker.engine.files;

import static java.util.stream.Collectors.toSet;

import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.support.parquet.ParquetFile;
import io.tableferry.worker.support.parquet.Widening;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Finds the columns of a table whose Parquet files have gained columns or widened their types. */
final class ParquetColumns {
  private record Found(FileHeader file, Column column) {}

  private ParquetColumns() {}

  static FileHeader fullest(List<FileHeader> files) {
    return Collections.min(files, Comparator.comparingInt(file -> -file.columns().size()));
  }

  /**
   * If no file has all the columns, marks the nested ones that only some files have as unsupported.
   * The spec must then omit them, so no NULL can hide a renamed column.
   */
  static List<FileHeader> withoutStrayNested(List<FileHeader> files) {
    FileHeader fullest = fullest(files);
    Set<String> names =
        files.stream().flatMap(file -> file.columnNames().stream()).collect(toSet());
    if (names.stream().noneMatch(name -> fullest.spellings(name).isEmpty())) {
      return files;
    }
    Set<String> stray =
        names.stream()
            .filter(name -> files.stream().anyMatch(file -> file.spellings(name).isEmpty()))
            .collect(toSet());
    List<FileHeader> narrowed = new ArrayList<>();
    for (FileHeader file : files) {
      List<Column> kept = new ArrayList<>();
      Map<String, String> unsupported = new TreeMap<>(file.unsupported());
      for (Column column : file.columns()) {
        if (ParquetFile.isNested(column) && stray.contains(column.name())) {
          unsupported.put(
              column.name(),
              column.declaration() + " (in only some files, and no file has all the columns)");
        } else {
          kept.add(column);
        }
      }
      narrowed.add(file.with(kept, unsupported));
    }
    return narrowed;
  }

  /**
   * One file must have all the columns. Otherwise a column may have been renamed, or the files may
   * be of different tables, and NULLs would hide that.
   */
  static List<Column> of(List<FileHeader> files, Consumer<String> notes) {
    FileHeader fullest = fullest(files);
    List<List<Found>> found = new ArrayList<>();
    fullest.columns().forEach(column -> found.add(new ArrayList<>()));
    List<String> names = fullest.columnNames();
    for (FileHeader file : files) {
      List<String> own = file.columnNames();
      for (Column column : file.columns()) {
        List<String> spellings = NameMatcher.spellings(column.name(), names);
        if (spellings.size() != 1
            || !NameMatcher.spellings(spellings.get(0), own).equals(List.of(column.name()))) {
          throw FileCatalog.differs(
              "%s has a column %s that is not in %s, and no file has all the columns."
                  .formatted(file.name(), column.name(), fullest.name()));
        }
        found.get(names.indexOf(spellings.get(0))).add(new Found(file, column));
      }
      // The reader matches names in the same way, and would read one column for two.
      if (names.stream().filter(name -> !NameMatcher.spellings(name, own).isEmpty()).count()
          > own.size()) {
        throw FileCatalog.differs(
            "%s has columns whose names differ only in letter case, and %s lacks one of them."
                .formatted(fullest.name(), file.name()));
      }
    }
    List<Column> columns = new ArrayList<>();
    for (int index = 0; index < names.size(); index++) {
      int lacking = files.size() - found.get(index).size();
      if (lacking > 0) {
        notes.accept(
            "column %s is missing from %d of the %d files, and is NULL in their rows."
                .formatted(names.get(index), lacking, files.size()));
      }
      columns.add(merged(names.get(index), found.get(index), lacking > 0));
    }
    return columns;
  }

  /** See {@link io.tableferry.worker.spi.FileTables#adapted}. */
  static Column adapted(Column column, Column target, BooleanSupplier holdsOnlyNull) {
    ColumnType to = target.type();
    if (ParquetFile.isNested(column)) {
      return to.ownName().endsWith("[]") && column.declaration().endsWith("LIST")
          ? new Column(column.name(), to, column.nullable(), column.declaration())
          : column;
    }
    return !Conversion.possible(column.type(), to) && holdsOnlyNull.getAsBoolean()
        ? new Column(column.name(), to, true, ParquetFile.NO_TYPE)
        : column;
  }

  private static Column merged(String name, List<Found> found, boolean lacking) {
    boolean nullable = lacking || found.stream().anyMatch(each -> each.column().nullable());
    // Writers give any type to a column that holds only NULL, so that type does not count.
    List<Found> typed =
        found.stream()
            .filter(each -> !each.file().allNull().contains(each.column().name()))
            .toList();
    Found widest =
        typed.isEmpty()
            ? found.stream()
                .filter(each -> !each.column().declaration().equals(ParquetFile.NO_TYPE))
                .findFirst()
                .orElse(found.get(0))
            : typed.get(0);
    Column column = widest.column();
    for (Found each : typed) {
      Optional<ColumnType> type = Widening.common(column, each.column());
      if (type.isEmpty()) {
        throw FileCatalog.differs(
            "%s has column %s as %s, which is %s in %s."
                .formatted(
                    each.file().name(),
                    name,
                    each.column().declaration(),
                    widest.column().declaration(),
                    widest.file().name()));
      }
      if (!type.get().equals(column.type())) {
        boolean own = type.get().equals(each.column().type());
        column =
            new Column(
                name,
                type.get(),
                nullable,
                (own ? "" : column.declaration() + " and ") + each.column().declaration());
        widest = each;
      }
    }
    return new Column(name, column.type(), nullable, column.declaration());
  }
}
