package io.tableferry.worker.planning;

import io.tableferry.contract.Migration;
import io.tableferry.worker.model.LedgerKeys;
import java.util.List;
import java.util.Map;

/**
 * Names a migration's capture. The first part comes from the migration's name, so that its slot can
 * be found in the source whatever else was edited. The second part comes from the target, so that
 * two migrations of one name never share a slot.
 */
public final class CaptureNames {
  /** The key of the ledger entry that holds the name. */
  public static final String ENTRY = "capture";

  private static final int TARGET_DIGITS = 24;

  private CaptureNames() {}

  /** The capture that a sync's entries in the ledger name, or else the name for a new one. */
  public static String current(Map<String, String> entries, Migration migration) {
    String recorded = entries.getOrDefault(ENTRY, "");
    return recorded.isEmpty() ? first(migration) : recorded;
  }

  /** For a new capture. The ledger then keeps the name, even if the target's URL is edited. */
  public static String first(Migration migration) {
    return prefix(migration.qualifiedName()) + targetPart(migration);
  }

  /** Whether it was made for this migration and target. Older captures have no first part. */
  public static boolean matchesTarget(String capture, Migration migration) {
    return capture.equals(first(migration)) || capture.equals(targetPart(migration));
  }

  /** Whether it was made for a migration of this name, into any target. */
  public static boolean matchesName(String capture, Migration migration) {
    return capture.startsWith(prefix(migration.qualifiedName()));
  }

  /** Whether it has no first part, so that nothing tells whose it is. */
  public static boolean isOlder(String capture) {
    return capture.length() == TARGET_DIGITS;
  }

  private static String prefix(String qualifiedName) {
    return LedgerKeys.hash(List.of(qualifiedName)).substring(0, 12);
  }

  private static String targetPart(Migration migration) {
    return LedgerKeys.hash(
            List.of(
                migration.qualifiedName(),
                migration.spec().target().ledgerSchema(),
                migration.target().url()))
        .substring(0, TARGET_DIGITS);
  }
}
