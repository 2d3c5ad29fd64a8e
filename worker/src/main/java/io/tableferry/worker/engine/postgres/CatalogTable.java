package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table as the catalog has it now.
 *
 * @param tree itself first, and then its partitions at every depth
 */
record CatalogTable(List<Node> tree, List<Attribute> attributes) {
  private static final String WANTED =
      """
      WITH RECURSIVE wanted AS (
        SELECT w.place, c.oid FROM unnest(?::text[], ?::text[]) WITH ORDINALITY w (nspname, relname, place)
        JOIN pg_namespace n ON n.nspname = w.nspname JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = w.relname)
      """;

  // Not by pg_partition_tree, which would wait for locks. ATTACH and DETACH write every column's
  // row anew, so a partition
  // has been one from the start if any such row is still from the command that made its system
  // columns.
  private static final String TREE =
      WANTED
          + """
          , tree AS (
            SELECT place, oid, '' AS link, 0::oid AS parent, oid AS root FROM wanted
            UNION ALL SELECT place, inhrelid, i.xmin::text, inhparent, root FROM tree JOIN pg_inherits i ON inhparent = tree.oid
            JOIN pg_class above ON above.oid = tree.oid AND above.relkind = 'p')
          SELECT place, link, c.relkind, row_security_active(c.oid), c.oid, n.nspname, c.relname,
            c.relkind = 'r' AND c.relpersistence = 'p', pg_has_role(c.relowner, 'USAGE'),
            coalesce(r.oid, 0), coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL,
            c.relfilenode, c.reltoastrelid,
            ARRAY(
              SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
              AND (c.relreplident = 'f' OR attnum IN (
                SELECT unnest((indkey::int2[])[0:indnkeyatts - 1]) FROM pg_index
                WHERE indrelid = c.oid AND indisvalid AND indimmediate
                AND CASE c.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))),
            c.relispartition AND link <> '' AND EXISTS (
              SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = root AND pubname = ?),
            parent,
            link <> '' AND EXISTS (
              SELECT FROM pg_attribute a JOIN pg_attribute s ON s.attrelid = a.attrelid AND s.attname = 'tableoid'
              WHERE a.attrelid = c.oid AND a.attinhcount > 0 AND NOT a.attisdropped AND s.xmin::text = link
                AND a.xmin = s.xmin AND a.cmin = s.cmin AND a.xmax = '0' AND s.xmax = '0'),
            c.relkind = 'p' AND EXISTS (
              SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indisvalid AND indimmediate
              AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (indkey) AND attgenerated <> ''))
          FROM tree JOIN pg_class c ON c.oid = tree.oid JOIN pg_namespace n ON n.oid = c.relnamespace
          LEFT JOIN pg_publication_rel r ON r.prrelid = c.oid AND r.prpubid = (SELECT oid FROM pg_publication WHERE pubname = ?)
          ORDER BY place, link <> '', c.oid""";

  private static final String ATTRIBUTES =
      WANTED
          + """
          SELECT place, attname, attnum, a.xmin::text, atttypid, atttypmod, attgenerated <> '', spelling, nesting
          FROM wanted JOIN pg_attribute a ON attrelid = wanted.oid AND attnum > 0 AND NOT attisdropped, LATERAL (
            WITH RECURSIVE used AS (
              SELECT a.atttypid AS type
              UNION SELECT part FROM used JOIN pg_type t ON t.oid = type, LATERAL (
                VALUES (t.typbasetype), (t.typelem)
                UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
                UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid) parts (part))
            SELECT ARRAY(
                SELECT concat_ws(' ', e.oid, enumlabel) FROM used JOIN pg_enum e ON enumtypid = type
                UNION ALL SELECT concat_ws(' ', 0, type, f.attnum) FROM used JOIN pg_type t ON t.oid = type
                  JOIN pg_attribute f ON f.attrelid = t.typrelid AND NOT f.attisdropped) AS spelling,
              (SELECT CASE WHEN NOT bool_or(typtype = 'e') THEN 'NONE'
                  WHEN bool_or(typtype IN ('c', 'r', 'm')) OR count(nullif(typelem, 0)) > 1 THEN 'DEEP'
                  WHEN count(nullif(typelem, 0)) = 1 THEN 'ARRAY' ELSE 'PLAIN' END
                FROM used JOIN pg_type t ON t.oid = type) AS nesting) types""";

