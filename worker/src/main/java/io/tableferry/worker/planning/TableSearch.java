package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableCopy;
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
    // Also the source's other tables, which another migration may copy.
    Set<TableName> inSource = new HashSet<>();
    entriesBySchema.forEach(
        (schema, entries) ->
            entries.stream()
                .filter(SourceCatalog.Entry::matchesWildcards)
                .forEach(entry -> inSource.add(new TableName(schema, entry.name()))));
    return targetNames.resolve(tables, inSource);
  }

  private List<Wanted> inSource() {
    List<Wanted> found = new ArrayList<>();
    for (TableSelector selector : spec.tables()) {
      for (TableName table : find(selector)) {
        TableName target =
            new TableName(
                targetNames.plainly(table).schema(),
                requireNonNullElse(selector.targetName(), table.name()));
        found.add(new Wanted(table, target, selector));
      }
      if (found.size() > MAX_TABLES) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "The spec matches more than "
                + MAX_TABLES
                + " tables. Split it into several migrations.");
      }
    }
    Set<TableName> named =
        found.stream()
            .filter(table -> !table.selector().hasWildcard())
            .map(Wanted::source)
            .collect(Collectors.toSet());
    // Two wildcards that ask the same of one table are no clash.
    Set<List<Object>> asked = new HashSet<>();
    return found.stream()
        .filter(table -> !table.selector().hasWildcard() || !named.contains(table.source()))
        .filter(
            table ->
                asked.add(
                    Arrays.asList(
                        table.source(),
                        table.target(),
                        table.selector().query(),
                        table.selector().files(),
                        table.selector().where(),
                        columnsAsked(table.selector()),
                        table.selector().keys(),
                        table.selector().partitioning())))
        .toList();
  }

  /** What one wildcard omits or masks holds for every other that matches the table too. */
  private static List<ColumnSpec> columnsAsked(TableSelector selector) {
    return selector.columns().stream()
        .filter(column -> !selector.hasWildcard() || !HiddenColumns.hides(column))
        .toList();
  }

  private List<TableName> find(TableSelector selector) {
    if (selector.query() != null || selector.files() != null) {
      return List.of(new TableName(selector.schema(), selector.name()));
    }
    String subject = selector.schema() + "." + selector.name();
    Optional<String> found = one("schema", selector.schema(), schemas, subject);
    if (found.isEmpty()) {
      return List.of();
    }
    String schema = found.get();
    List<SourceCatalog.Entry> entries =
        entriesBySchema.computeIfAbsent(schema, source.catalog()::entries);
    if (!selector.hasWildcard()) {
      return one(
              "table",
              selector.name(),
              entries.stream().map(SourceCatalog.Entry::name).toList(),
              subject)
          .map(name -> new TableName(schema, name))
          .stream()
          .toList();
    }
    List<String> tables =
        entries.stream()
            .filter(SourceCatalog.Entry::matchesWildcards)
            // Its rows come with the table that it is a partition of, if the pattern takes that.
            .filter(
                entry -> NameMatcher.matching(selector.name(), List.of(), entry.partOf()).isEmpty())
            .map(SourceCatalog.Entry::name)
            .filter(name -> !name.startsWith(TableCopy.WORK_TABLE_PREFIX))
            .toList();
    List<String> matched = NameMatcher.matching(selector.name(), selector.exclude(), tables);
    if (matched.isEmpty()) {
      findings.add(
          Reason.TableNotFound,
          subject,
          "matches no table in the source. Check the pattern, its exclusions, and the user's grants.");
    }
    return matched.stream().map(name -> new TableName(schema, name)).toList();
  }

  private Optional<String> one(String noun, String wanted, List<String> known, String subject) {
    List<String> spellings = NameMatcher.spellings(wanted, known);
    if (spellings.isEmpty()) {
      findings.add(
          Reason.TableNotFound,
          subject,
          "the source has no such " + noun + ". Check its spelling, and that the user may see it.");
    } else if (spellings.size() > 1) {
      findings.add(
          Reason.InvalidSpec,
          subject,
          "the " + noun + " could be " + String.join(" or ", spellings) + ". Spell it exactly.");
    }
    return spellings.size() == 1 ? Optional.of(spellings.get(0)) : Optional.empty();
  }
}
