package io.tableferry.worker.cli;

import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Task;
import io.tableferry.contract.Unit;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepListener;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import me.tongfei.progressbar.ConsoleProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows a migration's progress: as a bar on a terminal, and otherwise as plain lines. */
final class ProgressDisplay implements AutoCloseable {
  private static final long NANOS_BETWEEN_LINES = TimeUnit.SECONDS.toNanos(5);
  private static final String ERASE_LINE = "\r\033[K";

  private final String name;
  private final PrintStream out;
  private final boolean terminal;
  private final SyncLines syncLines = new SyncLines();
  private Consumer<String> rowKeys = line -> {};
  private @Nullable ProgressBar bar;
  private int allPartitions;
  private long estimatedRows;
  private int partitions;
  private long rows;

  /** The rows that this process has read. Those of an earlier run would overstate the rate. */
  private long rowsRead;

  private long copyingSince = System.nanoTime();
  private long lastLine = System.nanoTime();

  ProgressDisplay(String name, PrintStream out, boolean terminal) {
    this.name = name;
    this.out = out;
    this.terminal = terminal;
    note("Planning");
  }

  /** Until this is called, the keys of failed rows are dropped. */
  void sendRowKeysTo(Consumer<String> ownTerminal) {
    rowKeys = ownTerminal;
  }

  void partlyPublished(int tables, int allTables) {
    note(
        "Not complete: %d of %d tables are published. The next run copies only the others, and then adds any foreign keys and runs any postSql."
            .formatted(tables, allTables));
  }

  synchronized void planned(RunPlan plan) {
    if (plan.trial() != null) {
      note(plan.trial().summary() + ".");
      return;
    }
    close();
    partitions = 0;
    rows = 0;
    rowsRead = 0;
    copyingSince = System.nanoTime();
    lastLine = copyingSince;
    if (plan.units().isEmpty()) {
      if (!plan.sync()) {
        note(
            "Nothing is left to copy. To copy all rows again, give --run-id a new value; for one more increment or scheduled run, use --now.");
      }
      return;
    }
    int tables = plan.units().stream().mapToInt(Unit::tables).sum();
    allPartitions = plan.units().stream().mapToInt(Unit::partitions).sum();
    estimatedRows = plan.units().stream().mapToLong(Unit::estimatedRows).sum();
    note(
        "Copying "
            + tables
            + (tables == 1 ? " table in " : " tables in ")
            + allPartitions
            + (allPartitions == 1 ? " partition" : " partitions"));
    if (terminal) {
      bar =
          new ProgressBarBuilder()
              .setTaskName(name)
              .setInitialMax(estimatedRows)
              .setStyle(ProgressBarStyle.ASCII)
              .setUnit("k", 1000)
              .showSpeed()
              .setUpdateIntervalMillis(250)
              .continuousUpdate()
              .clearDisplayOnFinish()
              .setConsumer(new ConsoleProgressBarConsumer(out))
              .build();
    }
  }

  StepListener listenerFor(Task task, BooleanSupplier dismissed) {
    return new StepListener() {
      private Tally last = Tally.NONE;

      @Override
      public void progress(Tally soFar) {
        if (task.step().kind() == Step.Kind.Copy) {
          advance(soFar.partitions() - last.partitions(), soFar.rows() - last.rows());
          last = soFar;
        }
      }

      @Override
      public void syncing(SyncReport report) {
        ProgressDisplay.this.syncing(report);
      }

      @Override
      public boolean noLongerNeeded() {
        return dismissed.getAsBoolean();
      }

      @Override
      public void rowKeys(String line) {
        rowKeys.accept(line);
      }

      @Override
      public void note(String line) {
        ProgressDisplay.this.note(line);
      }
    };
  }

  synchronized void syncing(SyncReport report) {
    syncLines.of(report).forEach(this::note);
  }

  synchronized void note(String line) {
    out.println((bar == null ? "" : ERASE_LINE) + name + ": " + line);
  }

  private synchronized void advance(int morePartitions, long moreRows) {
    partitions += morePartitions;
    rows += moreRows;
    rowsRead += morePartitions == 0 ? Math.max(0, moreRows) : 0;
    boolean copied = partitions == allPartitions;
    if (bar != null) {
      bar.maxHint(copied ? rows : Math.max(rows, estimatedRows))
          .stepTo(rows)
          .setExtraMessage(copied ? "verifying" : "");
    } else if (System.nanoTime() - lastLine > NANOS_BETWEEN_LINES) {
      lastLine = System.nanoTime();
      double rate = rowsRead / ((lastLine - copyingSince) / 1e9);
      note(line(rows, estimatedRows, partitions, allPartitions, rate));
    }
  }

  /** The total is the source's estimate. Once the rows exceed it, the time left is unknown. */
  static String line(
      long rows, long estimatedRows, int partitions, int allPartitions, double rowsPerSecond) {
    boolean knowsTotal = rows < estimatedRows && partitions < allPartitions;
    return Numbers.number(rows)
        + (knowsTotal
            ? " of about %s rows (%d%%)"
                .formatted(Numbers.number(estimatedRows), rows * 100 / estimatedRows)
            : " rows")
        + ", %d of %d partitions, %s rows/s"
            .formatted(partitions, allPartitions, Numbers.number(Math.round(rowsPerSecond)))
        + (partitions == allPartitions
            ? "; verifying"
            : knowsTotal && rowsPerSecond > 0
                ? ", about "
                    + Numbers.roughTime((estimatedRows - rows) / rowsPerSecond)
                    + " left to copy"
                : "");
  }

  /** Removes the progress bar. Notes can still be printed afterwards. */
  @Override
  public synchronized void close() {
    if (bar != null) {
      bar.close();
      bar = null;
    }
  }
}
