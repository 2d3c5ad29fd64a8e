package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rows that changed their key while their table was being copied, and whose large values the source
 * has not sent since. The copy has such a row under any one of the keys that it went through.
 * Unless another row had one of them too, that is the only one of them in the copy.
 */
final class MovedRows {
  static final Failure UNRESOLVED =
      new Failure(
          Reason.ChangesLost,
          "rows with large values traded keys while the table was being loaded, or very many changed theirs. The source does not send such values again unless the table's REPLICA IDENTITY is FULL.");

  private static final int MAX_KEYS = 100_000;

  /** By a row's first key, all that it has had. */
  private final Map<String, Set<String>> paths = new HashMap<>();

  private final Map<String, String> firstKeys = new HashMap<>();
  private final Set<String> doubtful = new HashSet<>();

  /**
   * A row is about to be written under the key.
   *
   * @param origin its first key, if it still lacks values
   * @return false if there are too many to keep track of
   */
  boolean note(NetMap nets, String oldKey, String key, @Nullable String origin) {
    boolean moves = !oldKey.equals(key);
    String owner = firstKeys.get(key);
    if (owner != null
        && !owner.equals(origin)
        && (moves || requireNonNullElse(nets.get(key), NetChange.GONE).gone())) {
      doubtful.add(owner);
    }
    if (!moves || origin == null) {
      return true;
    }
    if (firstKeys.size() >= MAX_KEYS) {
      return false;
    }
    if (!origin.equals(owner) && nets.get(key) != null) {
      doubtful.add(origin);
    }
    paths.computeIfAbsent(origin, first -> new HashSet<>(Set.of(first))).add(key);
    firstKeys.put(origin, origin);
    firstKeys.put(key, origin);
    return true;
  }

  /** Every key that might be asked about. */
  Set<String> keys() {
    return firstKeys.keySet();
  }

  /** Where the copy has the row with this first key. */
  String keyInCopy(String origin, Set<String> inCopy) {
    Set<String> path = paths.get(origin);
    if (path == null) {
      return origin;
    }
    List<String> found = path.stream().filter(inCopy::contains).toList();
    if (doubtful.contains(origin) || found.size() != 1) {
      throw new MigrationException(UNRESOLVED.reason(), UNRESOLVED.message());
    }
    return found.get(0);
  }
}
