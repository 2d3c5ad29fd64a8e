package io.tableferry.worker.planning;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceCatalog;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Turns a spec's names and wildcards into the source's tables, each with its target. */
public final class TableSearch {
  static final int MAX_TABLES = 20_000;

  private final Source source;
  private final TableMigrationSpec spec;
  private final TargetNames targetNames;
  private final PlanFindings findings;
  private final List<String> schemas;
  private final Map<String, List<SourceCatalog.Entry>> entriesBySchema = new HashMap<>();

  /** A table to copy, with the entry of the spec that asks for it. */
  public record Wanted(TableName source, TableName target, TableSelector selector) {}

  public TableSearch(StepContext context, PlanFindings findings) {
    this.source = context.source();
    this.spec = context.migration().spec();
    this.targetNames = new TargetNames(context, findings);
    this.findings = findings;
    this.schemas = source.catalog().schemas();
  }

  public List<Wanted> find() {
    List<Wanted> tables = inSource();
    // Include unselected source tables: another migration may use their names in the target.
    Set<TableName> inSource = new HashSet<>();
    entriesBySchema.forEach(
        (schema, entries) ->
            entries.stream()
                .filter(SourceCatalog.Entry::matchesWildcards)
                .forEach(entry -> inSource.add(new TableName(schema, entry.name()))));
    return targetNames.resolve(tables, inSource);
  }

  /** Like {@link #find}, but without asking the target how it spells their names. */
  public List<Wanted> inSource() {
    List<Wanted> found = new ArrayList<>();
    FileWildcard files = new FileWildcard(source, spec, findings);
    for (TableSelector selector : spec.tables()) {
      boolean ofEachFile = selector.hasWildcard() && selector.files() != null;
      Map<TableName, TableSelector> narrowed = ofEachFile ? files.tables(selector) : Map.of();
      for (TableName table : ofEachFile ? narrowed.keySet() : find(selector)) {
        TableName target = targetNames.wanted(table, selector);
        found.add(new Wanted(table, target, narrowed.getOrDefault(table, selector)));
      }
      if (found.size() > MAX_TABLES) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "The spec matches more than %d tables. Split it into several migrations."
                .formatted(MAX_TABLES));
      }
    }
    Map<TableName, Integer> highest =
        found.stream()
            .collect(
                Collectors.toMap(
                    Wanted::source,
                    table -> TablePatterns.precedence(table.selector()),
                    Math::max));
    // If two wildcards select a table with the same settings, it is copied once.
    Set<List<Object>> asked = new HashSet<>();
    return found.stream()
        .filter(
            table ->
                TablePatterns.precedence(table.selector())
                    == highest.getOrDefault(table.source(), 0))
        .map(table -> new Wanted(table.source(), table.target(), files.completed(table.selector())))
        .filter(table -> asked.add(request(table)))
        .toList();
  }

  /** The settings that make two entries differ. A wildcard's omits and masks do not count. */
  private static List<Object> request(Wanted table) {
    TableSelector of = table.selector();
    List<ColumnSpec> columns =
        of.columns().stream().filter(it -> !of.hasWildcard() || !HiddenColumns.hides(it)).toList();
    return Arrays.asList(
        table.source(),
        table.target(),
        of.query(),
        of.files(),
        of.where(),
        columns,
        of.keys(),
        of.partitioning());
  }

  private List<TableName> find(TableSelector selector) {
    if (selector.query() != null || selector.files() != null) {
      return List.of(new TableName(selector.schema(), selector.name()));
    }
    String subject = selector.schema() + "." + selector.name();
    if (selector.hasSchemaWildcard()) {
      return requireAny(inEachSchema(selector, subject), subject);
    }
    Optional<String> found = one("schema", selector.schema(), schemas, subject);
    if (found.isEmpty()) {
      return List.of();
    }
    String schema = found.get();
    if (!selector.hasWildcard()) {
      List<String> names = entries(schema).stream().map(SourceCatalog.Entry::name).toList();
      return one("table", selector.name(), names, subject).stream()
          .map(name -> new TableName(schema, name))
          .toList();
    }
    return requireAny(TablePatterns.tables(selector, schema, entries(schema)), subject);
  }

  private List<TableName> inEachSchema(TableSelector selector, String subject) {
    List<TableName> tables = new ArrayList<>();
    List<String> skipped = new ArrayList<>();
    for (String schema : NameMatcher.matching(selector.schema(), List.of(), schemas)) {
      List<TableName> matched =
          TablePatterns.tables(selector, schema, TablePatterns.withoutLedger(entries(schema)));
      if (!TablePatterns.isSystem(schema, source.catalog())) {
        tables.addAll(matched);
      } else if (!matched.isEmpty()) {
        skipped.add(schema);
      }
    }
    if (!skipped.isEmpty()) {
      findings.note(
          subject,
          "these system schemas are not copied: %s. To copy one, give it its own entry."
              .formatted(PlanFindings.listed(skipped)));
    }
    return tables;
  }

  private List<SourceCatalog.Entry> entries(String schema) {
    return entriesBySchema.computeIfAbsent(schema, source.catalog()::entries);
  }

  private List<TableName> requireAny(List<TableName> matched, String subject) {
    if (matched.isEmpty()) {
      findings.add(
          Reason.TableNotFound,
          subject,
          "the pattern matches no table in the source. Check the pattern, its exclusions, and the user's grants.");
    }
    return matched;
  }

  private Optional<String> one(String noun, String wanted, List<String> known, String subject) {
    List<String> spellings = NameMatcher.spellings(wanted, known);
    if (spellings.isEmpty()) {
      findings.add(
          Reason.TableNotFound,
          subject,
          "the source has no such "
              + noun
              + ". Check its spelling, and that the user may see it."
              + NameMatcher.suggestion(wanted, known));
    } else if (spellings.size() > 1) {
      findings.add(
          Reason.InvalidSpec,
          subject,
          "the " + noun + " could be " + String.join(" or ", spellings) + ". Spell it exactly.");
    }
    return spellings.size() == 1 ? Optional.of(spellings.get(0)) : Optional.empty();
  }
}
