package io.tableferry.testkit.tds.fabric;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.MapMaker;
import com.google.common.collect.Multiset;
import io.tableferry.testkit.tds.tsql.Handler;
import io.tableferry.testkit.tds.tsql.ObjectName;
import io.tableferry.testkit.tds.tsql.Session;
import io.tableferry.testkit.tds.tsql.Table;
import io.tableferry.testkit.tds.tsql.Tokens;
import io.tableferry.testkit.tds.values.SqlError;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Fabric's snapshot isolation, which detects conflicts per table. If two overlapping transactions
 * update or delete any rows of one table, only the first commit succeeds.
 */
final class Conflicts {
  private static final int ROW_CONFLICT = 3960;

  /**
   * For each session, the tables in which its transaction has updated or deleted rows, by object
   * ID.
   */
  private final Map<Session, Map<Integer, String>> rewritten = new MapMaker().weakKeys().makeMap();

  private final Multiset<String> toLose = ConcurrentHashMultiset.create();
  private final AtomicInteger count = new AtomicInteger();

  void begin(Session session) {
    session.backend().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    rewritten.put(session, new TreeMap<>());
  }

  /** Wraps the handler of UPDATE, DELETE or TRUNCATE, and records which table it changed. */
  Handler rewriting(Handler handler) {
    return (tokens, session) -> {
      Table table = session.catalog().table(subject(tokens));
      long rows;
      try {
        rows = handler.run(tokens, session);
      } catch (SqlError e) {
        throw e.number() == ROW_CONFLICT ? conflict(24706, table.name()) : e;
      }
      // Fabric does not promise a conflict if no row changes, so no client may rely on one.
      if (rows != 0) {
        requireNonNull(rewritten.get(session)).put(table.id(), table.name());
      }
      return rows;
    };
  }

  /** The table after the statement's FROM, if it has one, and otherwise the one that comes next. */
  private static ObjectName subject(Tokens tokens) {
    int start = tokens.position();
    while (!tokens.atStatementEnd() || tokens.at("SET")) {
      if (tokens.accept("FROM")) {
        ObjectName name = tokens.objectName();
        tokens.moveTo(start);
        return name;
      }
      tokens.skip();
    }
    tokens.moveTo(start);
    ObjectName name = tokens.objectName();
    tokens.moveTo(start);
    return name;
  }

  /**
   * Writes one marker row for each changed table, so that PostgreSQL detects overlapping writers.
   */
  void commit(Session session) {
    rewritten
        .getOrDefault(session, Map.of())
        .forEach(
            (id, name) -> {
              if (toLose.remove(name)) {
                throw conflict(24556, name);
              }
              try {
                session
                    .backend()
                    .execute(
                        "INSERT INTO sys.table_writes VALUES (%1$d) ON CONFLICT (object_id) DO UPDATE SET object_id = %1$d"
                            .formatted(id));
              } catch (SqlError e) {
                throw e.number() == ROW_CONFLICT ? conflict(24556, name) : e;
              }
            });
  }

  void lose(String table, int times) {
    toLose.add(table, times);
  }

  int count() {
    return count.get();
  }

  private SqlError conflict(int number, String table) {
    count.incrementAndGet();
    return new SqlError(
        number,
        "Snapshot isolation transaction aborted due to update conflict in table '" + table + "'.");
  }
}
