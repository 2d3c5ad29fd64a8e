package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlCatalog.Attribute;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** An existing target table: checks whether it can be loaded, and reads its keys. */
final class FabricLiveTable {
  private final Session session;
  private final TSqlCatalog catalog;
  private final TSqlCatalog.Found table;

  /** A primary or unique key, which the warehouse does not check. */
  record Key(String name, boolean primary, List<String> columns) {}

  FabricLiveTable(Session session, TSqlCatalog catalog, TSqlCatalog.Found table) {
    this.session = session;
    this.catalog = catalog;
    this.table = table;
  }

  LiveTable describe() {
    List<Attribute> attributes = catalog.attributes(table.id());
    List<Key> keys = keys();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Map<String, String> masked = new LinkedHashMap<>();
    Set<String> generated = new LinkedHashSet<>();
    Set<String> required = new LinkedHashSet<>();
    List<Column> columns = new ArrayList<>();
    for (Attribute attribute : attributes) {
      if (attribute.identity()) {
        unwritable.put(
            attribute.name(),
            "the target table cannot take column %s, which is an IDENTITY, whose values the warehouse chooses."
                .formatted(attribute.name()));
        generated.add(attribute.name());
      } else if (attribute.unwritable().isPresent()) {
        unwritable.put(attribute.name(), attribute.unwritable().get());
      } else {
        columns.add(attribute.column().orElseThrow());
      }
      if (attribute.masked()) {
        masked.put(
            attribute.name(),
            "the target table has the masked column %s. Drop the mask for the migration."
                .formatted(attribute.name()));
      }
      if (attribute.required()) {
        required.add(attribute.name());
      }
    }
    List<String> primaryKey =
        keys.stream().filter(Key::primary).flatMap(key -> key.columns().stream()).toList();
    return new LiveTable(
        columns,
        unwritable,
        generated,
        required,
        problems(keys),
        new LiveTable.Rules(primaryKey, Set.of(), masked, Set.of(), List.of(), List.of(), 0));
  }

  /** For a sync, an identity is not left to Fabric to fill: each update would change its value. */
  LiveTable describeForSync() {
    LiveTable live = describe();
    return new LiveTable(
        live.columns(),
        live.unwritable(),
        Set.of(),
        live.required(),
        live.problems(),
        live.rules());
  }

  private List<String> problems(List<Key> keys) {
    if (!table.type().equals("U")) {
      return List.of(
          "the target table is a view or some other object. Choose another name with targetName.");
    }
    List<String> problems = new ArrayList<>();
    if (catalog.hasRowSecurity(table.id())) {
      problems.add(
          "the target table has row security, which hides rows even from its owner. Turn its policy off for the migration.");
    }
    for (Key key : keys) {
      if (key.columns().isEmpty()) {
        problems.add(
            "the target table has the key %s, whose columns the catalog does not show. Drop it for the migration."
                .formatted(key.name()));
      }
    }
    return problems;
  }

  List<Key> keys() {
    String query =
        "SELECT name, type FROM sys.objects WHERE parent_object_id = ? AND type IN ('PK', 'UQ') ORDER BY name";
    return session.pairs(query, table.id()).entrySet().stream()
        .map(key -> new Key(key.getKey(), key.getValue().equals("PK"), columnsOf(key.getKey())))
        .toList();
  }

  private List<String> columnsOf(String key) {
    return session.strings(
        """
        SELECT c.name FROM sys.indexes i
        JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
        JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
        WHERE i.object_id = ? AND i.name = ? ORDER BY k.key_ordinal""",
        table.id(),
        key);
  }
}
