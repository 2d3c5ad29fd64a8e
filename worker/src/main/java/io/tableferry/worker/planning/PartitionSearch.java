package io.tableferry.worker.planning;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.EvenSplit;
import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeySampler;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks for the cheapest way to split one table, view or query into partitions of even size. */
final class PartitionSearch {
  /** The most partitions to make when each one has to scan the whole table. */
  private static final int MAX_FULL_SCANS = 4;

  private static final int MAX_KEYS_TRIED = 3;
  private static final int MAX_KEY_COLUMNS = 16;
  private static final int MAX_SCAN_COLUMNS = 6;

  /** Smaller tables are split by value, not by row address, which a table rewrite changes. */
  private static final long MIN_PHYSICAL_ROWS = 10_000;

  private static final double EVEN_OWN_PARTS = 1.5;
  private static final KeySample.Cut UNCUT = new KeySample.Cut(Partitions.wholeTable(), 1, false);

  private final Source source;
  private final RowSelection rows;
  private final SizeEstimate size;
  private final StorageLayout layout;
  private final List<Column> usable;
  private final List<String> uniqueKey;
  private final int count;
  private final boolean countIsGiven;
  private final int maxUnpruned;
  private KeySample.Cut best = UNCUT;

  /** {@code usable} lists the columns that may be chosen when the spec names none. */
  PartitionSearch(
      Source source,
      RowSelection rows,
      SizeEstimate size,
      StorageLayout layout,
      SourceTable shape,
      List<Column> usable,
      int count,
      boolean countIsGiven,
      int workers) {
    this.source = source;
    this.rows = rows;
    this.size = size;
    this.layout = layout;
    this.usable = usable;
    this.uniqueKey =
        shape.indexes().stream()
            .filter(SourceTable.Index::unique)
            .map(SourceTable.Index::columns)
            .findFirst()
            .orElse(List.of());
    this.count = count;
    this.countIsGiven = countIsGiven;
    this.maxUnpruned = workers > layout.maxReaders() ? layout.maxReaders() : count;
  }

  /** Splits on the column that the spec names, and on further key columns if its values repeat. */
  Partitions on(Column column) {
    Optional<List<String>> index =
        layout.seekKeys().stream().filter(key -> key.indexOf(column.name()) == 0).findFirst();
    List<Column> rest = index.map(key -> usable(key.subList(1, key.size()))).orElse(List.of());
    sample(
        withTieBreakers(Stream.concat(Stream.of(column), rest.stream()).toList()),
        index.isPresent() ? count : fullScans(),
        null);
    return best.partitions();
  }

  /** Tries each method until one gives even partitions. Each try samples the source's rows. */
  Partitions anywhere(boolean mayBePhysical) {
    ownParts();
    layout.seekKeys().stream()
        .map(this::usable)
        .filter(key -> !key.isEmpty())
        .limit(MAX_KEYS_TRIED)
        .forEach(key -> sample(withTieBreakers(key), count, null));
    StorageLayout.Addresses addresses = layout.addresses();
    if (addresses != null
        && mayBePhysical
        && (size.rows() >= MIN_PHYSICAL_ROWS || usable.isEmpty())) {
      sample(List.of(addresses.column()), count, addresses.files());
    }
    if (best.largestShare() > EVEN_OWN_PARTS / fullScans()) {
      sample(scanKey(), fullScans(), null);
    }
    return best.partitions();
  }

  private int fullScans() {
    return countIsGiven ? count : Math.min(count, MAX_FULL_SCANS);
  }

  private void ownParts() {
    StorageLayout.OwnParts parts = layout.ownParts();
    if (parts == null || layout.maxReaders() < 1) {
      return;
    }
    long total = parts.weights().stream().mapToLong(Long::longValue).sum();
    long largest = parts.weights().stream().mapToLong(Long::longValue).max().orElse(0);
    int runs = (int) Math.min(count, Math.round((double) total / Math.max(1, largest)));
    if (parts instanceof StorageLayout.KeyedParts keyed) {
      List<Column> key = usable(keyed.key());
      // Skip this if the table has few partitions: several ranges would scan the same one.
      if (key.size() == keyed.key().size() && isEnough(runs)) {
        keepIfBetter(key, runs, null);
      }
    } else if (parts instanceof StorageLayout.NumberedParts numbered && rows.whole()) {
      // The sizes of native partitions are known only when all rows are selected.
      EvenSplit split = EvenSplit.of(parts.weights(), Math.max(1, runs));
      int made = split.starts().size() + 1;
      if (made > 1 && split.largestShare() * made <= EVEN_OWN_PARTS) {
        best =
            new KeySample.Cut(
                new Partitions.Own(split.starts(), numbered.scheme()),
                split.largestShare(),
                isEnough(made));
      }
    }
  }

  private boolean isEnough(int partitions) {
    return partitions > 1 && (countIsGiven ? partitions == count : 2 * partitions >= count);
  }

  /**
   * Tries to split on a key. Each read may lock all of the source table's own partitions, so the
   * number of ranges is limited.
   */
  private void sample(List<Column> key, int partitions, @Nullable String storage) {
    keepIfBetter(key, Math.min(partitions, maxUnpruned), storage);
  }

  private void keepIfBetter(List<Column> key, int partitions, @Nullable String storage) {
    if (best.even() || key.isEmpty() || partitions < 2) {
      return;
    }
    KeySampler sampler = source.statistics().keySampler().orElseThrow();
    KeySample.Cut cut = sampler.sample(rows, key, size, partitions).cut(storage);
    if (cut.largestShare() < best.largestShare() && canRead(cut.partitions())) {
      best = cut;
    }
  }

  /** Tests a range query. Some types sort but cannot be compared, such as a domain over an enum. */
  private boolean canRead(Partitions partitions) {
    try {
      RowSelection first = new RowSelection(rows.relation(), rows.where(), partitions.range(0));
      source.catalog().check(first, List.of());
      return true;
    } catch (MigrationException e) {
      if (e.reason() != Reason.StatementFailed) {
        throw e;
      }
      return false;
    }
  }

  /** Returns the key's leading columns, up to the first that is not usable. */
  private List<Column> usable(List<String> key) {
    return key.stream()
        .map(name -> usable.stream().filter(column -> column.name().equals(name)).findFirst())
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .toList();
  }

  private List<Column> withTieBreakers(List<Column> key) {
    return Stream.concat(key.stream(), usable(uniqueKey).stream())
        .distinct()
        .limit(MAX_KEY_COLUMNS)
        .toList();
  }

  /**
   * Chooses columns to split on when no index helps. A unique key is best, since its values seldom
   * change. Large types are avoided, since their values would become the bounds.
   */
  private List<Column> scanKey() {
    List<Column> key = usable(uniqueKey);
    if (!key.isEmpty()) {
      return withTieBreakers(key);
    }
    List<Column> small =
        usable.stream().filter(column -> !column.type().isLarge()).limit(MAX_SCAN_COLUMNS).toList();
    return small.isEmpty() ? usable.stream().limit(1).toList() : small;
  }
}
