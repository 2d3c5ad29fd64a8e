package io.tableferry.worker.compare;

import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How the rows of one table are hashed.
 *
 * @param key places among the columns; empty if rows are told apart only by all of their values
 */
public record HashLayout(List<Column> columns, List<Integer> key) {

  int[] all() {
    return IntStream.range(0, columns.size()).toArray();
  }

  int[] identifying() {
    return key.isEmpty() ? all() : key.stream().mapToInt(Integer::intValue).toArray();
  }
}
