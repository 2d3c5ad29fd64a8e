package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.Collations;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.SourceDefinitions.Definition;
import io.tableferry.worker.support.jdbc.Session;
import java.util.List;
import java.util.Optional;

/** Reads the collations of a source's columns, and looks for the same ones in a target. */
final class PostgresCollations {
  /** The qualified name of the collation {@code c}. */
  static final String NAME = "c.collnamespace::regnamespace || '.' || quote_ident(c.collname)";

  /**
   * How the collation {@code c} compares, if a user has defined it. The fields for ICU differ
   * between versions, and before version 15 its locale is in collcollate.
   */
  static final String RULES =
      """
      CASE WHEN c.collnamespace <> 'pg_catalog'::regnamespace THEN concat_ws(' ', c.collprovider, c.collisdeterministic,
        coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', c.collcollate::text),
        CASE WHEN c.collprovider = 'c' THEN c.collctype::text END, to_jsonb(c) ->> 'collicurules') END""";

  private static final String OF_COLUMNS =
      """
      SELECT attname, %s, %s FROM pg_attribute JOIN pg_type y ON y.oid = atttypid JOIN pg_collation c ON c.oid = attcollation
      WHERE attrelid = (%s) AND attnum > 0 AND attcollation <> y.typcollation ORDER BY attnum"""
          .formatted(NAME, RULES, PostgresCatalog.RELATION);

  private static final String SAME =
      "SELECT %s FROM pg_collation c WHERE c.oid = to_regcollation(?) AND coalesce(%s, '') = ?"
          .formatted(NAME, RULES);

  private PostgresCollations() {}

  static List<TablePart> read(Session session, TableName table, Definition definition) {
    return !definition.lists(Collations.KIND)
        ? List.of()
        : session.query(
            OF_COLUMNS,
            row -> {
              TablePart part = new TablePart(Collations.KIND, row.getString(1), row.getString(2));
              String rules = row.getString(3);
              return rules == null ? part : part.with(Collations.RULES, rules);
            },
            table.schema(),
            table.name());
  }

  /**
   * The target's name for the collation. It is tried too, because the catalog can list a locale
   * that the operating system no longer has.
   */
  static Optional<String> find(Session session, String name, String rules) {
    return Session.ifAvailable(
            () ->
                session.strings(SAME, name, rules).stream()
                    .filter(found -> session.exists("SELECT 'a' < 'b' COLLATE " + found))
                    .findFirst())
        .flatMap(found -> found);
  }
}
