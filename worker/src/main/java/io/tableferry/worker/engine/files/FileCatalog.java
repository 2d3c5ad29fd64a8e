package io.tableferry.worker.engine.files;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.tableferry.api.FilesSpec;
import io.tableferry.api.FilesSpec.Format;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.FileTables;
import io.tableferry.worker.support.csv.TextOptions;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lists a table's files, reads their columns, and checks that the files can be one table. */
final class FileCatalog implements FileTables {
  private static final int THREADS = 8;
  private static final Map<Format, Pattern> EXTENSIONS =
      Map.of(
          Format.Parquet, Pattern.compile("(?i)\\.(parquet|parq)$"),
          Format.Orc, Pattern.compile("(?i)\\.orc$"),
          Format.Delimited, Pattern.compile("(?i)\\.(csv|tsv|tab|psv|txt)(\\.gz)?$"));

  /** A file's last extension, with the name of a codec before or after it. */
  private static final Pattern ENDING =
      Pattern.compile(
          "(?i)(?<=.)(\\.(snappy|gz|gzip|zstd|zlib|lz4|lz4raw|br|brotli))?\\.[^.]+(\\.gz)?$");

  private final FileStore store;

  FileCatalog(FileStore store) {
    this.store = store;
  }

  @Override
  public boolean canRead(FileList files) {
    return files.format() != Format.Orc;
  }

  @Override
  public MigrationException unreadable(String inPlaceProblem) {
    return new MigrationException(
        Reason.InvalidSpec,
        "ORC is loaded only by a Synapse pool that reads it from Blob storage, under verify: Count; but %s. Change that, or convert the files to Parquet."
            .formatted(inPlaceProblem));
  }

  @Override
  public Map<String, List<String>> byTableName(FilesSpec spec) {
    Map<String, List<String>> paths = new TreeMap<>();
    for (StoredFile file : new PathPattern(spec.path()).find(store)) {
      String name = file.name().substring(file.name().lastIndexOf('/') + 1);
      paths
          .computeIfAbsent(ENDING.matcher(name).replaceFirst(""), unused -> new ArrayList<>())
          .add(file.name());
    }
    return paths;
  }

