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
 * Tracks rows whose key changed while their table was being copied, and whose large values the
 * source has not sent since. The target has those values, but under any one of the row's past keys.
 * If another row has also used one of the keys, the right target row cannot be found.
 */
final class MovedRows {
  static final Failure UNRESOLVED =
      new Failure(
          Reason.ChangesLost,
          "rows with large values traded keys while the table was being loaded, or too many such rows changed their keys. The source does not send such values again unless the table's REPLICA IDENTITY is FULL.");

  private static final int MAX_KEYS = 100_000;

  /** All keys that a row has had, by its first key. */
  private final Map<String, Set<String>> paths = new HashMap<>();

  private final Map<String, String> firstKeys = new HashMap<>();
  private final Set<String> ambiguous = new HashSet<>();

  /**
   * Records that a row is about to be written with this key.
   *
   * @param origin the row's first key, if some of its values are still missing
   * @return false if there are too many keys to track
   */
  boolean note(NetMap nets, String oldKey, String key, @Nullable String origin) {
    boolean moves = !oldKey.equals(key);
    String owner = firstKeys.get(key);
    if (owner != null
        && !owner.equals(origin)
        && (moves || requireNonNullElse(nets.get(key), NetChange.GONE).gone())) {
      ambiguous.add(owner);
    }
    if (!moves || origin == null) {
      return true;
    }
    if (firstKeys.size() >= MAX_KEYS) {
      return false;
    }
    if (!origin.equals(owner) && nets.get(key) != null) {
      ambiguous.add(origin);
    }
    paths.computeIfAbsent(origin, first -> new HashSet<>(Set.of(first))).add(key);
    firstKeys.put(origin, origin);
    firstKeys.put(key, origin);
    return true;
  }

  /** All keys that {@link #keyInCopy} may look for in the copy. */
  Set<String> keys() {
    return firstKeys.keySet();
  }

  /** The key under which the copy has the row with this first key. */
  String keyInCopy(String origin, Set<String> inCopy) {
    Set<String> path = paths.get(origin);
    if (path == null) {
      return origin;
    }
    List<String> found = path.stream().filter(inCopy::contains).toList();
    if (ambiguous.contains(origin) || found.size() != 1) {
      throw new MigrationException(UNRESOLVED.reason(), UNRESOLVED.message());
    }
    return found.get(0);
  }
}