  /**
   * @param logged whether it is an ordinary table, whose changes reach the log
   * @param membership tells one stay in the publication from another; 0 if it is not in it
   * @param filtered whether the publication has a row filter or a column list for it
   * @param file changes when ALTER TABLE rewrites it, and with TRUNCATE and VACUUM FULL
   * @param toast its TOAST table, which of these only ALTER TABLE replaces; 0 if it has none
   * @param identity the columns that the log has of a row's old version
   * @param covered whether the publication has it through its partitioned table
   */
  record Heap(
      long oid,
      TableName name,
      boolean logged,
      boolean owned,
      long membership,
      boolean filtered,
      long file,
      long toast,
      List<String> identity,
      boolean covered) {
    boolean published() {
      return (membership != 0 || covered) && !filtered;
    }
  }

  /**
   * @param version changes whenever the column is altered
   * @param spelling what the text of its values depends on: each enum label after its OID, and each
   *     field of a composite type after a 0
   */
  record Attribute(
      String name,
      int number,
      String version,
      long type,
      int modifier,
      boolean generated,
      List<String> spelling,
      EnumLabels labels) {
    Set<String> labelTexts() {
      return spelling.stream().map(part -> part.substring(part.indexOf(' ') + 1)).collect(toSet());
    }
  }

  /**
   * @param link changes when it is attached again; empty for the table itself
   * @param born whether it is certain to have been made by PARTITION OF, and never detached
   * @param keyed whether it is partitioned, with a primary key that gives each new partition a
   *     replica identity
   */
  record Node(
      boolean partitioned,
      boolean rowSecurity,
      String link,
      long parent,
      boolean born,
      boolean keyed,
      Heap heap) {
    long oid() {
      return heap.oid();
    }
  }

  /** Those that exist. */
  static Map<TableName, CatalogTable> read(
      Session session, Collection<TableName> tables, String publication) {
    List<TableName> names = List.copyOf(tables);
    String[] schemas = names.stream().map(TableName::schema).toArray(String[]::new);
    String[] own = names.stream().map(TableName::name).toArray(String[]::new);
    Map<Integer, List<Node>> trees =
        byPlace(session, TREE, CatalogTable::node, schemas, own, publication, publication);
    Map<Integer, List<Attribute>> attributes =
        byPlace(
            session,
            ATTRIBUTES,
            row ->
                new Attribute(
                    row.getString(2),
                    row.getInt(3),
                    row.getString(4),
                    row.getLong(5),
                    row.getInt(6),
                    row.getBoolean(7),
                    List.of((String[]) row.getArray(8).getArray()),
                    EnumLabels.valueOf(row.getString(9))),
            schemas,
            own);
    Map<TableName, CatalogTable> found = new HashMap<>();
    trees.forEach(
        (place, tree) ->
            found.put(
                names.get(place - 1),
                new CatalogTable(tree, attributes.getOrDefault(place, List.of()))));
    return found;
  }

  private static <T> Map<Integer, List<T>> byPlace(
      Session session, String sql, Session.Call<ResultSet, T> mapper, Object... parameters) {
    Map<Integer, List<T>> rows = new HashMap<>();
    session.query(
        sql,
        row ->
            rows.computeIfAbsent(row.getInt(1), place -> new ArrayList<>()).add(mapper.apply(row)),
        parameters);
    return rows;
  }

  private static Node node(ResultSet row) throws SQLException {
    return new Node(
        row.getString(3).equals("p"),
        row.getBoolean(4),
        row.getString(2),
        row.getLong(16),
        row.getBoolean(17),
        row.getBoolean(18),
        new Heap(
            row.getLong(5),
            new TableName(row.getString(6), row.getString(7)),
            row.getBoolean(8),
            row.getBoolean(9),
            row.getLong(10),
            row.getBoolean(11),
            row.getLong(12),
            row.getLong(13),
            List.of((String[]) row.getArray(14).getArray()),
            row.getBoolean(15)));
  }

  Optional<Attribute> attribute(String name) {
    return attributes.stream().filter(attribute -> attribute.name().equals(name)).findAny();
  }

  Heap root() {
    return tree.get(0).heap();
  }

  boolean partitioned() {
    return tree.get(0).partitioned();
  }

  boolean rowSecurity() {
    return tree.get(0).rowSecurity();
  }

  /** Changes when the table is made anew, and when a partition comes or goes. */
  String lineage() {
    return tree.stream().map(node -> node.oid() + "." + node.link()).collect(joining(" "));
  }

  /** Where its rows are: itself, or its partitions. */
  List<Heap> heaps() {
    return tree.stream().filter(node -> !node.partitioned()).map(Node::heap).toList();
  }

  /** Its heaps, and itself too if that is safe for the partitions to come. */
  List<Heap> publishable() {
    return tree.get(0).keyed()
        ? Stream.concat(Stream.of(root()), heaps().stream()).toList()
        : heaps();
  }
}
