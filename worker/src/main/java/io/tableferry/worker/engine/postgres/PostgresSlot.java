package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Optional;
import java.util.function.Function;

/** A migration's replication slot. The server keeps WAL for it until the sync acknowledges it. */
final class PostgresSlot {
  private static final int TRIES = 5;

  static final String RESTORED =
      "the server was restored to an earlier point, so changes that were applied may be undone.";

  private final Session session;
  private final String name;

  /**
   * @param confirmed the slot can no longer deliver transactions that commit before this LSN
   * @param lost whether the server has invalidated the slot
   */
  record State(long confirmed, boolean lost) {}

  /**
   * @param capture hex digits, so that the slot's name is safe to put into SQL
   */
  PostgresSlot(Session session, String capture) {
    if (!capture.matches("[0-9a-f]{1,40}")) {
      throw new IllegalArgumentException("not hex digits: " + capture);
    }
    this.session = session;
    name = "tableferry_" + capture;
  }

  String name() {
    return name;
  }

  Optional<State> state() {
    return session.first(
        """
            SELECT confirmed_flush_lsn - '0/0', wal_status = 'lost' OR restart_lsn IS NULL OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL
            FROM pg_replication_slots s WHERE slot_name = ? AND database = current_database()""",
        row -> new State(row.getLong(1), row.getBoolean(2)),
        name);
  }

  /** Throws ChangesLost if the slot cannot deliver every change after the position. */
  void requireChangesAfter(LogPosition position) {
    Optional<String> gap = gaps().apply(position);
    if (gap.isPresent()) {
      throw WalReader.lost(gap.get());
    }
  }

  /**
   * Reads the slot's state once. The function then says, for any position, why the changes after it
   * are lost, or is empty if they are not.
   */
  Function<LogPosition, Optional<String>> gaps() {
    Optional<State> state = state();
    long end =
        session.number(
            "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END - '0/0'");
    return position -> {
      long lsn = LogPositions.lsn(position);
      if (state.isEmpty()) {
        return Optional.of("replication slot %s is gone.".formatted(name));
      } else if (state.get().lost()) {
        return Optional.of(
            "the server has invalidated replication slot %s, as it does when a slot needs more WAL than max_slot_wal_keep_size."
                .formatted(name));
      } else if (state.get().confirmed() > lsn) {
        return Optional.of(
            "replication slot %s was recreated, or moved past changes that were not applied."
                .formatted(name));
      }
      return lsn > end ? Optional.of(RESTORED) : Optional.empty();
    };
  }

  /** Creates the slot. This waits for every open transaction that has written, in any database. */
  void create() {
    session.execute("SELECT pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
  }

  /**
   * Writes a marker to the WAL, in a transaction of its own. A stream then has a commit to reach,
   * even if no captured table changes.
   */
  LogPosition writeMarker() {
    // The commit is flushed, so that no crash undoes the position, but waits for no standby.
    return LogPositions.marker(
        session.number(
            "SELECT pg_logical_emit_message(true, ?, '') - '0/0', set_config('synchronous_commit', 'local', true)",
            name));
  }

  boolean isHeldBy(int senderPid) {
    return session.exists(
        "SELECT 1 FROM pg_replication_slots WHERE slot_name = ? AND active_pid = ?",
        name,
        senderPid);
  }

  /**
   * Terminates the WAL sender that holds the slot. If its worker is frozen, the sender blocks while
   * it writes its last error message, and needs a second signal.
   */
  void endStream() {
    for (int tries = 0; tries < TRIES; tries++) {
      long alive =
          session.number(
              """
              SELECT count(*) FILTER (WHERE NOT pg_terminate_backend(active_pid, 2000))
              FROM pg_replication_slots WHERE slot_name = ? AND database = current_database() AND active""",
              name);
      if (alive == 0) {
        return;
      }
    }
  }

  /**
   * Makes sure that a stream's WAL sender has ended, and that the slot has the stream's last
   * acknowledgement. It does not disturb a later stream, which has another sender.
   */
  void finishStream(int senderPid, long acknowledged) {
    session.close(); // what has broken the stream may have broken this connection too
    session.strings(
        "SELECT pg_terminate_backend(active_pid, 10000) FROM pg_replication_slots WHERE slot_name = ? AND active_pid = ?",
        name,
        senderPid);
    session.strings(
        """
        SELECT pg_replication_slot_advance(slot_name, '0/0'::pg_lsn + ?::numeric) FROM pg_replication_slots
        WHERE slot_name = ? AND NOT active AND confirmed_flush_lsn - '0/0' < ?""",
        acknowledged,
        name,
        acknowledged);
  }

  void drop() {
    for (int tries = 1; ; tries++) {
      endStream();
      try {
        session.strings(
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ? AND database = current_database()",
            name);
        return;
      } catch (MigrationException e) {
        // Retry if the slot is busy: a running worker may have connected since endStream().
        if (e.reason() != Reason.ServerBusy || tries == TRIES) {
          throw e;
        }
      }
    }
  }
}
