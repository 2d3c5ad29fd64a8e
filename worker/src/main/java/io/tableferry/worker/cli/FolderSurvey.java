package io.tableferry.worker.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Splitter;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.api.FilesSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes tables of a folder's files, and proposes column types from all rows of the text files. */
final class FolderSurvey {
  /** The most entries that the CRD allows in one {@code columns}. */
  private static final int MAX_COLUMNS = 128;

  private static final int MAX_NAME_LENGTH = 128;
  private static final Pattern ENDING =
      Pattern.compile(
          "(?i)((\\.snappy|\\.gz|\\.zstd)?\\.(parquet|parq)|\\.(csv|tsv|tab|psv|txt)(\\.gz)?)$");

  /** Spark and other tools use such names for markers and unfinished files. */
  private static final Pattern HIDDEN = Pattern.compile("(^|/)[._]");

  private static final Pattern UNDERSCORED = Pattern.compile("([^._/][^/]*+/)*+_[^/]*");

  private static final Pattern NO_NAME = Pattern.compile("(?i)[-+\\d.,:/ ]+|true|false");

  private final Draft draft;
  private final StepContext context;

  private FolderSurvey(Draft draft, StepContext context) {
    this.draft = draft;
    this.context = context;
  }

  static void fill(Draft draft, StepContext context, Secrets secrets) {
    FolderSurvey survey = new FolderSurvey(draft, context);
    List<String> all =
        FileStore.open(context.migration().source(), secrets).list("").stream()
            .map(StoredFile::name)
            .toList();
    for (String path : all) {
      if (UNDERSCORED.matcher(path).matches() && ENDING.matcher(path).find()) {
        draft.skipped.add(
            path + ": its name starts with _, as a marker's does. If it has rows, rename it.");
      }
    }
    NavigableMap<String, List<String>> folders =
        all.stream()
            .filter(path -> !HIDDEN.matcher(path).find())
            .collect(groupingBy(FolderSurvey::folderOf, TreeMap::new, toList()));
    folders.forEach(
        (folder, paths) -> {
          // A folder's path selects all that is below it, so it may hold no other table.
          String next = requireNonNullElse(folders.ceilingKey(folder + "/"), "");
          survey.addAll(folder, paths, !folder.isEmpty() && !next.startsWith(folder + "/"));
        });
  }

  /** The file's folder, without the last levels that only split a table, such as year=2024. */
  private static String folderOf(String path) {
    List<String> levels = Splitter.on('/').splitToList(path);
    int end = levels.size() - 1;
    while (end > 1 && levels.get(end - 1).matches("(?s).*=.*|[-\\d]+")) {
      end--;
    }
    return String.join("/", levels.subList(0, end));
  }

  /** A subfolder is one table if its files are numbered parts. Any other file is its own table. */
  private void addAll(String folder, List<String> paths, boolean mayBeTable) {
    List<String> patterns =
        paths.stream()
            .map(path -> path.substring(path.lastIndexOf('/') + 1))
            .map(name -> name.startsWith("part-") ? "part" : name.replaceAll("\\d+", "0"))
            .distinct()
            .toList();
    boolean parts = paths.size() > 1 || patterns.contains("part") || paths.get(0).contains("=");
    if (mayBeTable && parts && patterns.size() == 1 && !folder.contains("*")) {
      add(folder.replace('/', '_'), folder);
      return;
    }
    for (String path : paths) {
      if (path.contains("*")) {
        draft.skipped.add(path + ": a * in a path would match other files too. Rename the file.");
      } else if (ENDING.matcher(path).find()) {
        add(ENDING.matcher(path).replaceFirst("").replace('/', '_'), path);
      } else {
        draft.skipped.add(path + ": the name does not say that it is CSV or Parquet.");
      }
    }
  }

  private void add(String name, String path) {
    TableName table = new TableName(schema(), name);
    if (draft.fileTables.containsKey(table) || name.length() > MAX_NAME_LENGTH) {
      draft.skipped.add(path + ": its table name is taken or too long. Give it an entry by hand.");
      return;
    }
    try {
      FileList files =
          context
              .source()
              .fileTables()
              .orElseThrow()
              .list(FilesSpec.at(path), List.of(), List.of(), note -> {});
      draft.fileTables.put(
          table,
          files.format() == FilesSpec.Format.Delimited
              ? textEntry(table, files)
              : List.of("files: {path: " + Draft.quote(path) + "}"));
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      draft.skipped.add(path + ": " + e.getMessage());
    }
  }

  private String schema() {
    if (context.migration().target().type().has(Trait.Files)) {
      return "files";
    }
    return context.migration().target().url().startsWith("jdbc:postgresql:") ? "public" : "dbo";
  }

  private List<String> textEntry(TableName table, FileList files) {
    List<Column> columns = files.columns();
    // Naming these columns would confirm the line as a header, and its row would be lost.
    if (columns.stream().anyMatch(column -> NO_NAME.matcher(column.name()).matches())) {
      throw Manifests.invalid(
          "its first line has a number, a date, true or false, so it may be a row and no header. Give it an entry by hand, with files.header and columns.");
    }
    if (columns.size() > MAX_COLUMNS
        || columns.stream()
            .anyMatch(it -> it.name().isEmpty() || it.name().length() > MAX_NAME_LENGTH)) {
      throw Manifests.invalid(
          "a manifest can name 128 columns, each with 1 to 128 characters. Create the target table, and give the file an entry by hand.");
    }
    List<ProposedType> types = columns.stream().map(column -> new ProposedType()).toList();
    SourceRelation relation = new SourceRelation(table, null, Map.of(), files, false);
    Batch batch = new Batch(columns.size());
    try (RowReader rows = context.source().read(new RowSelection(relation, null, null), columns)) {
      while (rows.read(batch)) {
        for (int column = 0; column < columns.size(); column++) {
          for (int row = 0; row < batch.size(); row++) {
            if (!batch.column(column).isNull(row)) {
              types.get(column).add(batch.column(column).textStart(row, 40));
            }
          }
        }
      }
    }
    List<String> lines = new ArrayList<>();
    String path = Draft.quote(files.spec().path());
    // A header shows as the same first line in several files, or as a word above values of another
    // type. A blank field, which is named by its position, is no word.
    if (files.entries().stream().filter(file -> file.rows() > 0).count() > 1
        || IntStream.range(0, columns.size())
            .anyMatch(
                at ->
                    !types.get(at).type().equals(ProposedType.TEXT)
                        && !columns.get(at).name().equals("column" + (at + 1))
                        && !files.folderColumns().contains(columns.get(at).name()))) {
      lines.add("files: {path: " + path + "}");
    } else {
      draft.doubtfulHeaders.add(table);
      lines.add(
          "# CHECK: the first line looks like the others. It is taken as the header, and is not copied.");
      lines.add(
          "# If it is a row, set header: false, add the delimiter unless it is a comma, and rename the columns.");
      lines.add("files: {path: " + path + ", header: true}");
    }
    lines.add("columns:    # names from the header, types proposed from all rows: review them");
    for (int column = 0; column < columns.size(); column++) {
      String name = columns.get(column).name();
      lines.add(
          "  - {name: %s, targetType: %s}"
              .formatted(Draft.quote(name), Draft.quote(declare(name, types.get(column).type()))));
    }
    return lines;
  }

  private String declare(String name, ColumnType type) {
    TargetTypes types = context.target().types();
    Column column = new Column(name, type, true, FileList.TEXT);
    return types.columnFor(column, context.source().catalog().types()).declaration();
  }
}
