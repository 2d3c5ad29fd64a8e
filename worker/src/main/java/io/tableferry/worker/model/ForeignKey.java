package io.tableferry.worker.model;

import java.util.List;

/** A foreign key. Its two lists of columns are pairs. */
public record ForeignKey(
    String name,
    List<String> columns,
    TableName parent,
    List<String> parentColumns,
    Action onDelete,
    Action onUpdate,
    Timing timing) {

  /** What a change of the parent does to its children. */
  public enum Action {
    None,
    Cascade,
    SetNull,
    SetDefault
  }

  /** When it is checked. */
  public enum Timing {
    Immediate,
    Deferrable,
    Deferred
  }

  public boolean cascades() {
    return onDelete != Action.None || onUpdate != Action.None;
  }
}
