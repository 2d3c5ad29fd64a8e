package io.tableferry.worker.engine.files;

import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.csv.TextFile;
import io.tableferry.worker.support.csv.TextOptions;
import io.tableferry.worker.support.parquet.ParquetFile;
import io.tableferry.worker.support.staging.OrcFooter;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What a file's header or footer says. An empty text file has no columns.
 *
 * @param unsupported the type of each column that cannot be read, by column name
 * @param allNull the names of the columns that are known to hold only NULL
 */
record FileHeader(
    FileList.Entry entry,
    List<Column> columns,
    Map<String, String> unsupported,
    boolean titled,
    Set<String> allNull) {

  static FileHeader ofParquet(FileStore store, StoredFile file) {
    ParquetFile parquet = ParquetFile.open(file.input(store), file.name());
    long bytes = parquet.rowGroups().stream().mapToLong(group -> group.getTotalByteSize()).sum();
    List<Column> columns = parquet.withNested();
    Map<String, String> unsupported = new TreeMap<>(parquet.unsupported());
    columns.forEach(column -> unsupported.remove(column.name()));
    return new FileHeader(
        entry(file, parquet.rowCount(), bytes, Math.max(1, parquet.rowGroups().size())),
        columns,
        unsupported,
        false,
        parquet.allNull());
  }

  static FileHeader ofOrc(FileStore store, StoredFile file) {
    OrcFooter footer = OrcFooter.of(store, file);
    return new FileHeader(
        entry(file, footer.rows(), file.size(), 1),
        footer.columns(),
        footer.unsupported(),
        false,
        Set.of());
  }

  static FileHeader ofText(
      FileStore store, StoredFile file, TextOptions options, List<String> names) {
    try (TextFile text = TextFile.peek(store, file, options, names)) {
      SizeEstimate size = text.estimate();
      return new FileHeader(
          entry(file, size.rows(), size.bytes(), 1),
          text.layout().names().stream().map(FileHeader::untyped).toList(),
          Map.of(),
          text.layout().titled(),
          Set.of());
    }
  }

  private static FileList.Entry entry(StoredFile file, long rows, long bytes, int pieces) {
    return new FileList.Entry(
        file.name(), file.size(), file.version(), rows, bytes, pieces, file.changeTime());
  }

  static Column untyped(String name) {
    return new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR), true, FileList.TEXT);
  }

  FileHeader with(List<Column> otherColumns, Map<String, String> otherUnsupported) {
    return new FileHeader(entry, otherColumns, otherUnsupported, titled, allNull);
  }

  String name() {
    return entry.name();
  }

  List<String> columnNames() {
    return columns.stream().map(Column::name).toList();
  }

  /** The file's own spellings of a column's name. Empty if it lacks the column. */
  List<String> spellings(String column) {
    return NameMatcher.spellings(column, columnNames());
  }
}
