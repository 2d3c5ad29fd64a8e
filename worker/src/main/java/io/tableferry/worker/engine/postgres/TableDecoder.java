package io.tableferry.worker.engine.postgres;

import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns the rows that pgoutput sends for one captured table, or its partitions, into changes. */
final class TableDecoder {
  private final CapturedTable table;
  private final long root;
  private final boolean partitioned;

  /** The OIDs of the table, or else of its leaf partitions, including new ones written since. */
  private final Set<Long> heaps = new HashSet<>();

  private final Set<Long> writtenPartitions = new HashSet<>();
  private final Set<Long> truncatedHeaps = new HashSet<>();

  /** By name, the captured columns that still have the type with which the table was loaded. */
  private final Map<String, CatalogTable.Attribute> expected = new HashMap<>();

  private final boolean[] isKey;
  private final Map<Integer, EnumLabels> enumColumns = new HashMap<>();
  private final BitSet unchanged = new BitSet();
  private final Batch before;
  private final Batch after;

  /**
   * How the rows of one relation map to the captured columns. Partitions can order their columns
   * differently, and DDL can change the order.
   *
   * @param width how many columns the relation's rows have
   * @param indexes for each captured column, its index in those rows
   * @param problem why the rows cannot be used, or null if they can
   */
  record Layout(
      TableDecoder table, long heap, int width, List<Integer> indexes, @Nullable Failure problem) {}

  /**
   * @param catalog null if the table no longer exists
   * @param current the table's columns, read after {@code catalog} so that they show any ALTER that
   *     it shows
   */
  TableDecoder(CapturedTable table, @Nullable CatalogTable catalog, List<Column> current) {
    this.table = table;
    root = catalog == null ? 0 : catalog.root().oid();
    partitioned = catalog != null && catalog.partitioned();
    isKey = new boolean[table.columns().size()];
    before = Batch.ofOneRow(isKey.length);
    after = Batch.ofOneRow(isKey.length);
    for (int index = 0; index < isKey.length; index++) {
      Column column = table.columns().get(index);
      isKey[index] = table.key().contains(column.name());
      if (catalog != null
          && current.stream()
              .anyMatch(
                  same -> same.name().equals(column.name()) && same.type().equals(column.type()))) {
        catalog.attribute(column.name()).ifPresent(found -> expected.put(column.name(), found));
      }
      CatalogTable.Attribute attribute = expected.get(column.name());
      if (attribute != null && attribute.labels() != EnumLabels.NONE) {
        enumColumns.put(index, attribute.labels());
      }
    }
    if (catalog != null) {
      catalog.heaps().forEach(heap -> heaps.add(heap.oid()));
    }
  }

  TableName name() {
    return table.table();
  }

  long root() {
    return root;
  }

  Set<Long> heaps() {
    return heaps;
  }

  Layout layout(RelationMessage relation) {
    List<String> names = relation.fields().stream().map(RelationMessage.Field::name).toList();
    List<Integer> indexes = new ArrayList<>();
    for (Column column : table.columns()) {
      int index = names.indexOf(column.name());
      CatalogTable.Attribute wanted = expected.get(column.name());
      RelationMessage.Field field = index < 0 ? null : relation.fields().get(index);
      if (field == null
          || wanted == null
          || field.type() != wanted.type()
          || field.modifier() != wanted.modifier()) {
        return unusable(
            relation,
            Reason.SchemaChanged,
            "column %s is missing from a change, or has another type there. Load the table again, with a new reload value."
                .formatted(column.name()));
      } else if (table.key().contains(column.name()) && !field.identity()) {
        return unusable(
            relation,
            Reason.ChangesLost,
            "rows were changed while the table's replica identity did not cover key column %s. Load the table again, with a new reload value."
                .formatted(column.name()));
      }
      indexes.add(index);
    }
    return new Layout(this, relation.oid(), names.size(), indexes, null);
  }

  private Layout unusable(RelationMessage relation, Reason reason, String message) {
    return new Layout(
        this, relation.oid(), relation.fields().size(), List.of(), failure(reason, message));
  }

  private Failure failure(Reason reason, String message) {
    return new MigrationException(reason, message).about(name()).failure();
  }

  /**
   * The server reports each truncated partition, not their table. Whether all were truncated is
   * known only at the table's next row or at the commit.
   */
  void truncate(long heap, Consumer<Change> out) {
    truncatedHeaps.add(heap);
    if (!partitioned) {
      endTruncate(out);
    }
  }

  void endTransaction(LogPosition commit, Consumer<Change> out) {
    endTruncate(out);
    writtenPartitions.forEach(heap -> out.accept(new Change.Partition(name(), heap, commit)));
    writtenPartitions.clear();
  }

  private void endTruncate(Consumer<Change> out) {
    if (truncatedHeaps.isEmpty()) {
      return;
    }
    out.accept(
        truncatedHeaps.containsAll(heaps)
            ? new Change.Truncate(name())
            : new Change.Broken(
                name(),
                failure(
                    Reason.ChangesLost,
                    "only some of the table's partitions were truncated, and the WAL does not say which rows they had. Load the table again, with a new reload value.")));
    truncatedHeaps.clear();
  }

  void row(
      Layout layout, @Nullable TupleData oldRow, @Nullable TupleData newRow, Consumer<Change> out) {
    endTruncate(out);
    if (partitioned && writtenPartitions.add(layout.heap())) {
      heaps.add(layout.heap());
    }
    if (layout.problem() != null) {
      out.accept(new Change.Broken(name(), layout.problem()));
      return;
    }
    unchanged.clear();
    try {
      out.accept(
          new Change.Row(
              name(),
              oldRow == null ? null : fill(before, layout, oldRow, true),
              newRow == null ? null : fill(after, layout, newRow, false),
              unchanged,
              newRow == null || enumColumns.isEmpty() ? List.of() : labels(layout, newRow)));
    } catch (MigrationException e) {
      out.accept(new Change.Broken(name(), e.about(name()).failure()));
    }
  }

  private List<Change.Label> labels(Layout layout, TupleData row) {
    List<Change.Label> used = new ArrayList<>();
    enumColumns.forEach(
        (index, labels) -> {
          int sent = layout.indexes().get(index);
          if (row.hasValue(sent)) {
            for (String label : labels.in(row.text(sent))) {
              used.add(new Change.Label(table.columns().get(index).name(), label));
            }
          }
        });
    return used;
  }

  /** Empties the row buffers, and frees large ones, since a sync may have many tables. */
  void release() {
    before.release();
    after.release();
  }

  private Batch fill(Batch batch, Layout layout, TupleData row, boolean onlyKey) {
    for (int index = 0; index < isKey.length; index++) {
      int sent = layout.indexes().get(index);
      if (onlyKey && !isKey[index]) {
        batch.column(index).setNull();
      } else if (row.hasValue(sent)) {
        row.parse(sent, table.columns().get(index).type(), batch.column(index));
      } else if (isKey[index]) {
        throw WalReader.lost(
            "a change has no value for key column %s."
                .formatted(table.columns().get(index).name()));
      } else {
        batch.column(index).setNull();
        unchanged.set(index, row.isUnchanged(sent));
      }
    }
    batch.endRow();
    return batch;
  }
}
