package io.tableferry.worker.planning;

import io.tableferry.contract.Migration;
import io.tableferry.worker.model.LedgerKeys;
import java.util.List;
import java.util.Map;

/**
 * Names a migration's change capture, such as its PostgreSQL replication slot. The prefix is a hash
 * of the migration's name, so that the slot can be found after any edit of the spec. The rest
 * depends on the target, so that two migrations with the same name never share a slot.
 */
public final class CaptureNames {
  /** The key of the ledger entry that holds the name. */
  public static final String ENTRY = "capture";

  private static final int TARGET_DIGITS = 24;

  private CaptureNames() {}

  /** Returns the capture name that is stored in the ledger, or else a new name. */
  public static String current(Map<String, String> entries, Migration migration) {
    String recorded = entries.getOrDefault(ENTRY, "");
    return recorded.isEmpty() ? first(migration) : recorded;
  }

  /** Returns the name for a new capture. Once stored, it survives edits of the target's URL. */
  public static String first(Migration migration) {
    return prefix(migration.qualifiedName()) + targetPart(migration);
  }

  /** Whether the capture belongs to this migration and target. Older names have no prefix. */
  public static boolean matchesTarget(String capture, Migration migration) {
    return capture.equals(first(migration)) || capture.equals(targetPart(migration));
  }

  /** Whether the capture belongs to a migration with this name, whatever its target. */
  public static boolean matchesName(String capture, Migration migration) {
    return capture.startsWith(prefix(migration.qualifiedName()));
  }

  /** Whether the name is in the older format, which has no prefix to identify the migration. */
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
