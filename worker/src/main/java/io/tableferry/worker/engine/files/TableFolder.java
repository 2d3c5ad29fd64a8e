package io.tableferry.worker.engine.files;

import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.parquet.ParquetFile;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One listing of a table's folder.
 *
 * @param files all files except those that readers skip, such as _SUCCESS
 */
record TableFolder(FileStore store, String folder, List<StoredFile> files) {
  private static final LiveTable.Rules NO_RULES =
      new LiveTable.Rules(List.of(), Set.of(), Map.of(), Set.of(), List.of(), List.of(), 0);

  /**
   * The files that readers skip. _metadata and _common_metadata are not among them, since readers
   * would take the old table's schema from those.
   */
  private static final Pattern SKIPPED =
      Pattern.compile("(?!_(common_)?metadata$)[_.][^/]*(?<!\\.parquet)");

  static TableFolder of(FileStore store, TableName table) {
    String folder = FolderNames.of(table);
    return new TableFolder(
        store,
        folder,
        store.list(folder).stream()
            .filter(file -> !SKIPPED.matcher(file.name().substring(folder.length())).matches())
            .toList());
  }

  static ParquetFile open(FileStore store, StoredFile file) {
    return ParquetFile.open(file.input(store), file.name());
  }

  /** A file that is not Parquet is assumed to hold rows. */
  boolean hasRows() {
    return files.stream()
        .anyMatch(file -> footer(file).map(footer -> footer.rowCount() > 0).orElse(true));
  }

  /** Only an Append must keep the existing columns, since the other modes delete all old files. */
  LiveTable describe(WriteMode mode) {
    List<String> problems = new ArrayList<>();
    List<Column> columns = new ArrayList<>();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Set<String> names = new LinkedHashSet<>();
    foreignContent(mode).ifPresent(problems::add);
    List<StoredFile> parquet =
        files.stream().filter(file -> !FolderPublisher.isMarker(file)).toList();
    Optional<ParquetFile> first = parquet.stream().findFirst().flatMap(this::footer);
    for (var field : first.map(footer -> footer.schema().getFields()).orElse(List.of())) {
      names.add(field.getName());
      LakeTypes.columnOf(field)
          .ifPresentOrElse(
              columns::add,
              () ->
                  unwritable.put(
                      field.getName(),
                      "the target table cannot take column %s, which is of a type that Tableferry does not write."
                          .formatted(field.getName())));
    }
    if (mode == WriteMode.Append && problems.isEmpty()) {
      Optional<Set<Column>> same = Optional.of(Set.copyOf(columns));
      files.stream()
          .filter(file -> !footer(file).map(TableFolder::columnsOf).equals(same))
          .findFirst()
          .map(this::nameOf)
          .map(
              "the target table holds %s, which is not Parquet with the columns of the other files. Move it away, or set target.mode to Replace."
                  ::formatted)
          .ifPresent(problems::add);
    }
    return new LiveTable(
        columns, unwritable, Set.of(), names, problems, NO_RULES, mode == WriteMode.Append);
  }

  private static Set<Column> columnsOf(ParquetFile footer) {
    return footer.schema().getFields().stream()
        .flatMap(field -> LakeTypes.columnOf(field).stream())
        .collect(Collectors.toSet());
  }

  /** A message if the folder holds anything but a plain table, which makes it unsafe to change. */
  private Optional<String> foreignContent(WriteMode mode) {
    List<String> names = files.stream().map(this::nameOf).toList();
    if (names.stream().anyMatch(name -> name.startsWith("_delta_log/"))) {
      return Optional.of(
          "the target table is a Delta table, whose log would not know the files. Choose another target.schema or targetName.");
    }
    for (String name : names) {
      if (name.contains("/")) {
        return Optional.of(
            "the target table has the subfolder %s. Move it away, or choose another target.schema or targetName."
                .formatted(name.substring(0, name.indexOf('/'))));
      }
    }
    return names.stream()
        .filter(name -> mode != WriteMode.Create && !name.endsWith(".parquet"))
        .findFirst()
        .map(
            "the target table holds %s, which is not a .parquet file. Move it away, or choose another target.schema or targetName."
                ::formatted);
  }

  private String nameOf(StoredFile file) {
    return file.name().substring(folder.length());
  }

  /** Opens the file's footer. Returns empty if the file is not Parquet. */
  Optional<ParquetFile> footer(StoredFile file) {
    try {
      return Optional.of(open(store, file));
    } catch (MigrationException e) {
      if (e.reason() == Reason.UnreadableFile) {
        return Optional.empty();
      }
      throw e.reason() == Reason.SourceChanged
          ? new MigrationException(
              Reason.ServerBusy,
              "the target table's files changed while they were read. Try again.")
          : e;
    }
  }
}
