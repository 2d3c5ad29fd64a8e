package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.TableSelector;
import io.tableferry.api.TargetSpec;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.TableSearch.Wanted;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TargetInventory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds the target's schema and table for each name: by exact spelling first, and then ignoring
 * letter case. Otherwise a second table would be created beside the one that the user meant.
 */
final class TargetNames {
  private final Target target;
  private final TargetInventory inventory;
  private final TargetSpec spec;
  private final List<TableSelector> selectors;
  private final PlanFindings findings;
  private final Map<String, List<String>> schemasByName = new HashMap<>();
  private final Map<String, Set<String>> tablesBySchema = new HashMap<>();

  TargetNames(StepContext context, PlanFindings findings) {
    this.target = context.target();
    this.inventory = target.catalog().inventory();
    this.spec = context.migration().spec().target();
    this.selectors = context.migration().spec().tables();
    this.findings = findings;
  }

  /** Returns a source table's name in the target, before the target is asked how it spells it. */
  TableName wanted(TableName source, TableSelector selector) {
    return new TableName(
        requireNonNullElse(selector.targetSchema(), defaultSchema(source.schema())),
        requireNonNullElse(selector.targetName(), spec.naming().of(source.name())));
  }

  private String defaultSchema(String sourceSchema) {
    return requireNonNullElse(spec.schema(), inventory.schemaFor(spec.naming().of(sourceSchema)));
  }

  /**
   * Returns the target schema for a source schema's sequences, in the target's spelling. Tables may
   * share a sequence, so one entry decides: the schema's wildcard, or else its first table.
   */
  String schemaOf(String sourceSchema) {
    String wanted =
        selectors.stream()
            .filter(each -> each.query() == null && TablePatterns.matchesSchema(each, sourceSchema))
            .min(
                Comparator.comparing((TableSelector each) -> !each.name().equals("*"))
                    .thenComparing(TableSelector::hasSchemaWildcard))
            .map(TableSelector::targetSchema)
            .orElseGet(() -> defaultSchema(sourceSchema));
    List<String> schemas = schemasSpelt(wanted);
    return schemas.size() == 1 ? schemas.get(0) : wanted;
  }

  /**
   * Returns the tables with their targets' spelling, and leaves out those whose name is refused.
   */
  List<Wanted> resolve(List<Wanted> tables, Set<TableName> inSource) {
    refuseMergedSchemas(tables);
    Set<TableName> asked = tables.stream().map(Wanted::target).collect(Collectors.toSet());
    List<Wanted> resolved = new ArrayList<>();
    for (Wanted table : tables) {
      Predicate<TableName> belongsToAnother =
          name ->
              asked.contains(name)
                  || (table.selector().targetName() == null
                      && !name.name().equals(table.source().name())
                      && inSource.contains(new TableName(table.source().schema(), name.name())));
      resolve(table.target(), belongsToAnother)
          .ifPresent(name -> resolved.add(new Wanted(table.source(), name, table.selector())));
    }
    return resolved;
  }

  /** Refuses two schemas that become one only because of target.names. */
  private void refuseMergedSchemas(List<Wanted> tables) {
    Map<String, String> sources = new HashMap<>();
    tables.stream()
        .filter(table -> spec.schema() == null && table.selector().targetSchema() == null)
        .map(table -> table.source().schema())
        .distinct()
        .forEach(
            schema -> {
              String other = sources.putIfAbsent(spec.naming().of(schema), schema);
              if (other != null) {
                findings.add(
                    Reason.InvalidSpec,
                    "schema " + spec.naming().of(schema),
                    "target.names gives this name to both %s and %s. Give one a targetSchema."
                        .formatted(other, schema));
              }
            });
  }

  /**
   * Resolves one name. A match in another letter case is skipped if it is another table's target.
   */
  private Optional<TableName> resolve(TableName wanted, Predicate<TableName> belongsToAnother) {
    if (inventory.reserves(wanted.schema()) && !target.catalog().exists(wanted)) {
      findings.add(
          Reason.InvalidSpec,
          wanted,
          "the target's server reserves the name %s. Set target.schema to another."
              .formatted(wanted.schema()));
      return Optional.empty();
    }
    List<String> schemas = schemasSpelt(wanted.schema());
    if (schemas.size() > 1) {
      return ambiguous(wanted, "schema", schemas, "target.schema");
    } else if (schemas.isEmpty()) {
      return Optional.of(wanted);
    }
    String schema = schemas.get(0);
    if (!schema.equals(wanted.schema())
        && belongsToAnother.test(new TableName(schema, wanted.name()))) {
      return Optional.of(wanted);
    }
    Set<String> tables =
        tablesBySchema.computeIfAbsent(schema, name -> new HashSet<>(inventory.tables(name)));
    List<String> names =
        NameMatcher.spellings(wanted.name(), tables).stream()
            .filter(
                name ->
                    name.equals(wanted.name())
                        || !belongsToAnother.test(new TableName(schema, name)))
            .toList();
    if (names.size() > 1) {
      return ambiguous(wanted, "table", names, "targetName");
    }
    TableName found = new TableName(schema, names.isEmpty() ? wanted.name() : names.get(0));
    // A target that ignores letter case finds the table by itself.
    if (found.equals(wanted) || target.catalog().exists(wanted)) {
      return Optional.of(wanted);
    }
    findings.note(wanted, "the table goes to %s, as the target spells it.".formatted(found));
    return Optional.of(found);
  }

  private List<String> schemasSpelt(String wanted) {
    return schemasByName.computeIfAbsent(
        wanted,
        name ->
            NameMatcher.spellings(name, inventory.schemasLike(name)).stream()
                .filter(schema -> schema.equals(name) || !inventory.reserves(schema))
                .toList());
  }

  private Optional<TableName> ambiguous(
      TableName wanted, String noun, List<String> spellings, String field) {
    findings.add(
        Reason.InvalidSpec,
        wanted,
        "the target's %s could be %s. Spell it exactly in %s."
            .formatted(noun, String.join(" or ", spellings), field));
    return Optional.empty();
  }
}
