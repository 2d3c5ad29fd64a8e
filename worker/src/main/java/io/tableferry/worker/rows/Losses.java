package io.tableferry.worker.rows;

import io.tableferry.api.Loss;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The differences between a copy and its source that the spec allowed.
 *
 * @param byColumn how many values had each loss, under keys such as "Round in price"
 */
public record Losses(long alteredValues, Map<String, Long> byColumn, long rejectedRows) {
  public static final Losses NONE = new Losses(0, Map.of(), 0);

  public Losses {
    byColumn = Collections.unmodifiableMap(new TreeMap<>(byColumn));
  }

  public Losses plus(Losses other) {
    Map<String, Long> sum = new TreeMap<>(byColumn);
    other.byColumn.forEach((key, count) -> sum.merge(key, count, Long::sum));
    return new Losses(alteredValues + other.alteredValues, sum, rejectedRows + other.rejectedRows);
  }

  /** Whether any value of the source's column was altered. */
  public boolean touched(String column) {
    return Stream.of(Loss.values()).anyMatch(loss -> byColumn.containsKey(loss + " in " + column));
  }
}
