package io.tableferry.worker.planning;

import io.tableferry.api.ColumnSpec;
import io.tableferry.api.Loss;
import io.tableferry.api.Names;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.api.TypeRule;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.rows.Column;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The spec's settings for the columns of one table, matched to the columns' real names. */
public final class ColumnSettings {
  private final Map<String, ColumnSpec> byColumn = new LinkedHashMap<>();
  private final List<TypeRule> rules;
  private final Names naming;
  private final List<String> names;
  private final List<ColumnSpec> used = new ArrayList<>();

  /**
   * Matches the entries to {@code names}, the table's columns. Throws if one is unknown or
   * ambiguous.
   *
   * @param ofWildcards the omit and mask entries of all wildcards that match the table
   */
  ColumnSettings(
      TableSelector selector,
      List<ColumnSpec> ofWildcards,
      TableMigrationSpec migration,
      List<String> names) {
    this.rules = migration.typeRules();
    this.naming = migration.target().naming();
    this.names = names;
    for (ColumnSpec spec : selector.columns()) {
      List<String> spellings = spellings(spec);
      if (spellings.isEmpty() && spec.expression() == null && !selector.hasWildcard()) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "columns: %s is not a column of the table. Check its spelling%s.%s"
                .formatted(
                    spec.name(),
                    selector.files() == null ? ", or give it an expression" : "",
                    NameMatcher.suggestion(spec.name(), names)));
      }
      // A wildcard's expression masks the column where it exists, and is not added to other tables.
      boolean applies = !spellings.isEmpty() || !selector.hasWildcard();
      if (applies
          && byColumn.put(spellings.isEmpty() ? spec.name() : spellings.get(0), spec) != null) {
        throw invalid(spec, "columns: %s has two entries. Join them.");
      }
    }
    used.addAll(byColumn.values());
    Map<String, List<ColumnSpec>> inherited = new LinkedHashMap<>();
    List<ColumnSpec> hiding = new ArrayList<>(ofWildcards);
    if (selector.hasWildcard()) {
      // Treat this wildcard's masks like those of other wildcards, so that an omit overrides them.
      byColumn.values().stream().filter(HiddenColumns::hides).forEach(hiding::add);
      byColumn.values().removeIf(HiddenColumns::hides);
    }
    for (ColumnSpec spec : hiding) {
      for (String column : spellings(spec)) {
        inherited.computeIfAbsent(column, first -> new ArrayList<>()).add(spec);
        used.add(spec);
      }
    }
    inherited.forEach(this::inherit);
  }

  private List<String> spellings(ColumnSpec spec) {
    List<String> spellings = NameMatcher.spellings(spec.name(), names);
    if (spellings.size() > 1) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "columns: %s could be %s. Spell it exactly."
              .formatted(spec.name(), String.join(" or ", spellings)));
    }
    return spellings;
  }

  /**
   * Applies wildcard entries. The table's own entry wins, but if it only renames or converts the
   * column, the wildcard's mask stays.
   */
  private void inherit(String column, List<ColumnSpec> ofWildcards) {
    ColumnSpec own = byColumn.get(column);
    Optional<ColumnSpec> omission = ofWildcards.stream().filter(ColumnSpec::omit).findFirst();
    List<ColumnSpec> masks = ofWildcards.stream().filter(spec -> !spec.omit()).toList();
    if (own == null) {
      byColumn.put(column, omission.orElseGet(() -> onlyMask(masks)));
    } else if (!HiddenColumns.hides(own)
        && !masks.isEmpty()
        && (own.targetName() != null || own.targetType() != null || !own.allow().isEmpty())) {
      String mask = onlyMask(masks).expression();
      byColumn.put(
          column,
          new ColumnSpec(own.name(), own.targetName(), false, own.targetType(), mask, own.allow()));
    }
  }

  private static ColumnSpec onlyMask(List<ColumnSpec> masks) {
    if (masks.stream().map(ColumnSpec::expression).distinct().count() > 1) {
      throw invalid(
          masks.get(0),
          "columns: %s has different expressions under two wildcards. Give the one that is meant in this table's own entry.");
    }
    return masks.get(0);
  }

  /** Returns the entries that matched a column, including those that another entry overrides. */
  List<ColumnSpec> used() {
    return used;
  }

  /** Returns the table's columns that are omitted or masked. */
  List<String> hidden() {
    return names.stream().filter(this::hides).toList();
  }

  /** Returns the entries that apply, by column name as the source spells it. */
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

  /** Whether the column is omitted or masked, so that its values must not leave the source. */
  boolean hides(String column) {
    return own(column).filter(HiddenColumns::hides).isPresent();
  }

  boolean hasEntry(String column) {
    return byColumn.containsKey(column);
  }

  String targetName(Column column) {
    return targetName(column.name());
  }

  String targetName(String column) {
    return own(column).map(ColumnSpec::targetName).orElseGet(() -> naming.of(column));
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
    return !NameMatcher.matching(
            squeezed(rule.sourceType()),
            List.of(),
            List.of(declared, declared.replaceAll("\\(.*?\\)", "")))
        .isEmpty();
  }

  private static String squeezed(String type) {
    return type.replaceAll("\\s", "");
  }

  private static MigrationException invalid(ColumnSpec spec, String format) {
    return new MigrationException(Reason.InvalidSpec, format.formatted(spec.name()));
  }
}
