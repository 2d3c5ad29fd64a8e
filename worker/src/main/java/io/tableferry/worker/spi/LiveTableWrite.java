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
 * What a publish does to one existing table. Planning uses it to check privileges, and the publish
 * uses it to choose its statements, so the two always agree.
 *
 * @param table the table's canonical name
 * @param deletes whether the publish first deletes the table's rows
 * @param reinserts whether an Upsert updates rows by deleting them and inserting them again
 */
public record LiveTableWrite(
    TableName table,
    MergeSpec merging,
    List<Column> columns,
    LiveTable live,
    boolean deletes,
    boolean reinserts) {

  public static LiveTableWrite of(
      Target target, TableName table, MergeSpec merging, ColumnMapping mapping, LiveTable live) {
    return new LiveTableWrite(
        target.catalog().canonical(table),
        merging,
        mapping.targetColumns(),
        live,
        merging.mode() == WriteMode.Replace && target.catalog().hasRows(table),
        /* reinserts= */ false);
  }

  public LiveTableWrite reinserting() {
    return new LiveTableWrite(table, merging, columns, live, deletes, true);
  }

  public LiveTableWrite without(Predicate<Column> unwritten) {
    List<Column> written = columns.stream().filter(unwritten.negate()).toList();
    return new LiveTableWrite(table, merging, written, live, deletes, reinserts);
  }

  /** A foreign key that must be disabled, and the write that requires this. */
  public record HeldKey(LiveTableWrite write, ForeignKey key) {}

  /** The columns that an Upsert updates in existing rows. */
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

  /** Whether this user may run the statements, and disable the affected triggers and keys. */
  public boolean hasRights() {
    return Collections.disjoint(changes(), live.rules().denied())
        && Stream.concat(
                triggersToDisable().stream(),
                keysToDisable(List.of(this)).stream().map(held -> held.key().pause()))
            .allMatch(pause -> pause.missingRight().isEmpty());
  }

  /** The triggers that the write would fire, and that must therefore be disabled. */
  public List<Pause> triggersToDisable() {
    return live.rules().triggers().stream()
        .filter(trigger -> !Collections.disjoint(trigger.firesOn(), changes()))
        .map(LiveTable.Trigger::pause)
        .toList();
  }

  /**
   * The foreign keys to disable while the tables are written in the given order. They are the keys
   * that would cascade or fail midway, and keys that the server has not validated yet. The server
   * enforces all other keys as the rows are inserted.
   */
  public static List<HeldKey> keysToDisable(List<LiveTableWrite> transaction) {
    Set<TableName> unwritten =
        transaction.stream()
            .map(LiveTableWrite::table)
            .collect(Collectors.toCollection(HashSet::new));
    Map<String, HeldKey> held = new LinkedHashMap<>();
    for (LiveTableWrite write : transaction) {
      unwritten.remove(write.table);
      for (ForeignKey key : write.live.rules().foreignKeys()) {
        if (write.disturbsAsParent(key) || write.disturbsAsChild(key, unwritten)) {
          held.putIfAbsent(key.pause().disable(), new HeldKey(write, key));
        }
      }
    }
    return List.copyOf(held.values());
  }

  private boolean disturbsAsParent(ForeignKey key) {
    Set<String> updated = updated().stream().map(Column::name).collect(Collectors.toSet());
    // A generated column may be computed from any updated column.
    Predicate<String> mayChange =
        column ->
            updated.contains(column) || (!updated.isEmpty() && live.generated().contains(column));
    return key.parent().equals(table)
        && (deletes || reinserts || key.parentColumns().stream().anyMatch(mayChange));
  }

  private boolean disturbsAsChild(ForeignKey key, Set<TableName> unwritten) {
    // In a self-referencing table, an updated row may need a parent that is inserted after it.
    boolean parentComesLater =
        unwritten.contains(key.parent()) || (key.parent().equals(table) && !updated().isEmpty());
    return key.child().equals(table)
        && (parentComesLater || (!key.trusted() && merging.mirrorsSource()));
  }
}
