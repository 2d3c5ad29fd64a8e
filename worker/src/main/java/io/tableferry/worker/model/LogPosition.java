package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;

/**
 * A place between two transactions in a source's log. Ledgers store it.
 *
 * @param text of one width for each engine, so that it sorts as the log does
 */
public record LogPosition(@JsonValue String text) implements Comparable<LogPosition> {
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public LogPosition {}

  @Override
  public int compareTo(LogPosition other) {
    return text.compareTo(other.text);
  }

  public boolean isBefore(LogPosition other) {
    return compareTo(other) < 0;
  }
}
