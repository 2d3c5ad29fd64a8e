package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableCopy;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Labels a database session with its task, so that a later worker can find and end it. Otherwise
 * the open transaction of a frozen worker would hold its locks forever.
 *
 * @param partition the partition's number; used only by the role Copy
 * @param startedAt when the task started, in milliseconds. Retries keep the value, so that two live
 *     workers do not keep ending each other's sessions.
 */
public record SessionTag(String tableKey, long epoch, Role role, int partition, long startedAt) {
  public static final String PREFIX = "tableferry:";

  private static final Pattern FORMAT =
      Pattern.compile(
          PREFIX + "(\\w{16}):(\\d{1,9}):(Plan|Copy|Publish|Discard|Sync)(\\d{1,5}):(\\d{1,18})");

  /** What a session does to a copy. */
  public enum Role {
    Plan,
    Copy,
    Publish,
    Discard,
    /** For this role, tableKey identifies a migration, and the epoch is 0. */
    Sync
  }

  public static SessionTag of(TableCopy copy, Role role, int partition, long startedAt) {
    return new SessionTag(copy.tableKey(), copy.epoch(), role, partition, startedAt);
  }

  /**
   * Whether this session should end a session that has the other tag. False if that text is not a
   * Tableferry tag.
   */
  public boolean supersedes(String otherTag) {
    Matcher other = FORMAT.matcher(otherTag);
    if (!other.matches()
        || !other.group(1).equals(tableKey)
        || Long.parseLong(other.group(2)) != epoch) {
      return false;
    }
    Role otherRole = Role.valueOf(other.group(3));
    if (role == Role.Sync) {
      // A sync has one session, so another with the same start time is left from before a retry.
      return otherRole == role && Long.parseLong(other.group(5)) <= startedAt;
    } else if (otherRole == role) {
      return Integer.parseInt(other.group(4)) == partition
          && Long.parseLong(other.group(5)) < startedAt;
    }
    // A publish starts when all partitions are loaded, so a session that still copies is redundant.
    return role == Role.Discard || (role == Role.Publish && otherRole == Role.Copy);
  }

  /** At most 63 ASCII characters, because PostgreSQL truncates a longer application_name. */
  @Override
  public String toString() {
    return PREFIX + tableKey + ":" + epoch + ":" + role + partition + ":" + startedAt;
  }
}
