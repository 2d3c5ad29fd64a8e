package io.tableferry.worker.engine.files;

import io.tableferry.api.TargetSpec;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Rejects the specs that a file target cannot carry out safely. */
final class LakeRules {
  private LakeRules() {}

  static void requireNoSql(Migration migration) {
    TargetSpec spec = migration.spec().target();
    if (spec.mode() == WriteMode.Upsert) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "Connection %s holds files, whose rows cannot be updated. Set target.mode to Create, Replace or Append."
              .formatted(migration.target().name()));
    } else if (!spec.preSql().isEmpty() || !spec.postSql().isEmpty()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "Connection %s holds files, and runs no SQL. Remove target.preSql and target.postSql."
              .formatted(migration.target().name()));
    }
  }

  static List<String> problemsWith(List<Column> columns) {
    Map<String, String> seen = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    List<String> problems = new ArrayList<>();
    for (Column column : columns) {
      String other = seen.putIfAbsent(column.name(), column.name());
      if (other != null && !other.equals(column.name())) {
        problems.add(
            "the target table would have the columns %s and %s, which Spark and DuckDB treat as the same name. Give one a targetName."
                .formatted(other, column.name()));
      }
    }
    return problems;
  }

  /**
   * Throws if the source's files may be in the target's folder. A Replace would then delete its own
   * source, and an Append would read its own output.
   */
  static void requireApartFromSources(
      Migration migration, FileStore source, FileStore target, TablePlan plan) {
    String folder = FolderNames.of(plan.target());
    String location = target.location(folder);
    FileList read = plan.reading().relation().files();
    List<FileList.Entry> entries = read == null ? List.of() : read.entries();
    if (migration.spec().tables().stream()
            .flatMap(table -> Stream.ofNullable(table.files()))
            .anyMatch(files -> reaches(located(source, files.path()), location))
        || entries.stream().anyMatch(file -> source.location(file.name()).startsWith(location))) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "a files.path of this migration reaches into the target's folder %s. Choose another target.schema or targetName, or narrow the path."
              .formatted(target.url(folder)));
    }
    // Paths do not show that two mounts are the same volume, so compare the files themselves too.
    Set<StoredFile> present =
        target.list(folder).stream()
            .map(file -> withoutFolder(file.name(), file.size(), file.version()))
            .collect(Collectors.toSet());
    for (FileList.Entry file : entries) {
      if (present.contains(withoutFolder(file.name(), file.size(), file.version()))) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "the source's %s has the name, size and time of a file in the target's folder %s, and may be that file. Choose another target.schema or targetName; if it is a copy, rename it."
                .formatted(file.name(), target.url(folder)));
      }
    }
  }

  private static StoredFile withoutFolder(String name, long size, String version) {
    return new StoredFile(name.substring(name.lastIndexOf('/') + 1), size, version);
  }

  /** Resolves the folders before a pattern's first wildcard, so that two paths can be compared. */
  private static String located(FileStore store, String written) {
    String path = written.replaceAll("/{2,}", "/");
    int wildcard = path.indexOf('*');
    int fixed = wildcard < 0 ? path.length() : path.lastIndexOf('/', wildcard) + 1;
    return store.location(path.substring(0, fixed)) + path.substring(fixed);
  }

  /** Whether a pattern may match files in a folder. Both are given as canonical locations. */
  private static boolean reaches(String pattern, String folder) {
    int wildcard = pattern.indexOf('*');
    String fixed = wildcard < 0 ? pattern.replaceFirst("/*$", "/") : pattern.substring(0, wildcard);
    boolean descends =
        wildcard < 0 || pattern.contains("**") || pattern.indexOf('/', wildcard) >= 0;
    return fixed.startsWith(folder)
        || (descends && folder.startsWith(fixed))
        // A wildcard that matches a folder also matches all files below it.
        || NameMatcher.matchesAsSpelt(pattern + "/*", folder);
  }
}
