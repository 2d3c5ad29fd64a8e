package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import java.util.regex.Pattern;

/** Uses EXPLAIN to decide whether a view or a query returns the same rows each time it runs. */
final class PostgresPlans {
  private static final Pattern NODE = Pattern.compile("\"Node Type\": \"([^\"]*)\"");
  private static final Pattern CALL = Pattern.compile("([\\p{L}\\p{N}_$]++)\\(");

  /** Matches a read of the clock, or a call of a quoted name. Either counts as not repeatable. */
  private static final Pattern CLOCK_OR_ODD_CALL =
      Pattern.compile(
          "\\b(CURRENT_(DATE|TIME)|LOCALTIME|now\\(|(statement|transaction)_timestamp\\()|\"\\(\\w");

  /**
   * Plan nodes whose result does not depend on the order of rows. That excludes LIMIT, window
   * functions, DISTINCT ON and aggregates.
   */
  private static final Pattern ROW_BY_ROW =
      Pattern.compile(
          "(Seq|Index|Index Only|Bitmap Heap|Bitmap Index|Subquery|CTE|Values) Scan|Bitmap(And|Or)|Nested Loop"
              + "|Hash( Join)?|Merge (Join|Append)|Append|Gather( Merge)?|(Incremental )?Sort|Materialize|Memoize|Result");

  private PostgresPlans() {}

  static boolean repeatable(Session session, FromClause rows) {
    String json = session.string("EXPLAIN (VERBOSE, FORMAT JSON) " + rows.select("*"));
    if (!NODE.matcher(json).results().allMatch(node -> ROW_BY_ROW.matcher(node.group(1)).matches())
        || CLOCK_OR_ODD_CALL.matcher(json).find()) {
      return false;
    }
    String[] called =
        CALL.matcher(json).results().map(call -> call.group(1)).distinct().toArray(String[]::new);
    return session.number(
            "SELECT count(*) FROM pg_proc WHERE proname = ANY (?::name[]) AND provolatile = 'v'",
            (Object) called)
        == 0;
  }
}
