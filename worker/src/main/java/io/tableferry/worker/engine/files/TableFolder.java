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
 * A table's folder as it was listed.
 *
 * @param files all but those that readers skip, such as _SUCCESS
 */
record TableFolder(FileStore store, String folder, List<StoredFile> files) {
  private static final LiveTable.Rules NO_RULES =
      new LiveTable.Rules(List.of(), Set.of(), Map.of(), Set.of(), List.of(), List.of(), 0);

  /** Not the summaries, from which readers would take the old table's schema. */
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
    return ParquetFile.open(store.inputFile(file), file.name());
  }

  /** A file that is not Parquet counts as rows. */
  boolean hasRows() {
    return files.stream()
        .anyMatch(file -> footer(file).map(footer -> footer.rowCount() > 0).orElse(true));
  }

  /** Only an Append keeps the columns; the other modes leave no old file. */
  LiveTable describe(WriteMode mode) {
    List<String> problems = new ArrayList<>();
    List<Column> columns = new ArrayList<>();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Set<String> names = new LinkedHashSet<>();
    stranger(mode).ifPresent(problems::add);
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
          .ifPresent(
              file ->
                  problems.add(
                      "the target table holds "
                          + nameOf(file)
                          + ", which is not Parquet with the columns of the other files. Move it away, or set target.mode to Replace."));
    }
    return new LiveTable(
        columns, unwritable, Set.of(), names, problems, NO_RULES, mode == WriteMode.Append);
  }

  private static Set<Column> columnsOf(ParquetFile footer) {
    return footer.schema().getFields().stream()
        .flatMap(field -> LakeTypes.columnOf(field).stream())
        .collect(Collectors.toSet());
  }

  /** What is no part of a plain table, and so is not ours to delete or to add to. */
  private Optional<String> stranger(WriteMode mode) {
    List<String> names = files.stream().map(this::nameOf).toList();
    if (names.stream().anyMatch(name -> name.startsWith("_delta_log/"))) {
      return Optional.of(
          "the target table is a Delta table, whose log would not know the files. Choose another target.schema or targetName.");
    }
    return names.stream()
        .filter(name -> name.contains("/"))
        .findFirst()
        .map(
            name ->
                "the target table has the subfolder "
                    + name.substring(0, name.indexOf('/'))
                    + ". Move it away, or choose another target.schema or targetName.")
        .or(
            () ->
                names.stream()
                    .filter(name -> mode != WriteMode.Create && !name.endsWith(".parquet"))
                    .findFirst()
                    .map(
                        name ->
                            "the target table holds "
                                + name
                                + ", which is no .parquet file. Move it away, or choose another target.schema or targetName."));
  }

  private String nameOf(StoredFile file) {
    return file.name().substring(folder.length());
  }

  /** Empty if the file is not Parquet. */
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
