package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;

/**
 * A few keys of a source table, and whether its captured changes say that it has them. They are row
 * values, so only a ledger may hold them.
 *
 * @param position up to which the changes are accounted for
 * @param rows the one that has been in the table for longest comes first
 * @param empty whether every row that the table has from now on must be inserted after the position
 * @param lost whether rows are known to have come or gone with no change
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
