package io.tableferry.worker.compare;

import java.util.List;

/**
 * How the target's rows differ from the source's. Without a key, a changed row counts as one
 * missing row and one extra row.
 *
 * @param doubled the surplus rows of keys that the target has more often than the source
 * @param columns the columns whose values differ in the changed rows
 * @param complete false if there were too many differences to examine; the counts are then minimums
 */
public record Difference(
    Rows missing, Rows extra, Rows changed, Rows doubled, List<String> columns, boolean complete) {

  boolean any() {
    return missing.count() + extra.count() + changed.count() + doubled.count() > 0;
  }

  /** Whether the only difference found is rows that the source does not have. */
  public boolean onlyExtra() {
    return extra.count() > 0 && missing.count() + changed.count() + doubled.count() == 0;
  }

  /** A number of rows, and the key ranges that contain them. */
  public record Rows(long count, List<String> keys) {}
}
