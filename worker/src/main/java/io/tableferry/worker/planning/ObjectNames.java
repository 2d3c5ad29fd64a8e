package io.tableferry.worker.planning;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.SetMultimap;
import io.tableferry.api.Names;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.Target;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Gives keys, indexes and sequences their source names, where the target allows it. The names are
 * deterministic, so that a later plan gets the same ones and can resume the copy.
 */
final class ObjectNames {
  private final Target target;
  private final KeyBuilder keys;
  private final Names naming;
  private final Map<String, Map<String, String>> ownersBySchema = new HashMap<>();
  private final Set<TableName> givenInSchemas = new HashSet<>();
  private final SetMultimap<TableName, TableName> givenInTables = HashMultimap.create();
  private final Map<TableName, ListMultimap<String, String>> givenByTable = new HashMap<>();

  ObjectNames(Target target, KeyBuilder keys, Names naming) {
    this.naming = naming;
    this.target = target;
    this.keys = keys;
  }

  /** Whether this plan has reserved the name, or given it to an object. */
  boolean isGiven(TableName name) {
    return givenInSchemas.contains(target.catalog().canonical(name));
  }

  /** Reserves a name that the target does not have yet, but will. */
  void reserve(TableName name) {
    givenInSchemas.add(target.catalog().canonical(name));
  }

  /**
   * Returns the name under target.names if it is free and valid, or else its start followed by a
   * hash.
   */
  String give(TableDefinitionBuilder draft, KeyBuilder.Named what, String inSource) {
    String wanted = naming.of(inSource);
    String name = wanted;
    for (int attempt = 0; !claim(draft, what, name); attempt++) {
      String suffix =
          "_"
              + LedgerKeys.hash(List.of(draft.table.tableKey(), wanted, String.valueOf(attempt)))
                  .substring(0, 8);
      String start = wanted.replaceFirst("^#+", "");
      while (!keys.allowsName(start + suffix)) {
        start = start.substring(0, start.offsetByCodePoints(start.length(), -1));
      }
      name = start + suffix;
    }
    givenByTable
        .computeIfAbsent(draft.target(), first -> ArrayListMultimap.create())
        .put(inSource, name);
    return name;
  }

  /** The names given to a table's objects that have this name in the source. */
  List<String> givenFor(TableDefinitionBuilder draft, String inSource) {
    return givenByTable.getOrDefault(draft.target(), ImmutableListMultimap.of()).get(inSource);
  }

  private boolean claim(TableDefinitionBuilder draft, KeyBuilder.Named what, String name) {
    TableName full = target.catalog().canonical(new TableName(draft.target().schema(), name));
    if (name.isEmpty()
        || !keys.allowsName(name)
        || givenInTables.containsEntry(draft.target(), full)) {
      return false;
    }
    if (keys.sharesSchemaNames(what)) {
      // After a failed publish, the table's own work table may have the name. It can be reused.
      String owner =
          ownersBySchema.computeIfAbsent(draft.target().schema(), this::owners).get(full.name());
      if ((owner != null && !owner.startsWith(TableCopy.WORK_TABLE_PREFIX + draft.table.tableKey()))
          || !givenInSchemas.add(full)) {
        return false;
      }
    }
    return givenInTables.put(draft.target(), full);
  }

  private Map<String, String> owners(String schema) {
    Map<String, String> owners = new HashMap<>();
    keys.namesIn(schema)
        .forEach(
            (name, owner) ->
                owners.put(target.catalog().canonical(new TableName(schema, name)).name(), owner));
    return owners;
  }
}
