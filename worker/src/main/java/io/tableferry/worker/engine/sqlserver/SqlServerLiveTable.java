package io.tableferry.worker.engine.sqlserver;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTable.Change;
import io.tableferry.worker.spi.LiveTable.ForeignKey;
import io.tableferry.worker.spi.LiveTable.Pause;
import io.tableferry.worker.spi.LiveTable.Trigger;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Describes an existing target table: its columns, keys, triggers and permissions. */
final class SqlServerLiveTable {
  private static final String PRIMARY_KEY =
      """
      SELECT c.name FROM sys.indexes i
      JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
      JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
      WHERE i.object_id = ? AND i.is_primary_key = 1 AND k.key_ordinal > 0 ORDER BY k.key_ordinal""";

  private static final String FOREIGN_KEYS =
      """
      SELECT k.name, cs.name, c.name, ps.name, p.name, k.is_not_trusted, r.name FROM sys.foreign_keys k
      JOIN sys.objects c ON c.object_id = k.parent_object_id JOIN sys.schemas cs ON cs.schema_id = c.schema_id
      JOIN sys.objects p ON p.object_id = k.referenced_object_id JOIN sys.schemas ps ON ps.schema_id = p.schema_id
      JOIN sys.foreign_key_columns f ON f.constraint_object_id = k.object_id
      JOIN sys.columns r ON r.object_id = k.referenced_object_id AND r.column_id = f.referenced_column_id
      WHERE %s AND k.is_disabled = 0 ORDER BY k.object_id""";

  /**
   * The keys from a table, and those to it. One condition for both would scan the catalog, and wait
   * for uncommitted DDL on any other table.
   */
  private static final List<String> KEY_ENDS =
      List.of(
          "k.parent_object_id = ?",
          "k.referenced_object_id = ? AND k.parent_object_id <> k.referenced_object_id");

  private final Session session;
  private final Dialect dialect;
  private final TSqlCatalog catalog;
  private final TableName table;
  private final int id;
  private final boolean isTable;

  /** A foreign key without its columns. */
  private record Key(String name, TableName child, TableName parent, boolean trusted) {}

  SqlServerLiveTable(
      Session session, TSqlCatalog catalog, TableName table, TSqlCatalog.Found found) {
    this.session = session;
    this.dialect = session.dialect();
    this.catalog = catalog;
    this.table = table;
    this.id = found.id();
    this.isTable = found.type().equals("U");
  }

  LiveTable describe() {
    catalog.requireFullView();
    List<TSqlCatalog.Attribute> attributes = catalog.attributes(id);
    List<Column> columns = new ArrayList<>();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Set<String> required = new LinkedHashSet<>();
    for (TSqlCatalog.Attribute attribute : attributes) {
      attribute
          .unwritable()
          .ifPresentOrElse(
              why -> unwritable.put(attribute.name(), why),
              () -> columns.add(attribute.column().orElseThrow()));
      if (attribute.required()) {
        required.add(attribute.name());
      }
    }

    List<String> problems = new ArrayList<>();
    if (!isTable) {
      problems.add(
          "the target table is a view or some other object, not a table. Choose another name with targetName.");
    }
    Set<String> lacking = lacking(table, "SELECT", "INSERT", "UPDATE", "DELETE", "ALTER");
    if (lacking.contains("SELECT")) {
      problems.add("the target table does not give this user the SELECT privilege. Grant it.");
    }
    if (catalog.hasRowSecurity(id)) {
      problems.add(
          "the target table has row security, which hides rows even from its owner. Turn its policy off for the migration.");
    }
    if (attributes.stream().anyMatch(TSqlCatalog.Attribute::versioned)) {
      problems.add(
          "the target table is system-versioned, so a publish would also write its history. Drop its versioning and its period for the migration.");
    }
    if (catalog.flagged("tables", id, "is_memory_optimized")) {
      problems.add(
          "the target table is memory-optimized, so a publish cannot lock it. Copy into another table with targetName, and move the rows with postSql.");
    }
    return new LiveTable(
        columns,
        unwritable,
        TSqlCatalog.generated(attributes),
        required,
        problems,
        rules(attributes, lacking));
  }

