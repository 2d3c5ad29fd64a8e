package io.tableferry.worker.steps.survey;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.Loss;
import io.tableferry.api.TableSelector;
import io.tableferry.api.TypeRule;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.plan.Names;
import io.tableferry.worker.rows.Column;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a spec says about the columns of one table, with its names resolved. */
public final class ColumnSettings {
  private final Map<String, ColumnSpec> byColumn = new LinkedHashMap<>();
  private final List<TypeRule> rules;

  /**
   * The names are all of the table's own columns. Throws if an entry is not for exactly one of
   * them.
   */
  ColumnSettings(TableSelector selector, List<TypeRule> rules, List<String> names) {
    this.rules = rules;
    for (ColumnSpec spec : selector.columns()) {
      List<String> spellings = Names.spellings(spec.name(), names);
      if (spellings.size() > 1) {
        throw invalid(spec, "could be " + String.join(" or ", spellings) + ". Spell it exactly.");
      }
      if (spellings.isEmpty() && spec.expression() == null && !selector.hasWildcard()) {
        throw invalid(
            spec,
            "is not a column of the table. Check its spelling"
                + (selector.files() == null ? ", or give it an expression." : "."));
      }
      // A wildcard masks a column where it is, and does not add it to every other table.
      boolean applies = !spellings.isEmpty() || !selector.hasWildcard();
      if (applies
          && byColumn.put(spellings.isEmpty() ? spec.name() : spellings.get(0), spec) != null) {
        throw invalid(spec, "has two entries. Join them.");
      }
    }
  }

  /** The entries that apply, by the column's own spelling. */
  Map<String, ColumnSpec> entries() {
    return byColumn;
  }

  Map<String, String> expressions() {
    Map<String, String> expressions = new LinkedHashMap<>();
    byColumn.forEach(
        (name, spec) ->
            Optional.ofNullable(spec.expression()).ifPresent(sql -> expressions.put(name, sql)));
    return expressions;
  }

  public boolean omits(String column) {
    return own(column).map(ColumnSpec::omit).orElse(false);
  }

  /** Whether the column's own values are to stay in the source. Any expression may be a mask. */
  boolean hides(String column) {
    return own(column).filter(entry -> entry.omit() || entry.expression() != null).isPresent();
  }

  String targetName(Column column) {
    return own(column.name()).map(ColumnSpec::targetName).orElse(column.name());
  }

  Optional<String> ownTargetType(Column column) {
    return own(column.name()).map(ColumnSpec::targetType);
  }

  Optional<String> targetType(Column column) {
    return ownTargetType(column).or(() -> rule(column).map(TypeRule::targetType));
  }

  List<Loss> allowed(Column column) {
    List<Loss> losses =
        own(column.name())
            .map(ColumnSpec::allow)
            .filter(own -> !own.isEmpty())
            .or(() -> rule(column).map(TypeRule::allow))
            .orElse(List.of());
    return losses.stream().distinct().sorted().toList();
  }

  private Optional<ColumnSpec> own(String column) {
    return Optional.ofNullable(byColumn.get(column));
  }

  private Optional<TypeRule> rule(Column column) {
    return rules.stream().filter(rule -> matches(rule, column)).findFirst();
  }

  static boolean matches(TypeRule rule, Column column) {
    String declared = squeezed(column.declaration().replaceFirst(" COLLATE .*", ""));
    return !Names.matching(
            squeezed(rule.sourceType()),
            List.of(),
            List.of(declared, declared.replaceAll("\\(.*?\\)", "")))
        .isEmpty();
  }

  private static String squeezed(String type) {
    return type.replaceAll("\\s", "");
  }

  private static MigrationException invalid(ColumnSpec spec, String complaint) {
    return new MigrationException(Reason.InvalidSpec, "columns: " + spec.name() + " " + complaint);
  }
}
