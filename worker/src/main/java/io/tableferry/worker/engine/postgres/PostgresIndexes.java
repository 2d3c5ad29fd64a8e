package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.SpecialIndexDdl;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and creates partial indexes, expression indexes, and those of other access methods. */
final class PostgresIndexes extends SpecialIndexDdl {
  /** Whether the index {@code i} has a column whose NULL order or collation is not the default. */
  static final String HAS_OPTIONS =
      """
      EXISTS (SELECT FROM unnest(i.indkey::int2[], i.indoption::int2[], i.indcollation::oid[]) k (num, flags, coll)
        JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.num WHERE flags IN (1, 2) OR coll <> a.attcollation)""";

  /**
   * One row for each column. Built-in objects have OIDs below 16384, and the default collation has
   * 100. The catalog does not show an expression's own collation, so the index's is named unless
   * both must be the default. A B-tree's default operator class needs no name, whoever defined it.
   */
  private static final String COLUMNS =
      """
      SELECT x.relname, i.indisunique, nullif(m.amname, 'btree') AS method, %s AS filter,
        (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean IS NOT TRUE AS nulls_distinct,
        k.ordinal > i.indnkeyatts AS included, k.num = 0 AS expression, k.flags,
        CASE WHEN k.num = 0 THEN %s ELSE a.attname::text END AS key,
        CASE WHEN k.coll <> coalesce(a.attcollation, CASE WHEN EXISTS (SELECT FROM pg_attribute
          WHERE attrelid = i.indrelid AND attcollation NOT IN (0, 100)) THEN 0 ELSE 100 END) THEN %s END AS collation, %s AS rules,
        CASE WHEN NOT o.opcdefault THEN o.opcname END AS class,
        CASE WHEN m.oid >= 16384 THEN 'its method ' || m.amname || ' is not built in'
          WHEN o.oid >= 16384 AND NOT (o.opcdefault AND m.amname = 'btree') THEN 'its operator class ' || o.opcname || ' is not built in' END AS unfit
      FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
      CROSS JOIN unnest(i.indkey::int2[], i.indoption::int2[], i.indcollation::oid[], i.indclass::oid[]) WITH ORDINALITY k (num, flags, coll, class, ordinal)
      LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.num
      LEFT JOIN pg_opclass o ON o.oid = k.class LEFT JOIN pg_collation c ON c.oid = k.coll
      WHERE i.indrelid = (%s) AND i.indisvalid ORDER BY x.relname, k.ordinal"""
          .formatted(
              PostgresExpressions.text("i.indpred", "i.indrelid"),
              PostgresExpressions.ifBuiltIn(
                  "i.indexprs", "pg_get_indexdef(i.indexrelid, k.ordinal::int, false)"),
              PostgresCollations.NAME,
              PostgresCollations.RULES,
              PostgresCatalog.RELATION);

  private final Session session;
  private final Dialect dialect;

  /** An index with the columns that have been read so far. */
  private record Draft(SpecialIndex index, Map<String, String> traits) {}

  PostgresIndexes(Session session) {
    this.session = session;
    this.dialect = session.dialect();
  }

  /** The details of the indexes that the definition lists. */
  static List<TablePart> read(Session session, TableName table, Definition definition) {
    List<String> kinds = List.of(SpecialIndex.PLAIN, SpecialIndex.UNIQUE, SpecialIndex.OPTIONS);
    if (kinds.stream().noneMatch(definition::lists)) {
      return List.of();
    }
    Map<String, Draft> drafts = new LinkedHashMap<>();
    session.query(COLUMNS, row -> add(row, drafts), table.schema(), table.name());
    return definition.rest().stream()
        .filter(listed -> kinds.contains(listed.kind()))
        .flatMap(
            listed ->
                Stream.ofNullable(drafts.get(listed.name()))
                    .map(
                        draft ->
                            new TablePart(
                                listed.kind(),
                                listed.name(),
                                draft.index().asPart().text(),
                                draft.traits())))
        .sorted(Comparator.comparing(TablePart::name))
        .toList();
  }

  private static Draft add(ResultSet row, Map<String, Draft> drafts) throws SQLException {
    String name = row.getString("relname");
    Draft draft = drafts.get(name);
    if (draft == null) {
      draft =
          new Draft(
              new SpecialIndex(
                  name,
                  row.getBoolean("indisunique"),
                  row.getString("method"),
                  new ArrayList<>(),
                  new ArrayList<>(),
                  row.getString("filter"),
                  row.getBoolean("nulls_distinct"),
                  List.of(),
                  null),
              new LinkedHashMap<>());
      drafts.put(name, draft);
    }
    if (row.getBoolean("included")) {
      draft.index().included().add(row.getString("key"));
      return draft;
    }
    // Bit 1 is DESC and bit 2 is NULLS FIRST, which is the default with DESC.
    int flags = row.getInt("flags");
    String collation = row.getString("collation");
    draft
        .index()
        .keys()
        .add(
            new SpecialIndex.Key(
                row.getString("key"),
                row.getBoolean("expression"),
                true,
                collation,
                row.getString("class"),
                (flags & 1) != 0,
                flags == 1 || flags == 2));
    if (collation != null && row.getString("rules") != null) {
      draft.traits().put(collation, row.getString("rules"));
    }
    if (row.getString("unfit") != null) {
      draft.traits().put(SpecialIndex.UNFIT, row.getString("unfit"));
    }
    return draft;
  }

  @Override
  protected boolean indexesExpressions() {
    return true;
  }

  @Override
  public String create(TableName table, SpecialIndex index) {
    boolean oneNull =
        index.unique()
            && !index.nullsDistinct()
            && index.keys().stream().anyMatch(SpecialIndex.Key::nullable)
            && PostgresCatalog.version(session) >= 150_000;
    String method = index.method();
    return "CREATE %sINDEX %s ON %s%s %s%s%s%s"
        .formatted(
            index.unique() ? "UNIQUE " : "",
            dialect.quote(index.name()),
            dialect.quote(table),
            method == null ? "" : " USING " + dialect.quote(method),
            index.keys().stream().map(this::key).collect(joining(", ", "(", ")")),
            index.included().isEmpty()
                ? ""
                : " INCLUDE (" + dialect.join(index.included(), "%s", ", ") + ")",
            oneNull ? " NULLS NOT DISTINCT" : "",
            clause(" WHERE ", index.filter()));
  }

  private String key(SpecialIndex.Key key) {
    String operatorClass = key.operatorClass();
    return (key.expression() ? "(" + key.text() + ")" : dialect.quote(key.text()))
        + clause(" COLLATE ", key.collation())
        + (operatorClass == null ? "" : " pg_catalog." + dialect.quote(operatorClass))
        + (key.descending() ? " DESC" : "")
        + (!key.nullsReversed() ? "" : key.descending() ? " NULLS LAST" : " NULLS FIRST");
  }

  private static String clause(String words, @Nullable String sql) {
    return sql == null ? "" : words + sql;
  }
}
