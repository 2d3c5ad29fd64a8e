package io.tableferry.worker.planning;

import io.tableferry.api.TableSelector;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.ScratchSchema;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.SourceCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Says which schemas and tables the wildcards of a spec's entry select. */
public final class TablePatterns {
  /** Every ledger has these tables, so they identify one under any ledgerSchema. */
  private static final Set<String> IN_EVERY_LEDGER =
      Set.of("copies", "receipts", "rejects", "chores");

  /** Only Fabric's ledger has "publishes". In a source, a table of that name is the user's. */
  private static final Set<String> IN_SOME_LEDGERS = Set.of("units", "finishes", "ledger");

  private TablePatterns() {}

  /** Whether the schema belongs to the server, to its CDC, or to {@code tableferry check}. */
  public static boolean isSystem(String schema, SourceCatalog catalog) {
    return catalog.isSystemSchema(schema) || ScratchSchema.parse(schema).isPresent();
  }

  /** A schema's entries, without the tables of a ledger. The user's tables beside it stay. */
  public static List<SourceCatalog.Entry> withoutLedger(List<SourceCatalog.Entry> entries) {
    if (!entries.stream().map(SourceCatalog.Entry::name).toList().containsAll(IN_EVERY_LEDGER)) {
      return entries;
    }
    return entries.stream()
        .filter(it -> !IN_EVERY_LEDGER.contains(it.name()) && !IN_SOME_LEDGERS.contains(it.name()))
        .toList();
  }

  /** Whether the entry's schema is, or matches, this one. It may be a system schema. */
  static boolean matchesSchema(TableSelector selector, String schema) {
    return selector.hasSchemaWildcard()
        ? matches(selector.schema(), schema)
        : !NameMatcher.spellings(selector.schema(), List.of(schema)).isEmpty();
  }

  /** The schemas in which the entry looks for tables. */
  static List<String> schemas(TableSelector selector, List<String> known, SourceCatalog catalog) {
    return selector.hasSchemaWildcard()
        ? NameMatcher.matching(selector.schema(), List.of(), known).stream()
            .filter(schema -> !isSystem(schema, catalog))
            .toList()
        : NameMatcher.spellings(selector.schema(), known);
  }

  /** The entry's exclusions in one schema. Under a schema's wildcard, they may be schema.table. */
  static List<String> exclusions(TableSelector selector, String schema) {
    List<String> patterns = new ArrayList<>(selector.exclude());
    if (selector.hasSchemaWildcard()) {
      for (String each : selector.exclude()) {
        // Names may contain dots, so any dot may be the separator.
        for (int dot = each.indexOf('.'); dot >= 0; dot = each.indexOf('.', dot + 1)) {
          if (matches(each.substring(0, dot), schema)) {
            patterns.add(each.substring(dot + 1));
          }
        }
      }
    }
    return patterns;
  }

  /** The tables that a wildcard entry selects among a schema's entries. */
  static List<TableName> tables(
      TableSelector selector, String schema, List<SourceCatalog.Entry> entries) {
    List<String> tables =
        entries.stream()
            .filter(SourceCatalog.Entry::matchesWildcards)
            .filter(entry -> !hasSelectedParent(selector, schema, entry))
            .map(SourceCatalog.Entry::name)
            .filter(name -> !name.startsWith(TableCopy.WORK_TABLE_PREFIX))
            .toList();
    return NameMatcher.matching(selector.name(), exclusions(selector, schema), tables).stream()
        .map(name -> new TableName(schema, name))
        .toList();
  }

  /** Whether it is a partition of a table that the pattern matches, whose copy has its rows. */
  private static boolean hasSelectedParent(
      TableSelector selector, String schema, SourceCatalog.Entry entry) {
    return entry.partOf().stream()
        .filter(parent -> matches(selector.name(), parent.name()))
        .anyMatch(
            parent ->
                parent.schema().equals(schema)
                    || (selector.hasSchemaWildcard() && matchesSchema(selector, parent.schema())));
  }

  /** Of the entries that select one table, those with the highest precedence apply. */
  static int precedence(TableSelector selector) {
    return (selector.name().contains("*") ? 0 : 2) + (selector.hasSchemaWildcard() ? 0 : 1);
  }

  private static boolean matches(String pattern, String name) {
    return !NameMatcher.matching(pattern, List.of(), List.of(name)).isEmpty();
  }
}
