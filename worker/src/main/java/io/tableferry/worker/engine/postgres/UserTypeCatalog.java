package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.spi.UserTypes;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads enums and domains from pg_catalog, in a source or in a target. */
final class UserTypeCatalog {
  private static final String COLUMNS =
      "FROM pg_attribute WHERE attrelid = (%s) AND attnum > 0 AND NOT attisdropped"
          .formatted(PostgresCatalog.RELATION);

  // Follows the chosen types to their base types and elements. An extension's types are left out,
  // because a copy of one would make CREATE EXTENSION fail. OFFSET 0 avoids a scan of pg_type.
  private static final String TYPES =
      """
      WITH RECURSIVE used (id) AS (%%s
        UNION SELECT part FROM used, LATERAL (SELECT unnest(ARRAY[typbasetype, typelem]) FROM pg_type WHERE oid = id OFFSET 0) parts (part))
      SELECT format_type(t.oid, NULL), nspname, t.typname, quote_ident(nspname) || '.' || quote_ident(t.typname),
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
        obj_description(t.oid, 'pg_type'), t.typtype = 'd', format_type(t.typbasetype, t.typtypmod), t.typnotnull, %s,
        ARRAY(SELECT unnest(ARRAY[conname::text, %s, convalidated::text, obj_description(k.oid, 'pg_constraint')])
          FROM pg_constraint k WHERE contypid = t.oid AND contype = 'c' ORDER BY conname),
        ARRAY(SELECT unnest(ARRAY[s.nspname::text, collname::text]) FROM pg_collation c JOIN pg_namespace s ON s.oid = collnamespace
          WHERE c.oid = t.typcollation AND c.oid <> (SELECT typcollation FROM pg_type WHERE oid = t.typbasetype))
      FROM used, LATERAL (SELECT * FROM pg_type WHERE oid = id AND typtype IN ('e', 'd') OFFSET 0) t
      JOIN pg_namespace n ON n.oid = t.typnamespace AND nspname NOT IN ('pg_catalog', 'information_schema')
      WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_type'::regclass AND objid = t.oid AND deptype = 'e')"""
          .formatted(
              PostgresExpressions.text("t.typdefaultbin", "0"),
              PostgresExpressions.text("conbin", "0"));

  private static final int FIELDS_OF_A_CHECK = 4;

  private UserTypeCatalog() {}

  static UserTypes ofTable(Session session, TableName table) {
    Object[] name = {table.schema(), table.name()};
    return new UserTypes(
        session.pairs("SELECT attname, format_type(atttypid, NULL) " + COLUMNS, name),
        read(session, "SELECT atttypid " + COLUMNS, name));
  }

  /** The type that a declaration names, and those it is based on. The keys are as in UserTypes. */
  static Map<String, UserType> ofDeclaration(Session session, String declaration) {
    return read(session, "SELECT to_regtype(?)::oid", declaration);
  }

  private static Map<String, UserType> read(Session session, String oids, Object... parameters) {
    Map<String, UserType> types = new LinkedHashMap<>();
    session
        .query(TYPES.formatted(oids), row -> Map.entry(row.getString(1), type(row)), parameters)
        .forEach(type -> types.put(type.getKey(), type.getValue()));
    return types;
  }

  private static UserType type(ResultSet row) throws SQLException {
    return new UserType(
        new TableName(row.getString(2), row.getString(3)),
        row.getString(4),
        PostgresCatalog.texts(row, 5),
        row.getBoolean(7) ? domain(row) : null,
        row.getString(6));
  }

  private static UserType.Domain domain(ResultSet row) throws SQLException {
    String[] fields = (String[]) row.getArray(11).getArray();
    List<UserType.Check> checks = new ArrayList<>();
    for (int at = 0; at < fields.length; at += FIELDS_OF_A_CHECK) {
      checks.add(
          new UserType.Check(
              fields[at], fields[at + 1], Boolean.parseBoolean(fields[at + 2]), fields[at + 3]));
    }
    List<String> collation = PostgresCatalog.texts(row, 12);
    return new UserType.Domain(
        row.getString(8),
        row.getBoolean(9),
        row.getString(10),
        checks,
        collation.isEmpty() ? null : new TableName(collation.get(0), collation.get(1)));
  }
}
