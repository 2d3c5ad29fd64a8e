package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlType;

/**
 * A table's identity column. Its values come from PostgreSQL's sequence {@code t<object
 * ID>_identity}.
 */
final class Identities {
  private Identities() {}

  /** IDENT_SEED, IDENT_INCR or IDENT_CURRENT. */
  static Expr property(Session session, String function, String table) {
    String value =
        switch (function) {
          case "IDENT_SEED" -> "seed_value";
          case "IDENT_INCR" -> "increment_value";
          default -> "(sys.sequence_state('t' || object_id || '_identity')).last_value";
        };
    int id = session.catalog().table(ObjectName.parse(table)).id();
    return Expr.of(
        "(SELECT " + value + " FROM sys.identity_columns WHERE object_id = " + id + ")",
        SqlType.BIGINT);
  }

  /** DBCC CHECKIDENT with RESEED. A table that never had rows starts at the given value itself. */
  static long reseed(Tokens tokens, Session session) {
    tokens.expect("(");
    int id = session.catalog().table(ObjectName.parse(tokens.string())).id();
    tokens.expect(", RESEED ,");
    session
        .backend()
        .execute(
            "SELECT setval('t%1$d_identity', %2$d, is_called) FROM t%1$d_identity"
                .formatted(id, tokens.integer()));
    tokens.expect(") WITH NO_INFOMSGS");
    return Handler.NO_COUNT;
  }
}
