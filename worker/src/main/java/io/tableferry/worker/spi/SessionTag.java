package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableCopy;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Says what a database session is working on, so that a successor can end it: a frozen worker's
 * open transaction would otherwise hold its locks for good.
 *
 * @param partition only for the role Copy
 * @param startedAt when its task started, in milliseconds. Retries keep it, so that two live
 *     workers do not end each other in turn.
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
    /** Its key is that of a migration, and its epoch 0. */
    Sync
  }

  public static SessionTag of(TableCopy copy, Role role, int partition, long startedAt) {
    return new SessionTag(copy.tableKey(), copy.epoch(), role, partition, startedAt);
  }

  /** Whether a session with the given tag, which may be any text, stands in this one's way. */
  public boolean supersedes(String otherTag) {
    Matcher other = FORMAT.matcher(otherTag);
    if (!other.matches()
        || !other.group(1).equals(tableKey)
        || Long.parseLong(other.group(2)) != epoch) {
      return false;
    }
    Role otherRole = Role.valueOf(other.group(3));
    if (role == Role.Sync) {
      // A sync has one session, so one of the same task is left from an earlier try.
      return otherRole == role && Long.parseLong(other.group(5)) <= startedAt;
    } else if (otherRole == role) {
      return Integer.parseInt(other.group(4)) == partition
          && Long.parseLong(other.group(5)) < startedAt;
    }
    // Once all receipts are in, whoever still copies is a duplicate.
    return role == Role.Discard || (role == Role.Publish && otherRole == Role.Copy);
  }

  /** At most 63 ASCII characters, which is what PostgreSQL keeps. */
  @Override
  public String toString() {
    return PREFIX + tableKey + ":" + epoch + ":" + role + partition + ":" + startedAt;
  }
}
