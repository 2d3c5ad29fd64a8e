package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.Database;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One session's access to the names and columns that the sessions of its database have looked up.
 * Most statements look up a table, and few change one. Every commit of such a change empties the
 * cache. A session does not use the cache in a transaction that keeps one snapshot, or after a
 * change of its own.
 */
final class CatalogCache {
  /** Matches PostgreSQL's SQL that changes a table from which {@link Catalog} fills the cache. */
  private static final Pattern CHANGE =
      Pattern.compile(
          "(?:INSERT INTO|UPDATE|DELETE FROM) (?:disabled_triggers"
              + "|sys\\.(?:schemas|objects|columns|types|sql_modules|security_predicates"
              + "|external_tables|external_data_sources))\\b");

  private static final Map<Database, Shared> DATABASES = new ConcurrentHashMap<>();

  private final Shared shared;

  /** The entries that were current before the running statement took its snapshot. */
  private @Nullable Map<List<Object>, Object> entries;

  private boolean changed;
  private boolean keepsSnapshot;

  CatalogCache(Database postgres) {
    shared = DATABASES.computeIfAbsent(postgres, database -> new Shared());
  }

  /** Lets a statement outside a transaction use the cache, until it commits or rolls back. */
  void open() {
    entries = shared.current();
  }

  /** Does the same in a transaction, if each of its statements sees the latest commits. */
  void openInTransaction() {
    entries = keepsSnapshot ? null : shared.current();
  }

  /** Sees each statement before it goes to PostgreSQL. */
  void see(String sql) {
    keepsSnapshot = keepsSnapshot || sql.startsWith("SET TRANSACTION");
    changed = changed || (!sql.startsWith("SELECT ") && CHANGE.matcher(sql).find());
  }

  @SuppressWarnings("ReferenceEquality") // a commit replaces the map
  <T> T get(List<Object> key, Supplier<T> lookUp) {
    Map<List<Object>, Object> own = entries;
    if (changed || own == null || own != shared.current()) {
      return lookUp.get();
    }
    Object found = own.get(key);
    if (found == null) {
      found = lookUp.get();
      own.put(key, found);
    }
    @SuppressWarnings("unchecked") // a key's first element tells which lookup it belongs to
    T value = (T) found;
    return value;
  }

  /** Runs the commit or rollback. Meanwhile no session uses entries that it may outdate. */
  void end(Runnable commitOrRollback) {
    entries = null;
    keepsSnapshot = false;
    if (!changed) {
      commitOrRollback.run();
      return;
    }
    changed = false;
    shared.countCommits(1);
    try {
      commitOrRollback.run();
    } finally {
      shared.countCommits(-1);
    }
  }

  private static final class Shared {
    private Map<List<Object>, Object> entries = new ConcurrentHashMap<>();
    private int commits;

    /** Null while a change is being committed. */
    synchronized @Nullable Map<List<Object>, Object> current() {
      return commits == 0 ? entries : null;
    }

    synchronized void countCommits(int more) {
      commits += more;
      entries = new ConcurrentHashMap<>();
    }
  }
}
