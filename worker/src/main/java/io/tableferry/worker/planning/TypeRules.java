package io.tableferry.worker.planning;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.UserType;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * For a column that does not keep its enum or domain, restates the type's rules as the column's own
 * default and checks. They are in the source's SQL, and are translated like any others.
 */
final class TypeRules {
  /** Finds the keyword VALUE. It matches literals and quoted names too, in order to skip them. */
  private static final Pattern VALUE = Pattern.compile("'[^']*+'|\"[^\"]*+\"|\\b(VALUE)\\b");

  private TypeRules() {}

  static void addTo(TableDefinitionBuilder draft) {
    for (String column : draft.userTypes.declarations().keySet()) {
      if (!draft.userTypes.of(column).isEmpty()
          && draft.keeps(column)
          && !keepsType(draft, column)) {
        draft.addSourceParts(of(draft, column));
      }
    }
  }

  private static boolean keepsType(TableDefinitionBuilder draft, String column) {
    String name = draft.pair(column).target().name();
    return draft.parts.stream()
        .anyMatch(part -> part.kind().equals(UserType.OF_COLUMNS) && part.name().equals(name));
  }

  private static List<TablePart> of(TableDefinitionBuilder draft, String column) {
    String quoted = '"' + column.replace("\"", "\"\"") + '"';
    String prefix = draft.table.plan().source().name() + "_" + column + "_";
    List<TablePart> parts = new ArrayList<>();
    boolean notNull = false;
    String declaration = draft.userTypes.declarationOf(column);
    // The rules of an array's elements cannot be stated for the column.
    for (UserType type : draft.userTypes.of(column)) {
      UserType.Domain domain = type.domain();
      if (declaration.endsWith("[]")) {
        break;
      } else if (domain == null) {
        if (!type.labels().isEmpty()) {
          parts.add(new TablePart(Rules.CHECKS, prefix + "labels", isOneOf(quoted, type.labels())));
        }
        break;
      }
      // A domain has its base type's default already, unless that was dropped.
      if (domain.defaultValue() != null
          && declaration.equals(draft.userTypes.declarationOf(column))
          && !hasOwnValue(draft, column)) {
        parts.add(new TablePart(Rules.DEFAULTS, column, domain.defaultValue()));
      }
      for (UserType.Check check : domain.checks()) {
        String text =
            VALUE
                .matcher(check.text())
                .replaceAll(
                    found ->
                        Matcher.quoteReplacement(found.group(1) == null ? found.group() : quoted));
        parts.add(
            new TablePart(Rules.CHECKS, prefix + check.name(), text)
                .withIf(!check.validated(), Rules.UNVALIDATED));
      }
      notNull |= domain.notNull();
      declaration = domain.base();
    }
    if (notNull && draft.pair(column).source().nullable()) {
      parts.add(new TablePart(Rules.CHECKS, prefix + "not_null", "(" + quoted + " IS NOT NULL)"));
    }
    return parts;
  }

  private static boolean hasOwnValue(TableDefinitionBuilder draft, String column) {
    return draft.definition.rest().contains(new Omission(Rules.DEFAULTS, column))
        || draft.definition.parts().stream()
            .anyMatch(
                part ->
                    part.name().equals(column)
                        && List.of(Rules.DEFAULTS, Rules.FORMULAS).contains(part.kind()));
  }

  private static String isOneOf(String column, List<String> labels) {
    return labels.stream()
        .map(label -> "'" + label.replace("'", "''") + "'::text")
        .collect(joining(", ", "((" + column + ")::text = ANY (ARRAY[", "]))"));
  }
}