  @Override
  public FileList list(
      FilesSpec spec, List<String> expected, List<String> positions, Consumer<String> notes) {
    List<StoredFile> files = new PathPattern(spec.path()).find(store);
    if (files.isEmpty()) {
      throw new MigrationException(
          Reason.TableNotFound,
          "files.path matches no file at %s. Check its spelling and letter case."
              .formatted(store.url(spec.path())));
    }
    Format format = spec.format() != null ? spec.format() : formatOf(files);
    TextOptions text = new TextOptions(spec);
    if (format != Format.Delimited && text.given()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "files has settings for delimited text, but the files are %s. Remove them."
              .formatted(format));
    }
    List<FileHeader> headers =
        inParallel(
            files,
            file ->
                switch (format) {
                  case Parquet -> FileHeader.ofParquet(store, file);
                  case Orc -> FileHeader.ofOrc(store, file);
                  case Delimited ->
                      FileHeader.ofText(store, file, text, text.header() ? expected : positions);
                });
    headers.stream()
        .filter(FileHeader::titled)
        .findFirst()
        .ifPresent(
            header ->
                notes.accept(
                    "the lines above the header of %s, and of any other file, are not rows."
                        .formatted(header.name())));
    List<FileHeader> withColumns =
        headers.stream()
            .filter(header -> !header.columns().isEmpty() || !header.unsupported().isEmpty())
            .toList();
    if (withColumns.isEmpty()) {
      throw new MigrationException(
          Reason.UnreadableFile,
          files.get(0).name()
              + " is empty, without even a header. Check that it was written in full.");
    }
    List<String> declared = declarations(withColumns.get(0));
    boolean alike = withColumns.stream().map(FileCatalog::declarations).allMatch(declared::equals);
    if (format == Format.Parquet) {
      withColumns = withCommonColumns(spec, withColumns, expected, notes);
    }
    FileHeader first = withColumns.get(0);
    // No known column name confirms that these first lines are headers. They may be data rows, so
    // no message may quote them.
    boolean unconfirmedHeaders = format == Format.Delimited && text.header() && expected.isEmpty();
    List<Column> columns = withFolders(spec, first, expected);
    List<String> folderColumns =
        columns.stream().skip(first.columns().size()).map(Column::name).toList();
    Map<String, String> unsupported = new TreeMap<>();
    for (FileHeader header : withColumns) {
      if (unconfirmedHeaders && !sameNames(header, first)) {
        throw differs(
            "%s may have no header (see files.header), since its first line differs from that of %s."
                .formatted(header.name(), first.name()));
      }
      columns = merge(columns, withFolders(spec, header, expected), first, header);
      unsupported.putAll(header.unsupported());
      if (header.columns().size() != first.columns().size()) {
        throw inFolderAndFile(header, first);
      }
    }
    return new FileList(
        spec,
        format,
        headers.stream().map(FileHeader::entry).toList(),
        columns,
        folderColumns,
        unsupported,
        alike);
  }

  private static List<FileHeader> withCommonColumns(
      FilesSpec spec, List<FileHeader> headers, List<String> expected, Consumer<String> notes) {
    headers = ParquetColumns.withoutStrayNested(headers);
    List<Column> common = ParquetColumns.of(headers, notes);
    List<FileHeader> widened = new ArrayList<>();
    for (FileHeader own : headers) {
      FileHeader wide = own.with(common, own.unsupported());
      if (withFolders(spec, own, expected).size() - own.columns().size()
          != withFolders(spec, wide, expected).size() - common.size()) {
        throw inFolderAndFile(own, ParquetColumns.fullest(headers));
      }
      widened.add(wide);
    }
    return widened;
  }

  private static MigrationException inFolderAndFile(FileHeader one, FileHeader other) {
    return differs(
        "%s and %s have the same column, one in a folder name and the other in the file."
            .formatted(one.name(), other.name()));
  }

  @Override
  public Column adapted(FileList files, Column column, Column target) {
    return files.format() == Format.Parquet
        ? ParquetColumns.adapted(
            column,
            target,
            () ->
                inParallel(
                        files.entries().stream().map(FileSource::stored).toList(),
                        file -> FileHeader.ofParquet(store, file))
                    .stream()
                    .allMatch(
                        header -> header.allNull().containsAll(header.spellings(column.name()))))
        : column;
  }

  private static List<Column> withFolders(
      FilesSpec spec, FileHeader header, List<String> expected) {
    List<String> own = header.columnNames();
    return Stream.concat(
            header.columns().stream(),
            FolderValues.columns(spec.path(), header.name(), expected).stream()
                .filter(name -> NameMatcher.spellings(name, own).isEmpty())
                .map(FileHeader::untyped))
        .toList();
  }

  private static boolean sameNames(FileHeader header, FileHeader first) {
    List<String> own = header.columnNames();
    return own.size() == first.columns().size()
        && first.columns().stream()
            .allMatch(column -> NameMatcher.spellings(column.name(), own).size() == 1);
  }

  private static List<String> declarations(FileHeader header) {
    return header.columns().stream()
        .map(column -> column.name() + " " + column.declaration() + " " + column.type())
        .toList();
  }

  /** Checks that a file has the same columns. A column is nullable if any file lets it be null. */
  private static List<Column> merge(
      List<Column> columns, List<Column> ofFile, FileHeader first, FileHeader header) {
    Map<String, Column> own = new LinkedHashMap<>();
    ofFile.forEach(column -> own.put(column.name(), column));
    List<Column> merged = new ArrayList<>();
    for (Column column : columns) {
      List<String> spellings = NameMatcher.spellings(column.name(), own.keySet());
      if (spellings.size() != 1) {
        throw differs(
            "%s lacks column %s of %s.".formatted(header.name(), column.name(), first.name()));
      }
      Column found = requireNonNull(own.remove(spellings.get(0)));
      if (!found.type().equals(column.type())) {
        throw differs(
            "%s has column %s as %s, which is %s in %s."
                .formatted(
                    header.name(),
                    column.name(),
                    found.declaration(),
                    column.declaration(),
                    first.name()));
      }
      merged.add(
          new Column(
              column.name(),
              column.type(),
              column.nullable() || found.nullable(),
              column.declaration()));
    }
    if (!own.isEmpty()) {
      throw differs(
          "%s has a column %s that is not in %s."
              .formatted(header.name(), own.keySet().iterator().next(), first.name()));
    }
    return merged;
  }

  static MigrationException differs(String sentence) {
    return new MigrationException(
        Reason.UnreadableFile,
        sentence
            + " A table's files need the same columns: narrow files.path, and load the other files separately.");
  }

  private static Format formatOf(List<StoredFile> files) {
    Format format = formatOf(files.get(0));
    for (StoredFile file : files) {
      if (formatOf(file) != format) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "%s and %s are of different formats. Narrow files.path."
                .formatted(files.get(0).name(), file.name()));
      }
    }
    return format;
  }

  private static Format formatOf(StoredFile file) {
    for (Map.Entry<Format, Pattern> extension : EXTENSIONS.entrySet()) {
      if (extension.getValue().matcher(file.name()).find()) {
        return extension.getKey();
      }
    }
    throw new MigrationException(
        Reason.InvalidSpec,
        "the name %s does not say that it is Parquet, delimited text or ORC. Set files.format, or narrow files.path."
            .formatted(file.name()));
  }

  private static List<FileHeader> inParallel(
      List<StoredFile> files, Function<StoredFile, FileHeader> reading) {
    ExecutorService threads = Executors.newFixedThreadPool(Math.min(THREADS, files.size()));
    try {
      return files.stream()
          .map(file -> CompletableFuture.supplyAsync(() -> reading.apply(file), threads))
          .toList()
          .stream()
          .map(CompletableFuture::join)
          .toList();
    } catch (CompletionException e) {
      Throwables.throwIfUnchecked(requireNonNullElse(e.getCause(), e));
      throw e;
    } finally {
      threads.shutdownNow();
    }
  }

  @Override
  public Optional<String> changeSince(FileList listed) {
    Map<String, StoredFile> then = new LinkedHashMap<>();
    listed.entries().forEach(entry -> then.put(entry.name(), FileSource.stored(entry)));
    for (StoredFile now : new PathPattern(listed.spec().path()).find(store)) {
      StoredFile before = then.remove(now.name());
      if (before == null || !before.isStill(now)) {
        return Optional.of(
            before == null
                ? now.name() + " has appeared since the files were listed."
                : now.name() + " has changed since the files were listed.");
      }
    }
    return then.keySet().stream()
        .findFirst()
        .map(name -> name + " has gone since the files were listed.");
  }
}
