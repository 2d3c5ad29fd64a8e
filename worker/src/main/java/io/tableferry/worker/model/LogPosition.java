package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;

/**
 * A position between two transactions in a source's log. Ledgers store it.
 *
 * @param text has a fixed length for each engine, so that texts sort in log order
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
