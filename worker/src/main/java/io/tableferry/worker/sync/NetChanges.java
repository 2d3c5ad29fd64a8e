package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.spi.cdc.Change;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reduces one table's changes, added in log order, to the final state of each key. */
final class NetChanges {
  private final RowShape shape;
  private final @Nullable MovedRows moves;
  private final Set<Change.Label> labels = new HashSet<>();
  private final Map<Long, Change.Partition> partitions = new HashMap<>();
  private NetMap nets = new NetMap();
  private @Nullable Batch earlierRow;
  private boolean truncated;
  private boolean keeps;
  private long events;
  private @Nullable Failure broken;

  /** {@code overCopy} is true if the target's rows were copied while these changes were made. */
  NetChanges(RowShape shape, boolean overCopy) {
    this.shape = shape;
    moves = overCopy ? new MovedRows() : null;
  }

  void add(Change.Row change) {
    events++;
    labels.addAll(change.labels());
    Batch before = change.before();
    Batch after = change.after();
    if (after == null) {
      nets.put(shape.packKey(requireNonNull(before)::column), NetChange.GONE);
      return;
    }
    BitSet unchanged = change.unchanged();
    // If a key column is a large, unchanged value, the source sends it only in the old row.
    IntFunction<ColumnVector> sent =
        column -> (before != null && unchanged.get(column) ? before : after).column(column);
    String key = shape.packKey(sent);
    String oldKey = before == null ? key : shape.packKey(before::column);
    NetChange net =
        unchanged.isEmpty()
            ? new NetChange(shape.rows.pack(after::column), null)
            : completed(change, sent, oldKey);
    if (moves != null && !moves.note(nets, oldKey, key, net.origin())) {
      add(MovedRows.UNRESOLVED);
    }
    if (!oldKey.equals(key)) {
      nets.put(oldKey, NetChange.GONE);
    }
    nets.put(key, net);
    keeps |= net.origin() != null;
  }

  /** Takes the values that the source did not send from an earlier change of the same row. */
  private NetChange completed(Change.Row change, IntFunction<ColumnVector> sent, String oldKey) {
    BitSet unsent = (BitSet) change.unchanged().clone();
    if (change.before() != null) {
      shape.key.forEach(unsent::clear);
    }
    NetChange earlier = nets.get(oldKey);
    if (!unsent.isEmpty()
        && (shape.key.stream().anyMatch(unsent::get)
            || (earlier == null ? truncated : earlier.gone()))) {
      add(
          new Failure(
              Reason.ChangesLost,
              "the source sent an update without its large values, for a row whose earlier values are not known."));
      return NetChange.GONE;
    }
    if (earlier == null || unsent.isEmpty()) {
      return new NetChange(
          shape.rows.pack(column -> unsent.get(column) ? null : sent.apply(column)),
          unsent.isEmpty() ? null : oldKey);
    }
    if (earlierRow == null) {
      earlierRow = Batch.ofOneRow(shape.width());
    }
    Batch known = earlierRow;
    BitSet absent = shape.rows.unpack(earlier.row(), known::column);
    absent.and(unsent);
    byte[] row =
        shape.rows.pack(
            column ->
                absent.get(column)
                    ? null
                    : unsent.get(column) ? known.column(column) : sent.apply(column));
    known.release();
    return new NetChange(row, absent.isEmpty() ? null : earlier.origin());
  }

  void truncate() {
    events++;
    nets = new NetMap();
    truncated = true;
    keeps = false;
  }

  /** Records why a change cannot be applied. Ignored if its transaction was already applied. */
  void add(Failure why) {
    broken = requireNonNullElse(broken, why);
  }

  Optional<Failure> broken() {
    return Optional.ofNullable(broken);
  }

  Set<Change.Label> labels() {
    return labels;
  }

  void add(Change.Partition written) {
    partitions.putIfAbsent(written.id(), written);
  }

  /** The source table's own partitions that had changes, with the position of the first, by ID. */
  Map<Long, Change.Partition> partitions() {
    return partitions;
  }

  NetMap nets() {
    return nets;
  }

  Optional<MovedRows> moves() {
    return Optional.ofNullable(moves);
  }

  boolean truncated() {
    return truncated;
  }

  /** Whether the source left out values of any row, so the target must keep its own. */
  boolean keeps() {
    return keeps;
  }

  long events() {
    return events;
  }
}
