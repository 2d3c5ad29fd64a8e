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
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Makes one table's changes from the texts in its events. */
final class TableDecoder {
  /** Stands for a large value that was not sent. No text in PostgreSQL can hold a NUL. */
  static final String UNCHANGED = "un\0changed";

  private final CapturedTable table;
  private final long root;
  private final boolean partitioned;

  /** Those that it had when the stream was opened, and those that have had events since. */
  private final Set<Long> heaps = new HashSet<>();

  private final Set<Long> written = new HashSet<>();
  private final Map<String, CatalogTable.Attribute> expected = new HashMap<>();
  private final boolean[] key;
  private final Map<Integer, EnumLabels> labelled = new HashMap<>();
  private final Set<Long> emptied = new HashSet<>();
  private final BitSet unchanged = new BitSet();
  private final Batch before;
  private final Batch after;

  /**
   * The table, or one of its partitions, in one shape.
   *
   * @param places where its events have each captured column
   * @param flaw why they cannot be used, if so
   */
  record Source(TableDecoder table, long heap, List<Integer> places, @Nullable Failure flaw) {}

  /** The columns that the table has now were read after the rest of it. */
  TableDecoder(CapturedTable table, @Nullable CatalogTable stored, List<Column> now) {
    this.table = table;
    root = stored == null ? 0 : stored.root().oid();
    partitioned = stored != null && stored.partitioned();
    key = new boolean[table.columns().size()];
    before = Batch.ofOneRow(key.length);
    after = Batch.ofOneRow(key.length);
    for (int index = 0; index < key.length; index++) {
      Column column = table.columns().get(index);
      key[index] = table.key().contains(column.name());
      if (stored != null
          && now.stream()
              .anyMatch(
                  same -> same.name().equals(column.name()) && same.type().equals(column.type()))) {
        stored.attribute(column.name()).ifPresent(found -> expected.put(column.name(), found));
      }
      CatalogTable.Attribute attribute = expected.get(column.name());
      if (attribute != null && attribute.labels() != EnumLabels.NONE) {
        labelled.put(index, attribute.labels());
      }
    }
    if (stored != null) {
      stored.heaps().forEach(heap -> heaps.add(heap.oid()));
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

  Source source(RelationMessage relation) {
    List<String> names = relation.fields().stream().map(RelationMessage.Field::name).toList();
    List<Integer> places = new ArrayList<>();
    for (Column column : table.columns()) {
      int place = names.indexOf(column.name());
      CatalogTable.Attribute wanted = expected.get(column.name());
      RelationMessage.Field field = place < 0 ? null : relation.fields().get(place);
      if (field == null
          || wanted == null
          || field.type() != wanted.type()
          || field.modifier() != wanted.modifier()) {
        return flawed(
            relation,
            Reason.SchemaChanged,
            "column " + column.name() + " is missing from a change, or has another type there");
      } else if (table.key().contains(column.name()) && !field.identity()) {
        return flawed(
            relation,
            Reason.ChangesLost,
            "it was changed while its replica identity did not cover key column " + column.name());
      }
      places.add(place);
    }
    return new Source(this, relation.oid(), places, null);
  }

  private Source flawed(RelationMessage relation, Reason reason, String cause) {
    return new Source(this, relation.oid(), List.of(), failure(reason, cause));
  }

  private Failure failure(Reason reason, String cause) {
    return new MigrationException(
            reason, cause + ". Load the table again, with a new reload value.")
        .about(name())
        .failure();
  }

  /**
   * TRUNCATE names each partition in turn, so only the table's next row or the commit shows whether
   * that was all.
   */
  void truncate(Source source, Consumer<Change> out) {
    emptied.add(source.heap());
    if (!partitioned) {
      endTruncate(out);
    }
  }

  void endTransaction(LogPosition commit, Consumer<Change> out) {
    endTruncate(out);
    written.forEach(heap -> out.accept(new Change.Partition(name(), heap, commit)));
    written.clear();
  }

  private void endTruncate(Consumer<Change> out) {
    if (emptied.isEmpty()) {
      return;
    }
    if (emptied.containsAll(heaps)) {
      emptied.clear();
      out.accept(new Change.Truncate(name()));
    } else {
      emptied.clear();
      out.accept(
          new Change.Broken(
              name(),
              failure(
                  Reason.ChangesLost,
                  "only some of its partitions were truncated, and the log does not say which rows they had")));
    }
  }

  void row(
      Source source,
      @Nullable IntFunction<@Nullable String> old,
      @Nullable IntFunction<@Nullable String> fresh,
      Consumer<Change> out) {
    endTruncate(out);
    if (partitioned && written.add(source.heap())) {
      heaps.add(source.heap());
    }
    if (source.flaw() != null) {
      out.accept(new Change.Broken(name(), source.flaw()));
      return;
    }
    unchanged.clear();
    try {
      out.accept(
          new Change.Row(
              name(),
              old == null ? null : fill(before, source, old, true),
              fresh == null ? null : fill(after, source, fresh, false),
              unchanged,
              fresh == null || labelled.isEmpty() ? List.of() : labels(source, fresh)));
    } catch (MigrationException e) {
      out.accept(new Change.Broken(name(), e.about(name()).failure()));
    }
  }

  private List<Change.Label> labels(Source source, IntFunction<@Nullable String> values) {
    List<Change.Label> used = new ArrayList<>();
    labelled.forEach(
        (index, labels) -> {
          String text = values.apply(source.places().get(index));
          if (text != null && !text.equals(UNCHANGED)) {
            labels
                .in(text)
                .forEach(
                    label -> used.add(new Change.Label(table.columns().get(index).name(), label)));
          }
        });
    return used;
  }

  /** Lets go of the last row, once its event has been read. */
  void release() {
    before.release();
    after.release();
  }

  private Batch fill(
      Batch batch, Source source, IntFunction<@Nullable String> values, boolean onlyKey) {
    batch.clear();
    for (int index = 0; index < key.length; index++) {
      String text = onlyKey && !key[index] ? null : values.apply(source.places().get(index));
      if (text != null && !text.equals(UNCHANGED)) {
        PostgresTextValues.set(table.columns().get(index).type(), text, batch.column(index));
      } else if (key[index]) {
        throw WalReader.lost(
            "a change has no value for key column " + table.columns().get(index).name());
      } else {
        batch.column(index).setNull();
        unchanged.set(index, unchanged.get(index) || text != null);
      }
    }
    batch.endRow();
    return batch;
  }
}
