package io.tableferry.worker.support.jdbc;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a transaction on tables that an application uses, without making the application queue.
 *
 * <p>While we wait for a lock, everyone who comes later waits behind us. So the transaction takes
 * its table locks at its start, waits about a second for all of them, and otherwise fails with
 * {@link Reason#Blocked}. The caller pauses and tries again:
 *
 * <pre>
 * waits.attempt(locks, () -> session.inTransaction(() -> { waits.lock(locks); ... }));
 * </pre>
 *
 * <p>Engines that cannot limit a lock wait use this class without a subclass.
 */
public class LockWaits {
  /** If a transaction of this age holds a lock that we need, we do not queue behind it. */
  private static final Duration LONG_RUNNING = Duration.ofSeconds(5);

  private static final int MOST_NAMED = 3;

  /** Table lock modes with PostgreSQL's names, weakest first. */
  public enum Mode {
    /** For changing rows. Only transactions that want the same rows wait. */
    ROW_EXCLUSIVE,
    /** For validating a foreign key. Only DDL and vacuum wait. */
    SHARE_UPDATE_EXCLUSIVE,
    /** For adding a foreign key. Writers wait. */
    SHARE_ROW_EXCLUSIVE,
    /** Writers wait, and so do readers who lock rows. */
    EXCLUSIVE,
    /** Everyone waits. */
    ACCESS_EXCLUSIVE
  }

  /**
   * Another transaction that holds a lock which we need.
   *
   * @param transaction an ID that differs for the session's next transaction
   * @param who its session, user and application; never its statement, which may hold values
   * @param age null if this user may not see it
   * @param yields whether the server cancels it for a waiter, as PostgreSQL does with autovacuum
   */
  public record Blocker(
      String transaction, String table, String who, @Nullable Duration age, boolean yields) {}

  protected final Session session;

  /** The transactions that blocked the last attempt, and when each was first seen. */
  private Map<String, Instant> earlierBlockers = Map.of();

  public LockWaits(Session session) {
    this.session = session;
  }

  /**
   * Takes the locks in the open transaction, and sets a short lock timeout for the rest of it.
   * Where possible, the server also rolls the transaction back if this worker freezes.
   */
  public void lock(Map<TableName, Mode> locks) {}

  /** Sets the timeouts of {@link #lock} without locking, for when the tables are not known. */
  public void limitWaits() {}

  /** Restores the session settings that {@link #lock} and {@link #limitWaits} changed. */
  protected void reset() {}

  /** Whether the error is a lock timeout or a deadlock. */
  protected boolean isLockFailure(SQLException error) {
    return false;
  }

  /** The transactions that hold conflicting locks. Empty if this user may not see them. */
  protected List<Blocker> blockers(Map<TableName, Mode> locks) {
    return List.of();
  }

  /** Runs DDL with limited lock waits, because applications may be using the published tables. */
  public final void withLocks(
      Map<TableName, Mode> locks, Consumer<Runnable> inTransaction, Runnable work) {
    attempt(
        locks,
        () ->
            inTransaction.accept(
                () -> {
                  lock(locks);
                  work.run();
                }));
  }

  /**
   * Runs a transaction that calls {@link #lock} or {@link #limitWaits}. Fails at once if a
   * long-running transaction already holds a conflicting lock.
   */
  public final void attempt(Map<TableName, Mode> locks, Runnable transaction) {
    attempt(
        locks,
        () -> {
          transaction.run();
          return true;
        });
  }

  /** Like {@link #attempt(Map, Runnable)}, but returns the transaction's result. */
  public final <R> R attempt(Map<TableName, Mode> locks, Supplier<R> transaction) {
    List<Blocker> before =
        locks.values().stream().allMatch(Mode.ROW_EXCLUSIVE::equals) ? List.of() : blockers(locks);
    List<Blocker> longRunning = before.stream().filter(this::isLongRunning).toList();
    if (!longRunning.isEmpty()) {
      throw blocked(longRunning);
    }
    Instant start = Instant.now();
    try {
      session.forgetError();
      R result = transaction.get();
      reset();
      return result;
    } catch (MigrationException e) {
      if (!e.reason().isTransient()
          || session.latestError().filter(this::isLockFailure).isEmpty()) {
        throw e;
      }
      List<Blocker> after = locks.isEmpty() ? List.of() : blockers(locks);
      earlierBlockers =
          Maps.toMap(transactions(after), each -> earlierBlockers.getOrDefault(each, start));
      Set<String> atTheStart = transactions(before);
      List<Blocker> throughout =
          after.stream().filter(blocker -> atTheStart.contains(blocker.transaction())).toList();
      throw blocked(throughout.isEmpty() ? after : throughout);
    }
  }

  private boolean isLongRunning(Blocker blocker) {
    Duration age = blocker.age();
    return !blocker.yields()
        && (earlierBlockers.containsKey(blocker.transaction())
            || (age != null && age.compareTo(LONG_RUNNING) >= 0));
  }

  private static Set<String> transactions(List<Blocker> blockers) {
    return blockers.stream().map(Blocker::transaction).collect(toSet());
  }

  private String describe(Blocker blocker) {
    String locked = blocker.table() + " is locked by " + blocker.who();
    Duration age = blocker.age();
    if (age != null) {
      return locked + ", in a transaction of " + age.toSeconds() + " s";
    }
    Instant firstSeen = earlierBlockers.get(blocker.transaction());
    long seconds = firstSeen == null ? 0 : Duration.between(firstSeen, Instant.now()).toSeconds();
    return seconds == 0 ? locked : locked + ", for at least " + seconds + " s";
  }

  private MigrationException blocked(List<Blocker> blockers) {
    String cause =
        blockers.isEmpty()
            ? "another session holds a lock that is needed"
            : blockers.stream()
                .sorted(
                    Comparator.comparing(
                        Blocker::age, Comparator.nullsLast(Comparator.reverseOrder())))
                .limit(MOST_NAMED)
                .map(this::describe)
                .collect(joining("; "));
    return new MigrationException(
        Reason.Blocked,
        "connection %s: %s. The work goes on when the lock is free: let that transaction finish, or end it."
            .formatted(session.spec().name(), cause));
  }
}
