package io.tableferry.worker.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Ascii;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.runtime.Numbers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The manifests that {@code init} writes. They are built as text, because they have comments. */
final class Draft {
  /** The most names that the CRD allows in one {@code exclude}. */
  private static final int MAX_EXCLUSIONS = 1000;

  private static final int NAMES_SHOWN = 10;

  /** Line breaks, and the characters that YAML refuses or that a terminal would act on. */
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\u2028\\u2029\\uFEFF\\uFFFE\\uFFFF]");

  final String name;
  private final TypedUrl source;
  private final TypedUrl target;

  /** The tables of a source database. */
  final List<TableName> tables = new ArrayList<>();

  /** The tables of a folder, each with the further lines of its entry. */
  final Map<TableName, List<String>> fileTables = new LinkedHashMap<>();

  /** The tables that cannot be copied, each with its problems. */
  final Map<TableName, List<String>> excluded = new LinkedHashMap<>();

  /** Says which files of a folder belong to no table, and why. */
  final List<String> skipped = new ArrayList<>();

  /** The tables of text files whose first line may be a row. */
  final Set<TableName> doubtfulHeaders = new LinkedHashSet<>();

  Draft(String folderName, TypedUrl source, TypedUrl target) {
    String words = Ascii.toLowerCase(folderName).replaceAll("[^a-z0-9]+", "-");
    String trimmed = Ascii.truncate(words, 40, "").replaceAll("^-|-$", "");
    this.name = trimmed.isEmpty() ? "migration" : trimmed;
    this.source = source;
    this.target = target;
  }

  /** The runtime has the migration's name, so that kubectl replaces no runtime that is in use. */
  String runtime() {
    return """
        # Where the source and the target are. This file has no login.
        apiVersion: tableferry.io/v1alpha1
        kind: IntegrationRuntime
        metadata: {name: %s}
        spec:
          connections:
        %s      access: Read    # no migration can use it as a target
        %s"""
        .formatted(quote(name), connection("source", source), connection("target", target));
  }

  private String connection(String role, TypedUrl typed) {
    String start =
        "    - name: %s\n      type: %s\n      url: %s\n"
            .formatted(role, typed.type, quote(typed.url));
    if (typed.type.has(Trait.Mounted)) {
      return start + "      # claimName: NAME    # in a cluster: the volume that has this folder\n";
    }
    return start
        + """
              # The command asks for the login, or reads TABLEFERRY_%1$s_USERNAME and _PASSWORD. In a cluster:
              #   kubectl create secret generic %2$s --from-literal=username=USER --from-file=password=FILE
              secretName: %2$s
        """
            .formatted(Ascii.toUpperCase(role), name + "-" + role);
  }

  /** The migration. Until tables have been found, it selects all of them. */
  String migration() {
    List<String> lines = new ArrayList<>();
    tables.stream()
        .collect(groupingBy(TableName::schema, TreeMap::new, toList()))
        .forEach((schema, its) -> lines.addAll(schemaEntry(schema, its)));
    fileTables.forEach((table, rest) -> lines.addAll(entry(table, rest)));
    if (lines.isEmpty()) {
      lines.add(
          source.type.has(Trait.Files)
              ? "- {schema: files, name: files, files: {path: \"*\"}}"
              : "- {schema: \"*\", name: \"*\"}");
    }
    skipped.forEach(why -> lines.add("# NOT COPIED: " + oneLine(why)));
    return incomplete().map(warning -> "# " + warning + "\n").orElse("")
        + """
        # What to copy. "tableferry plan" shows what a run would do, and changes nothing.
        apiVersion: tableferry.io/v1alpha1
        kind: TableMigration
        metadata: {name: %1$s}
        spec:
          runtime: %1$s
          source: {connection: source}
          target:
            connection: target
            mode: Create    # never overwrites your rows; Replace, Append and Upsert fill existing tables
            # names: Lower    # or SnakeCase. By default, names keep their spelling
          tables:
        %2$s"""
            .formatted(
                quote(name), lines.stream().map(line -> "    " + line + "\n").collect(joining()));
  }

  /** Says what the migration leaves out, if anything. */
  Optional<String> incomplete() {
    List<String> parts = new ArrayList<>();
    if (!excluded.isEmpty()) {
      parts.add(
          "%s (%s)".formatted(Numbers.count(excluded.size(), "table"), some(excluded.keySet())));
    }
    if (!skipped.isEmpty()) {
      parts.add(skipped.size() == 1 ? "1 file or folder" : skipped.size() + " files or folders");
    }
    return parts.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "INCOMPLETE: migration.yaml excludes %s. A run will succeed all the same. Look for NOT COPIED in that file, and solve each problem."
                .formatted(String.join(" and ", parts)));
  }

  static String some(Collection<TableName> names) {
    return oneLine(
            names.stream().limit(NAMES_SHOWN).map(TableName::toString).collect(joining(", ")))
        + (names.size() > NAMES_SHOWN ? " and more" : "");
  }

  private List<String> schemaEntry(String schema, List<TableName> its) {
    List<TableName> leftOut = its.stream().filter(excluded::containsKey).toList();
    List<String> exclusions = leftOut.stream().map(TableName::name).toList();
    List<String> names = its.stream().map(TableName::name).toList();
    int matched = NameMatcher.matching("*", exclusions, names).size();
    // An exclusion is a pattern, so a name with a * could exclude other tables too.
    if (matched == 0 || matched != its.size() - leftOut.size() || leftOut.size() > MAX_EXCLUSIONS) {
      return its.stream().flatMap(table -> entry(table, List.of()).stream()).toList();
    }
    if (leftOut.isEmpty()) {
      return List.of("- {schema: %s, name: \"*\"}".formatted(quote(schema)));
    }
    List<String> lines =
        new ArrayList<>(List.of("- schema: " + quote(schema), "  name: \"*\"", "  exclude:"));
    for (TableName table : leftOut) {
      why(table).forEach(line -> lines.add("    " + line));
      lines.add("    - " + quote(table.name()));
    }
    return lines;
  }

  private List<String> entry(TableName table, List<String> rest) {
    String off = excluded.containsKey(table) ? "# " : "";
    List<String> lines = new ArrayList<>(why(table));
    lines.add(off + "- schema: " + quote(table.schema()));
    lines.add(off + "  name: " + quote(table.name()));
    rest.forEach(line -> lines.add(off + "  " + line));
    return lines;
  }

  private List<String> why(TableName table) {
    return excluded.getOrDefault(table, List.of()).stream()
        .map(problem -> "# NOT COPIED: " + oneLine(problem))
        .toList();
  }

  /** A YAML string, in which no name can be read as a number, a boolean or more YAML. */
  static String quote(String text) {
    String escaped = text.replace("\\", "\\\\").replace("\"", "\\\"");
    return '"'
        + UNPRINTABLE
            .matcher(escaped)
            .replaceAll(found -> "\\\\u%04X".formatted((int) found.group().charAt(0)))
        + '"';
  }

  static String oneLine(String text) {
    return UNPRINTABLE.matcher(text).replaceAll(" ");
  }
}
