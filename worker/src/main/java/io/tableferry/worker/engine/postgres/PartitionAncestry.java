package io.tableferry.worker.engine.postgres;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** Finds the captured tables that a partition belongs to, because pgoutput does not say. */
final class PartitionAncestry {
  private static final String TREES =
      """
      WITH RECURSIVE tree AS (
        SELECT root, root::oid AS oid FROM unnest(?::int8[]) root
        UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
      SELECT oid, root FROM tree""";

  private final Session session;
  private final long[] roots;
  private final SetMultimap<Long, Long> rootsByHeap = HashMultimap.create();

  /** Tells which transactions had ended when {@link #rootsByHeap} was read. */
  private IntPredicate included = transactionId -> false;

  /**
   * @param roots the OIDs of the captured tables that are partitioned
   */
  PartitionAncestry(Session session, long[] roots) {
    this.session = session;
    this.roots = roots;
  }

  /**
   * Makes {@link #rootsOf} include what a transaction has done, or returns false if that is not
   * visible yet. The server streams a commit before other sessions see it, and long before if the
   * commit waits for a synchronous standby.
   */
  boolean catchUpTo(int transactionId) {
    if (roots.length == 0 || included.test(transactionId)) {
      return true;
    }
    IntPredicate ended = endedTransactions();
    if (!ended.test(transactionId)) {
      return false;
    }
    rootsByHeap.clear();
    session.query(TREES, row -> rootsByHeap.put(row.getLong(1), row.getLong(2)), (Object) roots);
    included = ended;
    return true;
  }

  /**
   * The captured tables above a partition. Empty if the partition was dropped or detached since.
   */
  Set<Long> rootsOf(long heap) {
    return rootsByHeap.get(heap);
  }

  private IntPredicate endedTransactions() {
    return session
        .query(
            "SELECT pg_snapshot_xmax(s)::text::int8, ARRAY(SELECT pg_snapshot_xip(s)::text::int8) FROM pg_current_snapshot() s",
            row -> ended((int) row.getLong(1), (Long[]) row.getArray(2).getArray()))
        .get(0);
  }

  /** The WAL has only the low 32 bits of a transaction ID, so the comparison must wrap around. */
  private static IntPredicate ended(int next, Long[] running) {
    Set<Integer> open = Set.of(running).stream().map(Long::intValue).collect(Collectors.toSet());
    return transactionId -> transactionId - next < 0 && !open.contains(transactionId);
  }
}
