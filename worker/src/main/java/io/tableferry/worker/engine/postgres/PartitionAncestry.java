package io.tableferry.worker.engine.postgres;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/**
 * Tells a stream whose partition a heap is, since a publication's messages do not. It serves the
 * thread that reads them.
 */
final class PartitionAncestry {
  private static final Duration PAUSE = Duration.ofMillis(50);

  private static final String TREES =
      """
      WITH RECURSIVE tree AS (
        SELECT root, root::oid AS oid FROM unnest(?::int8[]) root
        UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
      SELECT oid, root FROM tree""";

  private final Session session;
  private final long[] roots;
  private final SetMultimap<Long, Long> rootsByHeap = HashMultimap.create();
  private IntPredicate seen = transaction -> false;

  /** It takes over the session, which is connected only during a look. */
  PartitionAncestry(Session session, long[] roots) {
    this.session = session;
    this.roots = roots;
  }

  /**
   * The partitioned tables that have the heap, at some time after a transaction that has logged its
   * commit.
   */
  Set<Long> rootsOf(long heap, int transaction) throws InterruptedException {
    if (roots.length > 0 && !seen.test(transaction)) {
      try {
        // A commit is sent before others can see it: long before, if it waits for a standby.
        for (seen = ended(); !seen.test(transaction); seen = ended()) {
          Thread.sleep(PAUSE.toMillis());
        }
        rootsByHeap.clear();
        session.query(
            TREES, row -> rootsByHeap.put(row.getLong(1), row.getLong(2)), (Object) roots);
      } finally {
        session.close();
      }
    }
    return rootsByHeap.get(heap);
  }

  /** The log has only the low 32 bits of a transaction's ID, which wrap around. */
  private IntPredicate ended() {
    return session
        .query(
            "SELECT pg_snapshot_xmax(s)::text::int8, ARRAY(SELECT pg_snapshot_xip(s)::text::int8) FROM pg_current_snapshot() s",
            row -> ended((int) row.getLong(1), (Long[]) row.getArray(2).getArray()))
        .get(0);
  }

  private static IntPredicate ended(int next, Long[] running) {
    Set<Integer> open = Set.of(running).stream().map(Long::intValue).collect(Collectors.toSet());
    return transaction -> transaction - next < 0 && !open.contains(transaction);
  }
}
