package io.tableferry.worker.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.dynatrace.hash4j.hashing.HashValue128;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.load.RowKeys;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.rows.Converter;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.Reject;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.RowRule;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.cdc.TableChanges;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Reads a table's net changes as rows for the target, converted by the same rules as a copy. */
final class NetRows implements RowReader {
  private static final Column ACTION =
      new Column("action", ColumnType.of(ColumnType.Kind.VARCHAR), true, "");
  private static final byte[] DELETE = TableChanges.DELETE.getBytes(UTF_8);
  private static final byte[] WRITE = TableChanges.WRITE.getBytes(UTF_8);

  private final RowShape shape;
  private final boolean keeps;
  private final Iterator<Map.Entry<String, NetChange>> nets;
  private final UnaryOperator<String> origins;
  private final Converter converter;
  private final Consumer<Failure> onFailure;
  private final Consumer<Reject> showKey;

  private NetRows(
      StepContext context,
      TableCopy copy,
      RowShape shape,
      NetChanges changes,
      UnaryOperator<String> origins,
      Consumer<Failure> onFailure) {
    this.shape = shape;
    this.keeps = changes.keeps();
    this.nets = changes.nets().entries();
    this.origins = origins;
    this.onFailure = onFailure;
    List<String> key = shape.keyPairs().stream().map(pair -> pair.source().name()).toList();
    this.showKey = row -> RowKeys.show(context, copy.plan(), key, row);
    List<Conversion> conversions = conversions(context, shape.mapping.columns());
    conversions.add(new Conversion(ACTION, ACTION, List.of(), Set.of()));
    if (keeps) {
      conversions.addAll(conversions(context, shape.keyPairs()));
    }
    converter = new Converter(conversions, context.target().types().rowLimit(copy.plan()), 0);
  }

  /** {@code onFailure} gets a conversion failure directly, as the target's driver may hide it. */
  static TableChanges of(
      StepContext context,
      TableCopy copy,
      RowShape shape,
      NetChanges changes,
      Consumer<Failure> onFailure) {
    MovedRows moves =
        changes.moves().filter(found -> changes.keeps() && !found.keys().isEmpty()).orElse(null);
    Set<String> inCopy = moves == null ? Set.of() : present(context, copy, shape, moves.keys());
    UnaryOperator<String> origins = key -> moves == null ? key : moves.keyInCopy(key, inCopy);
    return new TableChanges(
        copy,
        shape.mapping.targetColumns(),
        shape.key,
        changes.truncated(),
        changes.keeps(),
        changes.nets().size(),
        () -> new NetRows(context, copy, shape, changes, origins, onFailure));
  }

  @Override
  public boolean read(Batch batch) {
    batch.clear();
    try {
      while (!batch.full() && nets.hasNext()) {
        Map.Entry<String, NetChange> entry = nets.next();
        set(batch, entry.getKey(), entry.getValue());
        batch.endRow();
      }
      converter.convert(batch);
    } catch (MigrationException e) {
      converter.refusedRow().ifPresent(showKey);
      onFailure.accept(e.failure());
      throw e;
    }
    return batch.size() > 0;
  }

  private void set(Batch batch, String key, NetChange net) {
    int width = shape.width();
    String origin = net.origin();
    if (net.gone()) {
      IntStream.range(0, width).forEach(column -> batch.column(column).setNull());
      shape.unpackKey(key, part -> batch.column(shape.key.get(part)));
      batch.column(width).setBytes(DELETE);
    } else {
      BitSet absent = shape.rows.unpack(net.row(), batch::column);
      if (origin == null) {
        batch.column(width).setBytes(WRITE);
      } else {
        batch
            .column(width)
            .setText(
                IntStream.range(0, width)
                    .mapToObj(column -> absent.get(column) ? "1" : "0")
                    .collect(joining("", TableChanges.KEEP, "")));
      }
    }
    if (origin != null) {
      shape.unpackKey(origins.apply(origin), part -> batch.column(width + 1 + part));
    } else if (keeps) {
      IntStream.range(0, shape.key.size())
          .forEach(part -> batch.column(width + 1 + part).setNull());
    }
  }

  /** The given source keys that exist in the target table. Reads all keys of that table. */
  private static Set<String> present(
      StepContext context, TableCopy copy, RowShape shape, Set<String> keys) {
    List<Column> columns = shape.keyPairs().stream().map(ColumnMapping.Pair::target).toList();
    int[] all = IntStream.range(0, columns.size()).toArray();
    Converter converter = new Converter(conversions(context, shape.keyPairs()), RowRule.NONE, 0);
    Digest digest = new Digest(columns);
    Batch batch = new Batch(all.length);
    Map<HashValue128, String> wanted = new HashMap<>();
    for (String key : keys) {
      batch.clear();
      shape.unpackKey(key, batch::column);
      batch.endRow();
      try {
        converter.convert(batch);
        wanted.put(digest.hash(batch, 0, all), key);
      } catch (MigrationException expected) {
        // The target cannot store this key, so the copy has no such row.
      }
    }
    Set<String> found = new HashSet<>();
    for (Supplier<RowReader> slice :
        context.target().catalog().readBack(copy.plan().target(), columns, 1)) {
      try (RowReader rows = slice.get()) {
        while (rows.read(batch)) {
          IntStream.range(0, batch.size())
              .mapToObj(row -> wanted.get(digest.hash(batch, row, all)))
              .filter(Objects::nonNull)
              .forEach(found::add);
        }
      }
    }
    return found;
  }

  /** Allows NULL for the values that a change leaves out. The live table enforces NOT NULL. */
  private static List<Conversion> conversions(StepContext context, List<ColumnMapping.Pair> pairs) {
    List<Conversion> conversions = new ArrayList<>();
    for (ColumnMapping.Pair pair : pairs) {
      Column target = pair.target();
      Column nullable = new Column(target.name(), target.type(), true, target.declaration());
      conversions.add(
          context.conversionOf(new ColumnMapping.Pair(pair.source(), nullable, pair.allowed())));
    }
    return conversions;
  }

  @Override
  public void close() {}
}
