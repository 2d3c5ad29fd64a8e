package io.tableferry.worker.spi;

import io.tableferry.api.WriteMode;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable.Change;
import io.tableferry.worker.spi.LiveTable.ForeignKey;
import io.tableferry.worker.spi.LiveTable.Pause;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a publish does to one live table. Planning and the publish ask the same questions of it, the
 * first to check rights and the second to act.
 *
 * @param table its canonical name
 * @param deletes whether it has rows that are to go
 * @param reinserts whether an Upsert updates rows by deleting them and inserting them again
 */
public record LiveTableWrite(
    TableName table,
    MergeSpec merging,
    List<Column> columns,
    LiveTable live,
    boolean deletes,
    boolean reinserts) {
  public LiveTableWrite(
      TableName table, MergeSpec merging, List<Column> columns, LiveTable live, boolean deletes) {
    this(table, merging, columns, live, deletes, false);
  }

  public static LiveTableWrite of(
      Target target, TableName table, MergeSpec merging, ColumnMapping mapping, LiveTable live) {
    return new LiveTableWrite(
        target.catalog().canonical(table),
        merging,
        mapping.targetColumns(),
        live,
        merging.mode() == WriteMode.Replace && target.catalog().hasRows(table));
  }

  public LiveTableWrite reinserting() {
    return new LiveTableWrite(table, merging, columns, live, deletes, true);
  }

  /** A foreign key that is held off, with the table for whose sake. */
  public record HeldKey(LiveTableWrite write, ForeignKey key) {}

  /** The columns that are set in rows which the table has already. */
  public List<Column> updated() {
    return merging.mode() != WriteMode.Upsert
        ? List.of()
        : columns.stream()
            .filter(
                column ->
                    !merging.keys().contains(column.name())
                        && !live.rules().insertOnly().contains(column.name()))
            .toList();
  }

  public Set<Change> changes() {
    Set<Change> changes = EnumSet.of(Change.INSERT);
    if (deletes || reinserts) {
      changes.add(Change.DELETE);
    }
    if (!updated().isEmpty()) {
      changes.add(Change.UPDATE);
    }
    return changes;
  }

  /** Whether this user may make the changes, and hold off what they would set off. */
  public boolean hasRights() {
    return Collections.disjoint(changes(), live.rules().denied())
        && Stream.concat(
                heldTriggers().stream(),
                heldKeys(List.of(this)).stream().map(held -> held.key().pause()))
            .allMatch(pause -> pause.missingRight().isEmpty());
  }

  /** Those that the changes would fire. */
  public List<Pause> heldTriggers() {
    return live.rules().triggers().stream()
        .filter(trigger -> !Collections.disjoint(trigger.firesOn(), changes()))
        .map(LiveTable.Trigger::pause)
        .toList();
  }

  /**
   * The keys that would cascade, or would not hold midway, if these tables were written in this
   * order; and those that are to become trusted. The server enforces the rest as rows go in.
   */
  public static List<HeldKey> heldKeys(List<LiveTableWrite> transaction) {
    Set<TableName> unwritten =
        transaction.stream()
            .map(LiveTableWrite::table)
            .collect(Collectors.toCollection(HashSet::new));
    Map<String, HeldKey> held = new LinkedHashMap<>();
    for (LiveTableWrite write : transaction) {
      unwritten.remove(write.table);
      for (ForeignKey key : write.live.rules().foreignKeys()) {
        if (write.disturbsAsParent(key) || write.disturbsAsChild(key, unwritten)) {
          held.putIfAbsent(key.pause().holdOff(), new HeldKey(write, key));
        }
      }
    }
    return List.copyOf(held.values());
  }

  private boolean disturbsAsParent(ForeignKey key) {
    Set<String> updated = updated().stream().map(Column::name).collect(Collectors.toSet());
    // A generated column may follow any updated one.
    Predicate<String> mayChange =
        column ->
            updated.contains(column) || (!updated.isEmpty() && live.generated().contains(column));
    return key.parent().equals(table)
        && (deletes || reinserts || key.parentColumns().stream().anyMatch(mayChange));
  }

  private boolean disturbsAsChild(ForeignKey key, Set<TableName> unwritten) {
    // One insert may refer to its own rows, but an update comes before the insert of its parent.
    boolean parentComesLater =
        unwritten.contains(key.parent()) || (key.parent().equals(table) && !updated().isEmpty());
    return key.child().equals(table)
        && (parentComesLater || (!key.trusted() && merging.mirrorsSource()));
  }
}
