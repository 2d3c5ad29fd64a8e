package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTable.Change;
import io.tableferry.worker.spi.LiveTable.ForeignKey;
import io.tableferry.worker.spi.LiveTable.Pause;
import io.tableferry.worker.spi.LiveTable.Trigger;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Describes an existing target table, with anything that would make a publish fail or have side
 * effects.
 *
 * <p>Triggers, rules and foreign keys come with the statements that disable and restore them during
 * a publish. The table's owner may run those statements. The alternative, session_replication_role,
 * needs a superuser, and would leave foreign keys unchecked.
 */
record PostgresLiveTable(Session session, TableName table) {
  /**
   * Selects the table and its partitions, which can have triggers and keys of their own. The server
   * expects a thousand rows of it, so for IN (TABLE tree) it scans a catalog. For an array, it does
   * not.
   */
  static final String TREE =
      """
      WITH root AS (SELECT ?::oid AS oid),
      tree AS (SELECT oid FROM root UNION SELECT relid::oid FROM root, pg_partition_tree(root.oid::regclass))
      """;

  // Reads the primary key, the ALWAYS identity columns, the missing privileges, the number of locks
  // (one for each partition, TOAST table and index), whether other tables inherit from it, and the
  // table of which it is a partition.
  private static final String TABLE =
      TREE
          + """
      SELECT ARRAY(SELECT attname::text FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (attnum, ordinal)
          JOIN pg_attribute a ON a.attrelid = root.oid AND a.attnum = k.attnum
          WHERE conrelid = root.oid AND contype = 'p' ORDER BY ordinal),
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = root.oid AND attidentity = 'a'),
        ARRAY(SELECT p FROM unnest(ARRAY['INSERT', 'UPDATE', 'DELETE']) p WHERE NOT has_table_privilege(root.oid, p)),
        (SELECT sum(CASE WHEN reltoastrelid = 0 THEN 1 ELSE 3 END) FROM pg_class WHERE oid = ANY (ARRAY(TABLE tree)))
          + (SELECT count(*) FROM pg_index WHERE indrelid = ANY (ARRAY(TABLE tree))),
        EXISTS (SELECT FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = root.oid AND NOT c.relispartition),
        whole.relname, (SELECT nspname FROM pg_namespace WHERE oid = whole.relnamespace)
      FROM root LEFT JOIN pg_class whole ON whole.oid = nullif(pg_partition_root(root.oid)::oid, root.oid)""";

  // Lists enabled triggers and rules. Before version 15, a partition's copy of a user's trigger is
  // marked internal, so only internal triggers of constraints are skipped.
  private static final String TRIGGERS =
      TREE
          + """
      SELECT kind, name, format('%I.%I', nspname, relname), enabled, pg_has_role(relowner, 'USAGE'), inserts, updates, deletes
      FROM (SELECT 'trigger' AS kind, tgname AS name, tgrelid AS relid, tgenabled AS enabled,
          tgtype & 4 <> 0 AS inserts, tgtype & 16 <> 0 AS updates, tgtype & 8 <> 0 AS deletes
        FROM pg_trigger WHERE NOT tgisinternal OR tgconstraint = 0
        UNION ALL SELECT 'rule', rulename, ev_class, ev_enabled, ev_type = '3', ev_type = '2', ev_type = '4' FROM pg_rewrite) t
      JOIN pg_class c ON c.oid = relid JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relid = ANY (ARRAY(TABLE tree)) AND enabled <> 'D' ORDER BY 3, 2""";

  // Lists the foreign keys from and to the table, its partitions and its ancestors. A partition's
  // copy of a key is skipped, because it is dropped and added together with the key itself.
  private static final String FOREIGN_KEYS =
      TREE
          + """
      , related AS (TABLE tree UNION SELECT relid::oid FROM root, pg_partition_ancestors(root.oid::regclass))
      SELECT conname, pg_get_constraintdef(k.oid) AS definition, convalidated,
        quote_literal(obj_description(k.oid, 'pg_constraint')) AS description,
        cn.nspname AS child_schema, c.relname AS child, conrelid IN (TABLE related) AS from_here,
        pn.nspname AS parent_schema, p.relname AS parent, confrelid IN (TABLE related) AS to_here,
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey)) AS referenced,
        pg_has_role(c.relowner, 'USAGE') AS owns_child, has_table_privilege(confrelid, 'REFERENCES') AS may_refer
      FROM pg_constraint k
      JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace cn ON cn.oid = c.relnamespace
      JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
      WHERE contype = 'f' AND conparentid = 0 AND (conrelid IN (TABLE related) OR confrelid IN (TABLE related))
        AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'
      ORDER BY child_schema, child, conname""";

