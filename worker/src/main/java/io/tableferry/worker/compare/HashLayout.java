package io.tableferry.worker.compare;

import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How the rows of one table are hashed.
 *
 * @param key the positions of the key's columns; if it is empty, all columns identify a row
 */
record HashLayout(List<Column> columns, List<Integer> key) {

  int[] all() {
    return IntStream.range(0, columns.size()).toArray();
  }

  int[] identifying() {
    return key.isEmpty() ? all() : key.stream().mapToInt(Integer::intValue).toArray();
  }
}
