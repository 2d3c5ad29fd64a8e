package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;

/**
 * A few keys of a source table that are watched, to detect a TRUNCATE that CDC missed. Each says
 * whether its row should exist. They are row values, so only a ledger may store them.
 *
 * @param position the changes up to this position are taken into account
 * @param rows the row that has been in the table longest comes first
 * @param empty whether any row in the table must have been inserted after the position
 * @param lost whether rows are known to have appeared or disappeared without a captured change
 */
public record SentinelKeys(
    LogPosition position,
    List<Row> rows,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean empty,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean lost) {
  public record Row(List<String> key, boolean present) {
    @Override
    public String toString() {
      return present ? "a row" : "a deleted row";
    }
  }

  public static SentinelKeys none(LogPosition position) {
    return new SentinelKeys(position, List.of(), false, false);
  }
}
