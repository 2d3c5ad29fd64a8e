package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.spi.Lockstep;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Map;

/**
 * Tags sessions by their application_name. That names only one copy, so a session that works on a
 * batch also takes an advisory lock for each copy. It then counts as tagged with all of them.
 */
final class PostgresTags {
  /** The first key of those advisory locks. The second is a hash of the copy. */
  private static final int LOCK_CLASS = 0x74667462;

  /** A session's tag, as a worker on one copy sees it. The parameters identify that copy. */
  private static final String TAG =
      """
      CASE WHEN xact_start IS NOT NULL AND pid IN (
          SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = %d AND objid::int = ? AND objsubid = 2)
        THEN regexp_replace(application_name, '^[^:]*:[^:]*:[^:]*', ?) ELSE application_name END"""
          .formatted(LOCK_CLASS);

  private PostgresTags() {}

  static void set(Session session, SessionTag tag) {
    String sql = "SELECT set_config('application_name', ?, false)";
    if (Lockstep.isRunning()) {
      session.strings(
          sql + ", pg_advisory_xact_lock_shared(" + LOCK_CLASS + ", ?)",
          tag.toString(),
          lockOf(copyOf(tag.toString())));
    } else {
      session.strings(sql, tag.toString());
    }
  }

  /** The tags of the other sessions, by their process ID. */
  static Map<String, String> others(Session session, SessionTag own) {
    String copy = copyOf(own.toString());
    return session.pairs(
        """
        SELECT pid, %s FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()
          AND starts_with(application_name, ?)"""
            .formatted(TAG),
        lockOf(copy),
        copy,
        SessionTag.PREFIX);
  }

  static void end(Session session, String id, String itsTag) {
    String copy = copyOf(itsTag);
    session.strings(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ? AND " + TAG + " = ?",
        Integer.valueOf(id),
        lockOf(copy),
        copy,
        itsTag);
  }

  /** The start of a tag, without its role and its time. */
  private static String copyOf(String tag) {
    return tag.replaceFirst("(:[^:]*){2}$", "");
  }

  private static int lockOf(String copy) {
    return copy.hashCode() & Integer.MAX_VALUE;
  }
}
