package io.tableferry.worker.runtime;

import io.tableferry.api.Verify;
import io.tableferry.contract.Demand;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.runtime.Timings.Summing;
import io.tableferry.worker.spi.IgnoredErrors;
import io.tableferry.worker.spi.TargetSums;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Has the target sum a table's rows, where that is faster than a {@link ReadBack}. A sum can prove
 * a table, but never fails one.
 */
public final class TargetSum {
  /** Within one data centre, a server sends a row sooner than it hashes one. */
  private static final Duration FAR = Duration.ofMillis(2);

  /** A smaller table is read back in about the time that the probe would take. */
  private static final long MIN_BYTES = 1_000_000;

  /**
   * Tables whose sum met a transient error in this process. A sum sends nothing until it ends, so a
   * time limit or a firewall that spares a read-back may stop it at every retry.
   */
  private static final Set<TableName> INTERRUPTED = ConcurrentHashMap.newKeySet();

  private TargetSum() {}

  /** The hash that a copying worker sums for its receipt. Empty if the table will be read back. */
  public static Optional<RowHash> hashForCopy(StepContext context, TablePlan plan) {
    return sums(context)
        .filter(sums -> plan.verify() == Verify.Checksum)
        .filter(sums -> context.timings().summing() == Summing.ALWAYS || sums.readsBackSlowly(FAR))
        .flatMap(sums -> sums.rowHash(plan.targetColumns()));
  }

  /** The sum that the target must find. Empty if a receipt has none. */
  public static Optional<Checksum> expected(Collection<Receipt> receipts) {
    return receipts.stream().anyMatch(receipt -> receipt.targetSum() == null)
        ? Optional.empty()
        : receipts.stream()
            .map(receipt -> Objects.requireNonNull(receipt.targetSum()))
            .reduce(Checksum::plus);
  }

  /** Whether the target should sum the rows of these receipts. This may send the probe. */
  public static boolean suits(StepContext context, TablePlan plan, Collection<Receipt> receipts) {
    long bytes =
        receipts.stream()
            .mapToLong(receipt -> receipt.timing() == null ? 0 : receipt.timing().bytes())
            .sum();
    return expected(receipts).isPresent() && suits(context, plan, bytes);
  }

  /** Whether the target should sum a table of this size. This may send the probe. */
  public static boolean suits(StepContext context, TablePlan plan, long bytes) {
    return (bytes >= MIN_BYTES || context.timings().summing() == Summing.ALWAYS)
        && sums(context)
            .filter(sums -> sums.rowHash(plan.targetColumns()).isPresent())
            .filter(sums -> sums.passesProbe(plan.targetColumns()))
            .isPresent();
  }

  /** Whether the target's sum of the work table equals that of the receipts. */
  public static boolean proves(
      StepContext context, TablePlan plan, TableName workTable, Collection<Receipt> receipts) {
    if (!suits(context, plan, receipts)) {
      return false;
    }
    Checksum expected = expected(receipts).orElseThrow();
    long wanted =
        Math.min(
            expected.rows() / ReadBack.MIN_SLICE_ROWS, Demand.readBackThreads(context.migration()));
    int threads = (int) Math.max(1, wanted);
    boolean proved = whole(context, plan, workTable, threads).equals(Optional.of(expected));
    if (!proved) {
      context
          .listener()
          .note(
              plan.target()
                  + ": the target's own sum did not prove the rows, so they are read back.");
    }
    return proved;
  }

  /** Sums a table that it {@link #suits}, in parallel slices. Empty if the server refuses. */
  public static Optional<Checksum> whole(
      StepContext context, TablePlan plan, TableName table, int threads) {
    return unlessRefused(
        table,
        () ->
            Parallel.all(threads, slices(context, plan, table, threads)).stream()
                .reduce(Checksum.EMPTY, Checksum::plus));
  }

  /** Like {@link ReadBack#share}. Empty if that part must be read back. */
  public static Optional<Checksum> share(
      StepContext context,
      TablePlan plan,
      TableName workTable,
      Collection<Receipt> receipts,
      int turn,
      int turns) {
    if (!suits(context, plan, receipts)) {
      return Optional.empty();
    }
    return unlessRefused(
        workTable,
        () -> {
          List<Supplier<Checksum>> slices = slices(context, plan, workTable, turns);
          return IntStream.iterate(turn, slice -> slice < slices.size(), slice -> slice + turns)
              .mapToObj(slice -> slices.get(slice).get())
              .reduce(Checksum.EMPTY, Checksum::plus);
        });
  }

  /**
   * Empty after a permanent error. If its cause also stops a read-back, that reports it. A
   * transient error is thrown, so that the retry gets new connections, and the result is then
   * empty.
   */
  public static <R> Optional<R> unlessRefused(TableName table, Supplier<R> summing) {
    if (INTERRUPTED.contains(table)) {
      return Optional.empty();
    }
    try {
      return Optional.of(summing.get());
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        INTERRUPTED.add(table);
        throw e;
      }
      IgnoredErrors.add(e);
      return Optional.empty();
    }
  }

  private static List<Supplier<Checksum>> slices(
      StepContext context, TablePlan plan, TableName table, int most) {
    return sums(context).orElseThrow().slices(table, plan.targetColumns(), most);
  }

  private static Optional<TargetSums> sums(StepContext context) {
    return context.timings().summing() == Summing.NEVER
        ? Optional.empty()
        : context.target().catalog().sums();
  }
}
