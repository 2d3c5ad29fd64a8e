package io.tableferry.worker.load;

import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Lockstep;
import java.lang.management.ManagementFactory;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Measures how long copying a partition waits for the source and the target. Drivers also decode
 * and encode inside their calls, so only the part of a call that used no CPU counts as waiting.
 */
final class PartitionClock {
  private final LongSupplier wallNanos;
  private final LongSupplier cpuNanos;
  private final long start = System.currentTimeMillis();
  private final Account source = new Account();
  private final Account converting = new Account();
  private final Account target = new Account();
  private Account current = source;
  private long wallMark;
  private long cpuMark;
  private long bytes;

  private static final class Account {
    private long wall;
    private long cpu;
  }

  /** The first interval counts for the source, since the copy starts with its query. */
  PartitionClock(LongSupplier wallNanos, LongSupplier cpuNanos) {
    this.wallNanos = wallNanos;
    this.cpuNanos = cpuNanos;
    wallMark = wallNanos.getAsLong();
    cpuMark = cpuNanos.getAsLong();
  }

  static PartitionClock start() {
    return new PartitionClock(
        Lockstep::nanoTime, ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime);
  }

  /** Wraps the source's reader, so that time inside its calls counts for the source. */
  RowReader reading(RowReader rows) {
    return new Watched(
        rows,
        () -> turnTo(source),
        batch -> {
          bytes += batch.weight();
          turnTo(converting);
        });
  }

  /**
   * Wraps the reader that the target pulls from, so that time outside its calls counts for the
   * target.
   */
  RowReader loading(RowReader rows) {
    turnTo(target);
    return new Watched(rows, () -> {}, batch -> turnTo(target));
  }

  CopyTiming timing() {
    turnTo(current);
    long spent = (source.wall + converting.wall + target.wall) / 1_000_000;
    long forSource = waited(source);
    long forTarget = waited(target);
    return new CopyTiming(
        start, start + spent, 1, bytes, forSource, spent - forSource - forTarget, forTarget);
  }

  /**
   * The milliseconds spent waiting for a server, without the time spent waiting for a CPU. The wait
   * for a CPU is estimated from the conversion of rows, which uses no server.
   */
  private long waited(Account account) {
    double slowdown =
        converting.cpu == 0 ? 1 : Math.max(1, (double) converting.wall / converting.cpu);
    return (long) Math.max(0, account.wall - account.cpu * slowdown) / 1_000_000;
  }

  private void turnTo(Account next) {
    long wall = wallNanos.getAsLong();
    long cpu = cpuNanos.getAsLong();
    current.wall += wall - wallMark;
    current.cpu += cpu - cpuMark;
    wallMark = wall;
    cpuMark = cpu;
    current = next;
  }

  private record Watched(RowReader rows, Runnable before, Consumer<Batch> after)
      implements RowReader {
    @Override
    public boolean read(Batch batch) {
      before.run();
      boolean any = rows.read(batch);
      after.accept(batch);
      return any;
    }

    @Override
    public void close() {
      rows.close();
    }
  }
}