  private LiveTable.Rules rules(List<TSqlCatalog.Attribute> attributes, Set<String> lacking) {
    Set<String> identities =
        attributes.stream()
            .filter(TSqlCatalog.Attribute::identity)
            .map(TSqlCatalog.Attribute::name)
            .collect(Collectors.toSet());
    Map<String, String> columnProblems = new HashMap<>();
    if (lacking.contains("ALTER")) {
      for (String column : identities) {
        columnProblems.put(
            column,
            "the target table takes values for its identity column %s only from a user with ALTER on it. Grant that."
                .formatted(column));
      }
    }
    return new LiveTable.Rules(
        session.strings(PRIMARY_KEY, id),
        identities,
        columnProblems,
        Stream.of(Change.values())
            .filter(change -> lacking.contains(change.name()))
            .collect(Collectors.toSet()),
        triggers(),
        foreignKeys(),
        0);
  }

  /** Returns the given permissions that this user lacks on a table. */
  private Set<String> lacking(TableName on, String... permissions) {
    String query =
        Stream.of(permissions)
            .map(
                permission ->
                    "CASE WHEN USER_NAME() = 'dbo' OR HAS_PERMS_BY_NAME(?, 'OBJECT', '"
                        + permission
                        + "') = 1 THEN 1 ELSE 0 END")
            .collect(joining(", ", "SELECT ", ""));
    return session.one(
        query,
        row -> {
          Set<String> lacking = new HashSet<>();
          for (int index = 0; index < permissions.length; index++) {
            if (row.getInt(index + 1) == 0) {
              lacking.add(permissions[index]);
            }
          }
          return lacking;
        },
        Collections.nCopies(permissions.length, dialect.quote(on)).toArray());
  }

  private List<Trigger> triggers() {
    return session
        .strings("SELECT name FROM sys.triggers WHERE parent_id = ? AND is_disabled = 0", id)
        .stream()
        .map(
            name ->
                new Trigger(
                    Set.of(Change.values()),
                    pause("trigger", name, table, "DISABLE TRIGGER", "ENABLE TRIGGER")))
        .toList();
  }

  /** NOCHECK disables a key's cascades too. WITH CHECK makes the key trusted again afterwards. */
  private List<ForeignKey> foreignKeys() {
    Map<Key, List<String>> keys = new LinkedHashMap<>();
    for (String end : KEY_ENDS) {
      session.query(
          FOREIGN_KEYS.formatted(end),
          row -> keys.computeIfAbsent(key(row), key -> new ArrayList<>()).add(row.getString(7)),
          id);
    }
    List<ForeignKey> found = new ArrayList<>();
    keys.forEach(
        (key, columns) -> {
          TableName child = catalog.canonical(key.child());
          TableName parent = catalog.canonical(key.parent());
          Pause pause =
              pause(
                  "foreign key",
                  key.name(),
                  key.child(),
                  "NOCHECK CONSTRAINT",
                  "WITH CHECK CHECK CONSTRAINT");
          found.add(new ForeignKey(child, parent, columns, key.trusted(), pause));
        });
    return found;
  }

  private static Key key(ResultSet row) throws SQLException {
    return new Key(
        row.getString(1),
        new TableName(row.getString(2), row.getString(3)),
        new TableName(row.getString(4), row.getString(5)),
        !row.getBoolean(6));
  }

  private Pause pause(String kind, String name, TableName on, String off, String back) {
    UnaryOperator<String> alter =
        action -> "ALTER TABLE " + dialect.quote(on) + " " + action + " " + dialect.quote(name);
    return new Pause(
        kind + " " + name,
        alter.apply(off),
        List.of(alter.apply(back)),
        lacking(on, "ALTER").stream().findAny().map(right -> right + " on " + on),
        List.of());
  }
}
