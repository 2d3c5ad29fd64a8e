package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A foreign key. Each column refers to the parent column at the same index.
 *
 * @param restricts the events whose action None is PostgreSQL's RESTRICT; null if there are none
 */
public record ForeignKey(
    String name,
    List<String> columns,
    TableName parent,
    List<String> parentColumns,
    Action onDelete,
    Action onUpdate,
    Timing timing,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Event> restricts) {

  public ForeignKey(
      String name,
      List<String> columns,
      TableName parent,
      List<String> parentColumns,
      Action onDelete,
      Action onUpdate,
      Timing timing) {
    this(name, columns, parent, parentColumns, onDelete, onUpdate, timing, null);
  }

  /** A change of a parent row. */
  public enum Event {
    DELETE,
    UPDATE
  }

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

  public ForeignKey restricting(@Nullable List<Event> events) {
    return new ForeignKey(
        name,
        columns,
        parent,
        parentColumns,
        onDelete,
        onUpdate,
        timing,
        events == null || events.isEmpty() ? null : events);
  }

  public ForeignKey withoutSetDefault() {
    return new ForeignKey(
        name,
        columns,
        parent,
        parentColumns,
        onDelete == Action.SetDefault ? Action.None : onDelete,
        onUpdate == Action.SetDefault ? Action.None : onUpdate,
        timing,
        restricts);
  }

  public boolean cascades() {
    return onDelete != Action.None || onUpdate != Action.None;
  }
}
