package io.tableferry.worker.model;

import java.util.List;

/** A foreign key. Each column refers to the parent column at the same index. */
public record ForeignKey(
    String name,
    List<String> columns,
    TableName parent,
    List<String> parentColumns,
    Action onDelete,
    Action onUpdate,
    Timing timing) {

  /** What a delete or update of a parent row does to the child rows. */
  public enum Action {
    None,
    Cascade,
    SetNull,
    SetDefault
  }

  /** When the server checks the foreign key. */
  public enum Timing {
    Immediate,
    Deferrable,
    Deferred
  }

  public boolean cascades() {
    return onDelete != Action.None || onUpdate != Action.None;
  }
}