  private static final String PROBLEMS =
      TREE
          + """
      SELECT 'the target table is a view or some other object, not a table. Choose another name with targetName.'
        FROM pg_class JOIN root USING (oid) WHERE relkind NOT IN ('r', 'p')
      UNION ALL SELECT 'the target table has row security, which hides rows from this user. Write it as its owner, or as a role with BYPASSRLS.'
        FROM root WHERE row_security_active(oid)
      UNION ALL SELECT 'the target table does not give this user the SELECT privilege. Grant it.'
          FROM root WHERE NOT has_table_privilege(oid, 'SELECT')
          UNION ALL SELECT 'the target table can be locked against writers only by a user with UPDATE or DELETE on it. Grant one.'
          FROM root WHERE NOT has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE')
          """;

  LiveTable describe(long oid) {
    List<Column> columns = new ArrayList<>();
    Map<String, String> unwritable = new LinkedHashMap<>();
    Set<String> generated = new LinkedHashSet<>();
    Set<String> required = new LinkedHashSet<>();
    for (PostgresCatalog.Attribute attribute : PostgresCatalog.attributes(session, table)) {
      if (attribute.generated()) {
        unwritable.put(
            attribute.name(),
            "the target table cannot take column %s, which is generated there."
                .formatted(attribute.name()));
        generated.add(attribute.name());
      } else if (attribute.column().isPresent()) {
        columns.add(attribute.column().get());
      } else {
        unwritable.put(
            attribute.name(),
            "the target table cannot take column %s, which has the unsupported type %s there."
                .formatted(attribute.name(), attribute.declared()));
      }
      if (attribute.required()) {
        required.add(attribute.name());
      }
    }
    return new LiveTable(
        columns, unwritable, generated, required, session.strings(PROBLEMS, oid), rules(oid));
  }

  private LiveTable.Rules rules(long oid) {
    List<Trigger> triggers = session.query(TRIGGERS, this::trigger, oid);
    List<ForeignKey> foreignKeys = session.query(FOREIGN_KEYS, this::foreignKey, oid);
    return session
        .query(
            TABLE,
            row ->
                new LiveTable.Rules(
                    PostgresCatalog.texts(row, 1),
                    Set.copyOf(PostgresCatalog.texts(row, 2)),
                    Map.of(),
                    PostgresCatalog.texts(row, 3).stream()
                        .map(Change::valueOf)
                        .collect(Collectors.toSet()),
                    triggers,
                    foreignKeys,
                    row.getInt(4),
                    row.getBoolean(5),
                    row.getString(6) == null
                        ? null
                        : new TableName(row.getString(7), row.getString(6))),
            oid)
        .get(0);
  }

  private Trigger trigger(ResultSet row) throws SQLException {
    Set<Change> firesOn = EnumSet.noneOf(Change.class);
    for (Change change : Change.values()) {
      if (row.getBoolean(change + "S")) {
        firesOn.add(change);
      }
    }
    String alter = "ALTER TABLE ONLY " + row.getString(3);
    String object = row.getString("kind") + " " + session.dialect().quote(row.getString("name"));
    String when =
        switch (row.getString("enabled")) {
          case "A" -> "ALWAYS ";
          case "R" -> "REPLICA ";
          default -> "";
        };
    return new Trigger(
        firesOn,
        new Pause(
            row.getString("kind") + " " + row.getString("name"),
            alter + " DISABLE " + object,
            List.of(alter + " ENABLE " + when + object),
            row.getBoolean(5) ? Optional.empty() : Optional.of("ownership of " + row.getString(3)),
            row.getString("kind").equals("rule") ? List.of(table) : List.of()));
  }

  /**
   * A foreign key is dropped for the publish and added again. Adding it checks all rows in one
   * join, while keeping it would run one query per row.
   */
  private ForeignKey foreignKey(ResultSet row) throws SQLException {
    TableName child = new TableName(row.getString("child_schema"), row.getString("child"));
    TableName parent = new TableName(row.getString("parent_schema"), row.getString("parent"));
    String name = session.dialect().quote(row.getString("conname"));
    String alter = "ALTER TABLE " + session.dialect().quote(child);
    List<String> restore = new ArrayList<>();
    restore.add(
        alter
            + " ADD CONSTRAINT "
            + name
            + " "
            + row.getString("definition").replaceFirst(" NOT VALID\\z", ""));
    if (row.getString("description") != null) {
      restore.add(
          "COMMENT ON CONSTRAINT %s ON %s IS %s"
              .formatted(name, session.dialect().quote(child), row.getString("description")));
    }
    String missing =
        !row.getBoolean("owns_child")
            ? "ownership of " + child
            : !row.getBoolean("may_refer") ? "REFERENCES on " + parent : null;
    return new ForeignKey(
        row.getBoolean("from_here") ? table : child,
        row.getBoolean("to_here") ? table : parent,
        PostgresCatalog.texts(row, row.findColumn("referenced")),
        row.getBoolean("convalidated"),
        new Pause(
            "foreign key " + row.getString("conname"),
            alter + " DROP CONSTRAINT " + name,
            restore,
            Optional.ofNullable(missing),
            List.of(child, parent)));
  }
}
