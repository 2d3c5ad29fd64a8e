package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import io.tableferry.api.FilesSpec;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.csv.TextOptions;
import io.tableferry.worker.support.csv.TextValues;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Adds to a file's rows the columns that Spark and Hive keep in the names of its folders, such as
 * {@code year=2024}.
 */
final class FolderValues implements RowReader {
  private static final String NULL = "__HIVE_DEFAULT_PARTITION__";

  private final RowReader rows;
  private final Map<Integer, Consumer<ColumnVector>> setters = new TreeMap<>();

  /** {@code rows} supplies the leading columns. The columns from folder names come after them. */
  FolderValues(RowReader rows, FileList files, String file, List<Column> columns) {
    this.rows = rows;
    Map<String, String> values = of(file);
    // Values in folder names always have the default format, whatever the files' settings are.
    TextValues parser = new TextValues(new TextOptions(FilesSpec.at(files.spec().path())));
    for (int index = 0; index < columns.size(); index++) {
      Column column = columns.get(index);
      List<String> spellings = NameMatcher.spellings(column.name(), values.keySet());
      // The folder may be missing only for a file without rows. Planning has checked that.
      if (files.folderColumns().contains(column.name()) && !spellings.isEmpty()) {
        String value = requireNonNull(values.get(spellings.get(0)));
        setters.put(
            index,
            value.equals(NULL)
                ? ColumnVector::setNull
                : into -> parser.set(column.type(), value, into));
      }
    }
  }

  /**
   * The columns in a file's folder names. A folder that the path spells out counts only if its
   * column is expected, since a table may hold just that one partition.
   */
  static List<String> columns(String path, String file, List<String> expected) {
    Set<String> below = of(new PathPattern(path).below(file)).keySet();
    return Stream.concat(
            of(file).keySet().stream()
                .filter(
                    name ->
                        !below.contains(name) && !NameMatcher.spellings(name, expected).isEmpty()),
            below.stream())
        .toList();
  }

  private static Map<String, String> of(String file) {
    List<String> parts = Splitter.on('/').splitToList(file);
    Map<String, String> values = new LinkedHashMap<>();
    for (String folder : parts.subList(0, parts.size() - 1)) {
      int equals = folder.indexOf('=');
      if (equals > 0) {
        values.put(unescaped(folder.substring(0, equals)), unescaped(folder.substring(equals + 1)));
      }
    }
    return values;
  }

  /** Hive uses URL escapes, except that + and a % that starts no escape stand for themselves. */
  private static String unescaped(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  @Override
  public boolean read(Batch batch) {
    boolean any = rows.read(batch);
    setters.forEach(batch::fill);
    return any;
  }

  @Override
  public void close() {
    rows.close();
  }
}
