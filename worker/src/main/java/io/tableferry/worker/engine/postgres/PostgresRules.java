package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTable.Change;
import io.tableferry.worker.spi.LiveTable.ForeignKey;
import io.tableferry.worker.spi.LiveTable.Pause;
import io.tableferry.worker.spi.LiveTable.Trigger;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reads a live table's keys, triggers and privileges. Everything is held off as the tables' owner
 * may do it, since session_replication_role is for superusers, and would leave keys unchecked.
 */
final class PostgresRules {
  /** The table with its partitions, which have triggers and keys of their own. */
  static final String TREE =
      """
      WITH root AS (SELECT ?::oid AS oid),
      tree AS (SELECT oid FROM root UNION SELECT relid::oid FROM root, pg_partition_tree(root.oid::regclass))
      """;

  // Each partition, TOAST table and index takes a lock of its own.
  private static final String TABLE =
      TREE
          + """
      SELECT ARRAY(SELECT attname::text FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (attnum, place)
          JOIN pg_attribute a ON a.attrelid = root.oid AND a.attnum = k.attnum
          WHERE conrelid = root.oid AND contype = 'p' ORDER BY place),
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = root.oid AND attidentity = 'a'),
        ARRAY(SELECT p FROM unnest(ARRAY['INSERT', 'UPDATE', 'DELETE']) p WHERE NOT has_table_privilege(root.oid, p)),
        (SELECT sum(CASE WHEN reltoastrelid = 0 THEN 1 ELSE 3 END) FROM pg_class WHERE oid IN (TABLE tree))
          + (SELECT count(*) FROM pg_index WHERE indrelid IN (TABLE tree)),
        EXISTS (SELECT FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE inhparent = root.oid AND NOT c.relispartition)
      FROM root""";

  // Before version 15 a partition's copy of a trigger counts as internal.
  private static final String TRIGGERS =
      TREE
          + """
      SELECT kind, name, format('%I.%I', nspname, relname), enabled, pg_has_role(relowner, 'USAGE'), inserts, updates, deletes
      FROM (SELECT 'trigger' AS kind, tgname AS name, tgrelid AS relid, tgenabled AS enabled,
          tgtype & 4 <> 0 AS inserts, tgtype & 16 <> 0 AS updates, tgtype & 8 <> 0 AS deletes
        FROM pg_trigger WHERE NOT tgisinternal OR tgconstraint = 0
        UNION ALL SELECT 'rule', rulename, ev_class, ev_enabled, ev_type = '3', ev_type = '2', ev_type = '4' FROM pg_rewrite) t
      JOIN pg_class c ON c.oid = relid JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relid IN (TABLE tree) AND enabled <> 'D' ORDER BY 3, 2""";

  // A partition's copy of a key goes and comes with the key itself, which may be an ancestor's.
  private static final String FOREIGN_KEYS =
      TREE
          + """
      , kin AS (TABLE tree UNION SELECT relid::oid FROM root, pg_partition_ancestors(root.oid::regclass))
      SELECT conname, pg_get_constraintdef(k.oid) AS definition, convalidated,
        quote_literal(obj_description(k.oid, 'pg_constraint')) AS remark,
        cn.nspname AS child_schema, c.relname AS child, conrelid IN (TABLE kin) AS from_here,
        pn.nspname AS parent_schema, p.relname AS parent, confrelid IN (TABLE kin) AS to_here,
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey)) AS referenced,
        pg_has_role(c.relowner, 'USAGE') AS owns_child, has_table_privilege(confrelid, 'REFERENCES') AS may_refer
      FROM pg_constraint k
      JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace cn ON cn.oid = c.relnamespace
      JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
      WHERE contype = 'f' AND conparentid = 0 AND (conrelid IN (TABLE kin) OR confrelid IN (TABLE kin))
        AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'
      ORDER BY child_schema, child, conname""";

  private final Session session;
  private final Dialect dialect;
  private final TableName table;

  private PostgresRules(Session session, TableName table) {
    this.session = session;
    this.dialect = session.dialect();
    this.table = table;
  }

  static LiveTable.Rules of(Session session, TableName table, long oid) {
    return new PostgresRules(session, table).read(oid);
  }

  private LiveTable.Rules read(long oid) {
    List<Trigger> triggers = session.query(TRIGGERS, this::trigger, oid);
    List<ForeignKey> foreignKeys = session.query(FOREIGN_KEYS, this::foreignKey, oid);
    return session
        .query(
            TABLE,
            row ->
                new LiveTable.Rules(
                    names(row.getArray(1)),
                    Set.copyOf(names(row.getArray(2))),
                    Map.of(),
                    names(row.getArray(3)).stream()
                        .map(Change::valueOf)
                        .collect(Collectors.toSet()),
                    triggers,
                    foreignKeys,
                    row.getInt(4),
                    row.getBoolean(5)),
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
    String object = row.getString("kind") + " " + dialect.quote(row.getString("name"));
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

  /** Adding a key checks all rows in one join, where leaving it on would run a query for each. */
  private ForeignKey foreignKey(ResultSet row) throws SQLException {
    TableName child = new TableName(row.getString("child_schema"), row.getString("child"));
    TableName parent = new TableName(row.getString("parent_schema"), row.getString("parent"));
    String name = dialect.quote(row.getString("conname"));
    String alter = "ALTER TABLE " + dialect.quote(child);
    List<String> restore = new ArrayList<>();
    restore.add(
        alter
            + " ADD CONSTRAINT "
            + name
            + " "
            + row.getString("definition").replaceFirst(" NOT VALID\\z", ""));
    if (row.getString("remark") != null) {
      restore.add(
          "COMMENT ON CONSTRAINT "
              + name
              + " ON "
              + dialect.quote(child)
              + " IS "
              + row.getString("remark"));
    }
    String missing =
        !row.getBoolean("owns_child")
            ? "ownership of " + child
            : !row.getBoolean("may_refer") ? "REFERENCES on " + parent : null;
    return new ForeignKey(
        row.getBoolean("from_here") ? table : child,
        row.getBoolean("to_here") ? table : parent,
        names(row.getArray("referenced")),
        row.getBoolean("convalidated"),
        new Pause(
            "foreign key " + row.getString("conname"),
            alter + " DROP CONSTRAINT " + name,
            restore,
            Optional.ofNullable(missing),
            List.of(child, parent)));
  }

  private static List<String> names(Array array) throws SQLException {
    return List.of((String[]) array.getArray());
  }
}
