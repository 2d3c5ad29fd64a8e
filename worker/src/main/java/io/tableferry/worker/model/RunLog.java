package io.tableferry.worker.model;

import com.google.common.base.Strings;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The order in which one migration's runIds came to a ledger, whether or not their plans got any
 * further. A runId is entered when it first comes, and again if it goes on to copy, or to report a
 * publish, after another has come. Planners that add at once may share a place.
 */
public record RunLog(List<Entry> entries) {
  public static final RunLog EMPTY = new RunLog(List.of());

  private static final int BEFORE_THE_LOG = 0;
  private static final int PLACE_DIGITS = 8;
  private static final int ID_LENGTH = 32;

  /** One coming of a runId, which is known by a hash. */
  public record Entry(int place, String run) {
    /** How ledgers store it, in 32 characters. */
    public String id() {
      return Strings.padStart(String.valueOf(place), PLACE_DIGITS, '0') + run;
    }
  }

  /** What ledgers file a migration's log under. */
  public static String keyOf(String owner) {
    return LedgerKeys.hash(List.of("runIds", "of", owner));
  }

  public static RunLog parse(Collection<String> ids) {
    return new RunLog(
        ids.stream()
            .map(
                id ->
                    new Entry(
                        Integer.parseInt(id.substring(0, PLACE_DIGITS)),
                        id.substring(PLACE_DIGITS)))
            .toList());
  }

  /** Every migration starts with no runId, so that needs no entry to be known. */
  public boolean knows(String runId) {
    return runId.isEmpty() || placesOf(runId).findAny().isPresent();
  }

  /** Whether no other runId has come since this one last did. */
  public boolean endsWith(String runId) {
    int last = placesOf(runId).max().orElse(0);
    String run = hash(runId);
    return knows(runId)
        && entries.stream().allMatch(entry -> entry.run().equals(run) || entry.place() < last);
  }

  /** Whether the first has come at any time since the second first did. */
  public boolean cameAfter(String runId, String earlierRunId) {
    int first = placesOf(earlierRunId).min().orElse(Integer.MAX_VALUE);
    return earlierRunId.isEmpty()
        || placesOf(runId).anyMatch(place -> place != BEFORE_THE_LOG && place >= first);
  }

  public Entry next(String runId) {
    return new Entry(1 + entries.stream().mapToInt(Entry::place).max().orElse(0), hash(runId));
  }

  /** For a runId that came before one that is in the log, and was not recorded then. */
  public static Entry beforeTheLog(String runId) {
    return new Entry(BEFORE_THE_LOG, hash(runId));
  }

  /** Records that a runId has had a schedule. Such entries take no place in the order. */
  public static Entry scheduleBegun(String runId) {
    return new Entry(BEFORE_THE_LOG, hash("schedule begun", runId));
  }

  /** Records that a runId has come without the schedule that it had. */
  public static Entry scheduleEnded(String runId) {
    return new Entry(BEFORE_THE_LOG, hash("schedule ended", runId));
  }

  public boolean has(Entry entry) {
    return entries.contains(entry);
  }

  private IntStream placesOf(String runId) {
    String run = hash(runId);
    return entries.stream().filter(entry -> entry.run().equals(run)).mapToInt(Entry::place);
  }

  private static String hash(String... parts) {
    return LedgerKeys.hash(List.of(parts)).substring(0, ID_LENGTH - PLACE_DIGITS);
  }
}
