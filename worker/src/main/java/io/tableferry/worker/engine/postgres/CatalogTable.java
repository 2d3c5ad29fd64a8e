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
 * What the system catalogs say about a captured table and its partitions.
 *
 * @param tree the table first, and then its partitions at every depth
 */
record CatalogTable(List<Node> tree, List<Attribute> attributes) {
  private static final String WANTED =
      """
      WITH RECURSIVE wanted AS (
        SELECT w.ordinal, c.oid FROM unnest(?::text[], ?::text[]) WITH ORDINALITY w (nspname, relname, ordinal)
        JOIN pg_namespace n ON n.nspname = w.nspname JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = w.relname)
      """;

  // pg_partition_tree is not used, because it waits for locks. ATTACH and DETACH rewrite the
  // pg_attribute row of every user column. So a partition was created by PARTITION OF, and never
  // detached, if such a row still has the same xmin and cmin as the row of a system column.
  private static final String TREE =
      WANTED
          + """
          , tree AS (
            SELECT ordinal, oid, '' AS link, 0::oid AS parent, oid AS root FROM wanted
            UNION ALL SELECT ordinal, inhrelid, i.xmin::text, inhparent, root FROM tree JOIN pg_inherits i ON inhparent = tree.oid
            JOIN pg_class above ON above.oid = tree.oid AND above.relkind = 'p')
          SELECT ordinal, link, c.relkind, row_security_active(c.oid), c.oid, n.nspname, c.relname,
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
          ORDER BY ordinal, link <> '', c.oid""";

  private static final String ATTRIBUTES =
      WANTED
          + """
          SELECT ordinal, attname, attnum, a.xmin::text, atttypid, atttypmod, attgenerated <> '', typeParts, nesting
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
                  JOIN pg_attribute f ON f.attrelid = t.typrelid AND NOT f.attisdropped) AS typeParts,
              (SELECT CASE WHEN NOT bool_or(typtype = 'e') THEN 'NONE'
                  WHEN bool_or(typtype IN ('c', 'r', 'm')) OR count(nullif(typelem, 0)) > 1 THEN 'DEEP'
                  WHEN count(nullif(typelem, 0)) = 1 THEN 'ARRAY' ELSE 'PLAIN' END
                FROM used JOIN pg_type t ON t.oid = type) AS nesting) types""";

  /**
   * One table or partition, and its state in the publication.
   *
   * @param logged whether it is an ordinary, logged table, whose changes are written to the WAL
   * @param owned whether this login has its owner's rights
   * @param membership the OID of its pg_publication_rel row, which is new each time that it is
   *     added to the publication; 0 if the publication does not list it
   * @param filtered whether the publication has a row filter or a column list for it
   * @param file its relfilenode, which changes with a rewriting ALTER TABLE, TRUNCATE and VACUUM
   *     FULL
   * @param toast the OID of its TOAST table, or 0. Of those three statements, only ALTER TABLE
   *     changes it.
   * @param identity the columns of its replica identity, whose old values the WAL holds
   * @param covered whether it is published because the publication lists its partitioned table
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
   * One column of the table.
   *
   * @param version the xmin of its pg_attribute row, which changes whenever the column is altered
   * @param typeParts the parts of its type that DDL can change, and with them the text of stored
   *     values: "OID label" for each enum label, and "0 type attnum" for each field of a composite
   *     type
   */
  record Attribute(
      String name,
      int number,
      String version,
      long type,
      int modifier,
      boolean generated,
      List<String> typeParts,
      EnumLabels labels) {
    Set<String> labelTexts() {
      return typeParts.stream().map(part -> part.substring(part.indexOf(' ') + 1)).collect(toSet());
    }
  }

  /**
   * A table or partition, and its position in the partition tree.
   *
   * @param link the xmin of its pg_inherits row, which changes when it is attached again; empty for
   *     the captured table itself
   * @param createdAsPartition whether it is certain that PARTITION OF created it, and that it was
   *     never detached
   * @param hasPrimaryKey whether it is partitioned and has a primary key, which gives each new
   *     partition a replica identity
   */
  record Node(
      boolean partitioned,
      boolean rowSecurity,
      String link,
      long parent,
      boolean createdAsPartition,
      boolean hasPrimaryKey,
      Heap heap) {
    long oid() {
      return heap.oid();
    }
  }

  /** Tables that do not exist are missing from the result. */
  static Map<TableName, CatalogTable> read(
      Session session, Collection<TableName> tables, String publication) {
    List<TableName> names = List.copyOf(tables);
    String[] schemas = names.stream().map(TableName::schema).toArray(String[]::new);
    String[] tableNames = names.stream().map(TableName::name).toArray(String[]::new);
    Map<Integer, List<Node>> trees =
        byOrdinal(session, TREE, CatalogTable::node, schemas, tableNames, publication, publication);
    Map<Integer, List<Attribute>> attributes =
        byOrdinal(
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
                    PostgresCatalog.texts(row, 8),
                    EnumLabels.valueOf(row.getString(9))),
            schemas,
            tableNames);
    Map<TableName, CatalogTable> found = new HashMap<>();
    trees.forEach(
        (ordinal, tree) ->
            found.put(
                names.get(ordinal - 1),
                new CatalogTable(tree, attributes.getOrDefault(ordinal, List.of()))));
    return found;
  }

  /** These tables, and their partitions at every depth. */
  static List<Heap> relations(Map<TableName, CatalogTable> tables) {
    return tables.values().stream()
        .flatMap(table -> table.tree().stream())
        .map(Node::heap)
        .toList();
  }

  private static <T> Map<Integer, List<T>> byOrdinal(
      Session session, String sql, Session.Call<ResultSet, T> mapper, Object... parameters) {
    Map<Integer, List<T>> rows = new HashMap<>();
    session.query(
        sql,
        row ->
            rows.computeIfAbsent(row.getInt(1), ordinal -> new ArrayList<>())
                .add(mapper.apply(row)),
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
            PostgresCatalog.texts(row, 14),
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

  /** Whether the publication sends all the table's changes, including those of every partition. */
  boolean published() {
    return heaps().stream().allMatch(Heap::published);
  }

  boolean rowSecurity() {
    return tree.get(0).rowSecurity();
  }

  /** A text that changes when the table is recreated, and when a partition is added or removed. */
  String lineage() {
    return tree.stream().map(node -> node.oid() + "." + node.link()).collect(joining(" "));
  }

  /** The relations that store rows: the table itself, or its leaf partitions. */
  List<Heap> heaps() {
    return tree.stream().filter(node -> !node.partitioned()).map(Node::heap).toList();
  }

  /**
   * What to add to the publication. Adding a partitioned table publishes its future partitions,
   * which is safe only if they will have a replica identity.
   */
  List<Heap> publishable() {
    return tree.get(0).hasPrimaryKey()
        ? Stream.concat(Stream.of(root()), heaps().stream()).toList()
        : heaps();
  }
}
