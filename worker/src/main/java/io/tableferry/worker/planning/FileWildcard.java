package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tableferry.api.FilesSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Source;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes a table of each file, for an entry that has files and a wildcard in its name. */
final class FileWildcard {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Source source;
  private final TableMigrationSpec spec;
  private final PlanFindings findings;

  /** For an entry that names a table of a wildcard: that wildcard's settings for files. */
  private final Map<TableSelector, FilesSpec> inherited = new HashMap<>();

  FileWildcard(Source source, TableMigrationSpec spec, PlanFindings findings) {
    this.source = source;
    this.spec = spec;
    this.findings = findings;
  }

  /** Each table, with the wildcard narrowed to its file. Omits tables that have their own entry. */
  Map<TableName, TableSelector> tables(TableSelector wildcard) {
    FilesSpec files = requireNonNull(wildcard.files());
    Map<String, List<String>> found = source.fileTables().orElseThrow().byTableName(files);
    List<String> names = NameMatcher.matching(wildcard.name(), wildcard.exclude(), found.keySet());
    if (names.isEmpty()) {
      findings.add(
          Reason.TableNotFound,
          wildcard.schema() + "." + wildcard.name(),
          "the pattern matches no file at %s. Check files.path, its letter case, and the exclusions."
              .formatted(files.path()));
    }
    Set<String> listed = new HashSet<>();
    for (TableSelector entry : spec.tables()) {
      if (!entry.hasWildcard() && entry.schema().equals(wildcard.schema())) {
        for (String name : NameMatcher.spellings(entry.name(), names)) {
          listed.add(name);
          // Another file may be written in another way, so only the same file gets the settings.
          if (entry.files() != null
              && requireNonNull(found.get(name)).contains(entry.files().path())) {
            inherited.putIfAbsent(entry, files);
          }
        }
      }
    }
    Map<TableName, TableSelector> tables = new LinkedHashMap<>();
    for (String name : names) {
      TableName table = new TableName(wildcard.schema(), name);
      List<String> paths = requireNonNull(found.get(name));
      if (listed.contains(name)) {
        continue;
      }
      if (paths.size() > 1) {
        findings.add(
            Reason.InvalidSpec,
            table,
            "%s and %s would both become this table. Narrow files.path, or give the table its own entry."
                .formatted(paths.get(0), paths.get(1)));
      } else if (paths.get(0).contains("*")) {
        findings.add(
            Reason.InvalidSpec,
            table,
            "the path %s has a *, which would match other files too. Rename the file, or exclude it."
                .formatted(paths.get(0)));
      } else {
        tables.put(table, narrowed(wildcard, paths.get(0)));
      }
    }
    return tables;
  }

  /** Adds the settings for files that an entry leaves out, from the wildcards listed so far. */
  TableSelector completed(TableSelector entry) {
    FilesSpec defaults = inherited.get(entry);
    if (defaults == null) {
      return entry;
    }
    ObjectNode fields = JSON.valueToTree(entry);
    ObjectNode files = JSON.valueToTree(defaults);
    fields.set("files", files.setAll(fields.withObjectProperty("files")));
    return JSON.convertValue(fields, TableSelector.class);
  }

  private static TableSelector narrowed(TableSelector wildcard, String path) {
    ObjectNode fields = JSON.valueToTree(wildcard);
    fields.withObjectProperty("files").put("path", path);
    return JSON.convertValue(fields, TableSelector.class);
  }
}
