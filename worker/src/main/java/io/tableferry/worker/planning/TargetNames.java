package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.TargetSpec;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.TableSearch.Wanted;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TargetInventory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds the target's schema and table for each name, as for a column: as it is spelt, and failing
 * that in any letter case. Otherwise a table would be created beside the one that was meant.
 */
final class TargetNames {
  private final Target target;
  private final TargetInventory inventory;
  private final TargetSpec spec;
  private final PlanFindings findings;
  private final Map<String, List<String>> schemasByName = new HashMap<>();
  private final Map<String, Set<String>> tablesBySchema = new HashMap<>();

  TargetNames(StepContext context, PlanFindings findings) {
    this.target = context.target();
    this.inventory = target.catalog().inventory();
    this.spec = context.migration().spec().target();
    this.findings = findings;
  }

  /** Where a source's table would go if the target were empty. */
  TableName plainly(TableName source) {
    return new TableName(plainly(source.schema()), source.name());
  }

  private String plainly(String sourceSchema) {
    return requireNonNullElse(spec.schema(), inventory.schemaFor(sourceSchema));
  }

  /** Where the tables of a source's schema go, as the target spells it. */
  String schemaOf(String sourceSchema) {
    String wanted = plainly(sourceSchema);
    List<String> schemas = schemasSpelt(wanted);
    return schemas.size() == 1 ? schemas.get(0) : wanted;
  }

  /** Leaves out the tables whose names are refused. */
  List<Wanted> resolve(List<Wanted> tables, Set<TableName> inSource) {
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

  /** A name that the source has in that very spelling is left to that table. */
  private Optional<TableName> resolve(TableName wanted, Predicate<TableName> belongsToAnother) {
    if (inventory.reserves(wanted.schema()) && !target.catalog().exists(wanted)) {
      findings.add(
          Reason.InvalidSpec,
          wanted,
          "the target's server keeps the name %s for itself. Set target.schema to another."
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
    List<String> names =
        NameMatcher.spellings(
                wanted.name(),
                tablesBySchema.computeIfAbsent(
                    schema, name -> new HashSet<>(inventory.tables(name))))
            .stream()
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
    findings.note(wanted, "goes to " + found + ", as the target spells it.");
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
