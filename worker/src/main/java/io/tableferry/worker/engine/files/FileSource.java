package io.tableferry.worker.engine.files;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Preconditions;
import com.google.common.base.Suppliers;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.FileTables;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceCatalog;
import io.tableferry.worker.spi.SourceStatistics;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import io.tableferry.worker.spi.Throttle;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.csv.TextFile;
import io.tableferry.worker.support.csv.TextOptions;
import io.tableferry.worker.support.csv.TextRows;
import io.tableferry.worker.support.parquet.ParquetFile;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Files as a source. Reads exactly the file versions that the plan lists, and runs no SQL. */
public final class FileSource implements Source, SourceCatalog, SourceStatistics {
  private final ConnectionSpec connection;
  private final Supplier<FileStore> store;

  public FileSource(ConnectionSpec connection, Secrets secrets) {
    this.connection = connection;
    this.store = Suppliers.memoize(() -> FileStore.open(connection, secrets));
  }

  @Override
  public SourceCatalog catalog() {
    return this;
  }

  @Override
  public SourceStatistics statistics() {
    return this;
  }

  @Override
  public Optional<FileTables> fileTables() {
    return Optional.of(new FileCatalog(store.get()));
  }

  @Override
  public String address() {
    return connection.url().replaceFirst("/+$", "");
  }

  @Override
  public TypeTable types() {
    return new TypeTable();
  }

  @Override
  public List<String> schemas() {
    return List.of();
  }

  @Override
  public List<Entry> entries(String schema) {
    return List.of();
  }

  @Override
  public SourceTable describe(SourceRelation relation) {
    FileList files = requireNonNull(relation.files());
    return SourceTable.ofColumns(files.columns(), files.unsupported());
  }

  /** There is nothing to check, since planning has already read each file's header or footer. */
  @Override
  public void check(RowSelection rows, List<Column> columns) {}

  @Override
  public SizeEstimate estimate(RowSelection rows, List<Column> columns) {
    return files(rows).size();
  }

  @Override
  public StorageLayout layout(SourceRelation relation, SourceTable shape) {
    return StorageLayout.ofView(true);
  }

  /** Adds up the row counts in the files' footers. The selection must consist of whole files. */
  @Override
  public long count(RowSelection rows) {
    FileList files = files(rows);
    Preconditions.checkState(files.format().hasRowCount(), "text is counted only by reading it");
    return files.parts(rows.range()).stream().mapToLong(part -> part.file().rows()).sum();
  }

  @Override
  public RowReader read(RowSelection rows, List<Column> columns) {
    return Throttle.of(connection, readParts(rows, columns));
  }

  private RowReader readParts(RowSelection rows, List<Column> columns) {
    FileList files = files(rows);
    Iterator<FileList.Part> parts = files.parts(rows.range()).iterator();
    return new RowReader() {
      private @Nullable RowReader open;

      @Override
      public boolean read(Batch batch) {
        batch.clear();
        while (open == null || !open.read(batch)) {
          close();
          if (!parts.hasNext()) {
            return false;
          }
          FileList.Part part = parts.next();
          RowReader fileRows = reader(files, part, inFiles(files, columns));
          open = new FolderValues(fileRows, files, part.file().name(), columns);
        }
        return true;
      }

      @Override
      public void close() {
        if (open != null) {
          open.close();
          open = null;
        }
      }
    };
  }

  private RowReader reader(FileList files, FileList.Part part, List<Column> columns) {
    StoredFile file = stored(part.file());
    return switch (files.format()) {
      case Parquet -> {
        ParquetFile parquet = ParquetFile.open(file.input(store.get()), file.name());
        List<String> own = parquet.withNested().stream().map(Column::name).toList();
        List<Column> asSpelt =
            columns.stream()
                .map(
                    column ->
                        column.renamed(
                            NameMatcher.spellings(column.name(), own).stream()
                                .findFirst()
                                .orElse(column.name())))
                .toList();
        yield parquet.readAs(asSpelt, part.from(), Math.min(part.to(), parquet.rowGroups().size()));
      }
      case Delimited -> {
        TextOptions options = new TextOptions(files.spec());
        List<String> names = inFiles(files, files.columns()).stream().map(Column::name).toList();
        yield new TextRows(TextFile.open(store.get(), file, options, names), options, columns);
      }
      case Orc ->
          throw new MigrationException(
              Reason.InvalidSpec,
              "only the warehouse reads ORC, so its rows cannot be compared or sampled.");
    };
  }

  private static List<Column> inFiles(FileList files, List<Column> columns) {
    return columns.stream()
        .takeWhile(column -> !files.folderColumns().contains(column.name()))
        .toList();
  }

  static StoredFile stored(FileList.Entry entry) {
    return new StoredFile(entry.name(), entry.size(), entry.version(), entry.changeTime());
  }

  private static FileList files(RowSelection rows) {
    return requireNonNull(rows.relation().files());
  }

  @Override
  public Snapshots snapshots() {
    return () -> SourceTime.of(Instant.now());
  }

  @Override
  public void close() {}
}
