package io.tableferry.worker.load;

import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import java.lang.management.ManagementFactory;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Times the one thread that copies a partition, with three readings a batch. Drivers decode and
 * encode inside their calls, so only the part of a call that took no processor time is a wait.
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

  /** Starts on the source's account, since the query comes first. */
  PartitionClock(LongSupplier wallNanos, LongSupplier cpuNanos) {
    this.wallNanos = wallNanos;
    this.cpuNanos = cpuNanos;
    wallMark = wallNanos.getAsLong();
    cpuMark = cpuNanos.getAsLong();
  }

  static PartitionClock start() {
    return new PartitionClock(
        System::nanoTime, ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime);
  }

  /** For the source's own reader. */
  RowReader reading(RowReader rows) {
    return new Watched(
        rows,
        () -> turnTo(source),
        batch -> {
          bytes += batch.weight();
          turnTo(converting);
        });
  }

  /** For the reader that the target gets. All time outside its calls is the target's. */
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
   * Converting waits for no server, so it shows how much longer than its processor time any work
   * takes this worker. Otherwise a pod that is short of processors would blame its databases.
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
