package io.tableferry.worker.model;

import com.google.common.base.Strings;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The order in which a ledger has seen one migration's runIds, even those whose planning failed. A
 * runId is logged when it is first seen, and again if it is used after another runId. Entries that
 * are added at the same time may have the same position.
 */
public record RunLog(List<Entry> entries) {
  public static final RunLog EMPTY = new RunLog(List.of());

  private static final int BEFORE_THE_LOG = 0;
  private static final int POSITION_DIGITS = 8;
  private static final int ID_LENGTH = 32;

  /** One appearance of a runId. {@code run} is the hash of the runId. */
  public record Entry(int position, String run) {
    /** The entry as ledgers store it, in 32 characters. */
    public String id() {
      return Strings.padStart(String.valueOf(position), POSITION_DIGITS, '0') + run;
    }
  }

  /** The key under which ledgers store a migration's log. */
  public static String keyOf(String owner) {
    return LedgerKeys.hash(List.of("runIds", "of", owner));
  }

  public static RunLog parse(Collection<String> ids) {
    return new RunLog(
        ids.stream()
            .map(
                id ->
                    new Entry(
                        Integer.parseInt(id.substring(0, POSITION_DIGITS)),
                        id.substring(POSITION_DIGITS)))
            .toList());
  }

  /** Whether the runId was seen. Every migration starts with "", so that needs no entry. */
  public boolean knows(String runId) {
    return runId.isEmpty() || positionsOf(runId).findAny().isPresent();
  }

  /** Whether this runId is the latest in the log. */
  public boolean endsWith(String runId) {
    int last = positionsOf(runId).max().orElse(0);
    String run = hash(runId);
    return knows(runId)
        && entries.stream().allMatch(entry -> entry.run().equals(run) || entry.position() < last);
  }

  /** Whether {@code runId} was logged at any time since {@code earlierRunId} was first logged. */
  public boolean cameAfter(String runId, String earlierRunId) {
    int first = positionsOf(earlierRunId).min().orElse(Integer.MAX_VALUE);
    return earlierRunId.isEmpty()
        || positionsOf(runId).anyMatch(position -> position != BEFORE_THE_LOG && position >= first);
  }

  public Entry next(String runId) {
    return new Entry(1 + entries.stream().mapToInt(Entry::position).max().orElse(0), hash(runId));
  }

  /** An entry for an old runId that was not logged when it was used. */
  public static Entry beforeTheLog(String runId) {
    return new Entry(BEFORE_THE_LOG, hash(runId));
  }

  /** Records that a runId has had a schedule. The entry has no position in the order. */
  public static Entry scheduleBegun(String runId) {
    return new Entry(BEFORE_THE_LOG, hash("schedule begun", runId));
  }

  /** Records that a runId's schedule was removed. */
  public static Entry scheduleEnded(String runId) {
    return new Entry(BEFORE_THE_LOG, hash("schedule ended", runId));
  }

  public boolean has(Entry entry) {
    return entries.contains(entry);
  }

  private IntStream positionsOf(String runId) {
    String run = hash(runId);
    return entries.stream().filter(entry -> entry.run().equals(run)).mapToInt(Entry::position);
  }

  private static String hash(String... parts) {
    return LedgerKeys.hash(List.of(parts)).substring(0, ID_LENGTH - POSITION_DIGITS);
  }
}
