package io.tableferry.worker.engine.files;

import com.google.common.base.Splitter;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A spec's {@code files.path}: a file, a folder, or a pattern with {@code *} and {@code **}. */
final class PathPattern {
  private static final int MAX_FILES = 20_000;
  private static final String ANY_FOLDERS = "**";

  /** Matches the log of Delta and similar tables, which are refused: files keep deleted rows. */
  private static final Pattern TABLE_LOG =
      Pattern.compile(
          "(|.*/)(?:_delta_log/|_spark_metadata/|\\.hoodie/|metadata/[^/]*\\.metadata\\.json$)");

  private final String path;
  private final String prefix;
  private final List<String> segments;

  PathPattern(String written) {
    path = written.replaceAll("/{2,}", "/");
    int star = path.indexOf('*');
    prefix = star < 0 ? path : path.substring(0, star);
    segments = Splitter.on('/').omitEmptyStrings().splitToList(path);
  }

  /** Returns the matching files, in order of name. */
  List<StoredFile> find(FileStore store) {
    if (segments.stream()
        .anyMatch(each -> each.contains(ANY_FOLDERS) && !each.equals(ANY_FOLDERS))) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "files.path %s has ** within a name, where it would reach no folder. Write it between slashes, as in trips/**/*.csv."
              .formatted(path));
    }
    List<StoredFile> listed = store.list(prefix);
    List<StoredFile> files = listed.stream().filter(file -> takes(file.name())).toList();
    if (files.size() > MAX_FILES) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "files.path %s matches %d files, and a table can have %d. Load them in several migrations, with mode: Append."
              .formatted(path, files.size(), MAX_FILES));
    }
    refuseTableFormats(store, listed, files);
    refuseLinkedDuplicates(store, files);
    refuseGzipDuplicates(files);
    return files;
  }

  /** A link such as "latest", next to the folder that it points to, would load those rows twice. */
  private static void refuseLinkedDuplicates(FileStore store, List<StoredFile> files) {
    Map<String, String> names = new HashMap<>();
    for (StoredFile file : files) {
      String other = names.putIfAbsent(store.location(file.name()), file.name());
      if (other != null) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "%s and %s are one file, by a link, and its rows would be loaded twice. Narrow files.path, or remove the link."
                .formatted(other, file.name()));
      }
    }
  }

  /** Refuses x together with x.gz. Unzipping often leaves both, and they have the same rows. */
  private static void refuseGzipDuplicates(List<StoredFile> files) {
    Set<String> names = files.stream().map(StoredFile::name).collect(Collectors.toSet());
    for (StoredFile file : files) {
      if (names.contains(file.name() + ".gz")) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "%1$s and %1$s.gz may hold the same rows, which would be loaded twice. Narrow files.path, or rename one."
                .formatted(file.name()));
      }
    }
  }

  private void refuseTableFormats(
      FileStore store, List<StoredFile> listed, List<StoredFile> files) {
    List<StoredFile> logs = new ArrayList<>(listed);
    // The path may start below the Delta table's folder, so look in the parent folders too.
    for (int end = 0; end >= 0 && !files.isEmpty(); end = prefix.indexOf('/', end + 1)) {
      logs.addAll(store.list(prefix.substring(0, end == 0 ? 0 : end + 1) + "_delta_log/"));
    }
    logs.stream()
        .map(file -> TABLE_LOG.matcher(file.name()))
        .filter(Matcher::lookingAt)
        .map(log -> log.group(1))
        .distinct()
        .filter(table -> files.stream().anyMatch(file -> file.name().startsWith(table)))
        .findFirst()
        .ifPresent(
            table -> {
              throw new MigrationException(
                  Reason.InvalidSpec,
                  "%s is a Delta, Hudi, Iceberg or Spark streaming table, whose files also hold rows that its log marks as deleted. Export it as plain Parquet."
                      .formatted(store.url(table)));
            });
  }

  boolean takes(String name) {
    List<String> parts = Splitter.on('/').splitToList(name);
    // Bit n is set if the first n segments of the pattern can match the name's parts so far.
    BitSet reached = new BitSet();
    reached.set(0);
    for (String part : parts) {
      BitSet next = new BitSet();
      for (int at = reached.nextSetBit(0); at >= 0; at = reached.nextSetBit(at + 1)) {
        // Everything below a matching folder matches too.
        String segment = at < segments.size() ? segments.get(at) : ANY_FOLDERS;
        if (segment.equals(ANY_FOLDERS) && at < segments.size()) {
          reached.set(at + 1);
        }
        if (matches(segment, part)) {
          next.set(segment.equals(ANY_FOLDERS) ? at : at + 1);
        }
      }
      reached = next;
    }
    return reached.get(segments.size())
        || (reached.get(segments.size() - 1) && path.endsWith(ANY_FOLDERS));
  }

  /**
   * A leading wildcard skips names that start with _ or a dot. Spark and other tools use such names
   * for markers and unfinished files.
   */
  private static boolean matches(String segment, String name) {
    boolean hidden = name.startsWith("_") || name.startsWith(".");
    return !(hidden && segment.startsWith("*")) && NameMatcher.matchesAsSpelt(segment, name);
  }

  /** A matching file's name, without the pattern's leading folders that have no wildcard. */
  String below(String name) {
    return name.substring(
        name.startsWith(prefix + "/") ? prefix.length() + 1 : prefix.lastIndexOf('/') + 1);
  }
}
