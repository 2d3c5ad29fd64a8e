package io.tableferry.testkit.tds.tsql;

import java.util.Map;

/**
 * GRANT and REVOKE of SELECT on a table, for public. They only change the catalog, since every user
 * may read.
 */
public final class Grants {
  private Grants() {}

  /** {@code table} is the catalog table that stores the rows of sys.database_permissions. */
  public static Map<String, Handler> handlers(String table) {
    return Map.of(
        "GRANT SELECT ON",
        handler("TO public", "INSERT INTO " + table + " VALUES (1, %d)"),
        "REVOKE SELECT ON",
        handler("FROM public", "DELETE FROM " + table + " WHERE major_id = %d"));
  }

  private static Handler handler(String grantee, String statement) {
    return (tokens, session) -> {
      int id = session.catalog().table(tokens.objectName()).id();
      tokens.expect(grantee);
      session.backend().execute(statement.formatted(id));
      return Handler.NO_COUNT;
    };
  }
}
