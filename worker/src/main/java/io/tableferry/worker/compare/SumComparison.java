package io.tableferry.worker.compare;

import com.google.common.primitives.Longs;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.Parallel;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.spi.TargetSums;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.ToIntBiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a table by sums that the target computes. If the totals differ, the target sums buckets
 * of keys, and sends only the rows of the buckets that differ.
 */
final class SumComparison {
  private static final int ROWS_PER_BUCKET = 256;

  private final TableReads reads;
  private final TablePlan plan;
  private final HashLayout layout;
  private final TargetSums hashes;
  private final List<Column> key;
  private final HashSum[] source;
  private @Nullable Checksum target;

  /**
   * {@code hashes} must already have given a hash for these columns. Otherwise each reader of the
   * source might open a connection to the target, beyond its maxConnections.
   */
  SumComparison(TableReads reads, HashLayout layout, TargetSums hashes) {
    this.hashes = hashes;
    this.reads = reads;
    this.plan = reads.plan();
    this.layout = layout;
    key = layout.key().stream().map(layout.columns()::get).toList();
    long wanted = key.isEmpty() ? 1 : plan.reading().estimatedRows() / ROWS_PER_BUCKET;
    source = empty((int) Longs.constrainToRange(wanted, 1, TargetSums.MAX_BUCKETS));
  }

  private static HashSum[] empty(int buckets) {
    return Stream.generate(HashSum::new).limit(buckets).toArray(HashSum[]::new);
  }

  Runnable sumTarget(StepContext context) {
    Optional<Checksum> sum =
        TargetSum.whole(context, plan, plan.target(), reads.targetThreads(context));
    return () -> target = sum.orElse(null);
  }

  /** Sums a part of the source while {@code read} reads it. */
  Runnable sumSource(RowReader rows, Function<RowReader, Runnable> read) {
    HashSum[] part = empty(source.length);
    RowHash hash = hashes.rowHash(layout.columns()).orElseThrow();
    ToIntBiFunction<Batch, Integer> bucketOf = bucketOf();
    Runnable result =
        read.apply(
            new RowReader() {
              @Override
              public boolean read(Batch batch) {
                boolean any = rows.read(batch);
                for (int row = 0; any && row < batch.size(); row++) {
                  part[bucketOf.applyAsInt(batch, row)].add(batch, row, hash);
                }
                return any;
              }

              @Override
              public void close() {}
            });
    return () -> {
      result.run();
      add(part);
    };
  }

  private synchronized void add(HashSum[] part) {
    for (int bucket = 0; bucket < source.length; bucket++) {
      source[bucket].add(part[bucket]);
    }
  }

  /** A key that cannot be hashed is in bucket 0. Its row cannot be hashed either. */
  private ToIntBiFunction<Batch, Integer> bucketOf() {
    RowHash hash = source.length == 1 ? null : hashes.rowHash(key).orElse(null);
    if (hash == null) {
      return (batch, row) -> 0;
    }
    Batch keys = Batch.ofOneRow(key.size());
    return (batch, row) -> {
      keys.clear();
      for (int part = 0; part < key.size(); part++) {
        keys.column(part).setFrom(batch.column(layout.key().get(part)), row);
      }
      keys.endRow();
      byte[] bytes = hash.of(keys, 0);
      return bytes == null ? 0 : TargetSums.bucket(bytes, source.length);
    };
  }

  private Optional<Checksum> sourceTotal() {
    HashSum total = new HashSum();
    Stream.of(source).forEach(total::add);
    return total.checksum();
  }

  boolean equal() {
    return target != null && sourceTotal().equals(Optional.of(target));
  }

  /** How the tables differ, and how many rows the target has. */
  record Narrowed(Difference difference, long targetRows) {}

  /** Empty if the sums do not lead to a few rows that differ. All rows must then be read. */
  Optional<Narrowed> narrow() {
    if (target == null || source.length == 1 || sourceTotal().isEmpty()) {
      return Optional.empty();
    }
    Map<Integer, Checksum> found = reads.attempts().run(this::sumBuckets).orElse(null);
    if (found == null) {
      return Optional.empty();
    }
    Set<Integer> differing = new TreeSet<>();
    long rows = 0;
    for (int bucket = 0; bucket < source.length; bucket++) {
      Checksum inSource = source[bucket].checksum().orElseThrow();
      Checksum inTarget = found.getOrDefault(bucket, Checksum.EMPTY);
      if (!inSource.equals(inTarget)) {
        differing.add(bucket);
        rows += inSource.rows() + inTarget.rows();
      }
    }
    if (differing.isEmpty() || rows > RowDiff.room(layout)) {
      return Optional.empty();
    }
    RowDiff diff = RowDiff.ofChosenRows(layout);
    AtomicBoolean refused = new AtomicBoolean();
    reads.both(
        context -> scanBuckets(context, differing, diff).orElse(() -> refused.set(true)),
        (context, all) -> {
          ToIntBiFunction<Batch, Integer> bucketOf = bucketOf();
          return diff.scan(
              all, true, (batch, row) -> differing.contains(bucketOf.applyAsInt(batch, row)));
        });
    if (refused.get()) {
      return Optional.empty();
    }
    long targetRows = found.values().stream().mapToLong(Checksum::rows).sum();
    return Optional.of(diff.difference())
        .filter(Difference::any)
        .map(difference -> new Narrowed(difference, targetRows));
  }

  private Optional<Runnable> scanBuckets(StepContext context, Set<Integer> wanted, RowDiff diff) {
    return TargetSum.unlessRefused(
        plan.target(),
        () -> {
          try (RowReader rows = buckets(context).orElseThrow().read(wanted)) {
            return diff.scan(rows, false, (batch, row) -> true);
          }
        });
  }

  private Optional<Map<Integer, Checksum>> sumBuckets(StepContext context) {
    return buckets(context)
        .flatMap(
            buckets ->
                TargetSum.unlessRefused(
                    plan.target(),
                    () -> {
                      int threads = reads.targetThreads(context);
                      Map<Integer, Checksum> all = new HashMap<>();
                      for (var slice : Parallel.all(threads, buckets.slices(threads))) {
                        slice.forEach((bucket, sum) -> all.merge(bucket, sum, Checksum::plus));
                      }
                      return all;
                    }));
  }

  private Optional<TargetSums.Buckets> buckets(StepContext context) {
    TargetSums sums = context.target().catalog().sums().orElseThrow();
    return sums.buckets(plan.target(), layout.columns(), key, source.length);
  }
}
