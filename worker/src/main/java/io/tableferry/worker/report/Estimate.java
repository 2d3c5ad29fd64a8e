package io.tableferry.worker.report;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Step;
import io.tableferry.worker.load.Rehearsal.Sample;
import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.runtime.Numbers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Estimates the duration of a run from a rehearsal. One worker cannot tell how much several would
 * slow each other, so the estimate is a range: from no gain by more workers, to the full gain.
 */
public final class Estimate {
  /** In a shorter sample, starting the statements takes much of the time. */
  private static final long TELLING_MILLIS = 2_000;

  private Estimate() {}

  /** How many workers can copy at once, within the connections' limits. */
  public static int workers(Migration migration) {
    int workers = migration.workers();
    while (workers > 1 && !Demand.fits(migration, Collections.nCopies(workers, Step.Kind.Copy))) {
      workers--;
    }
    return workers;
  }

  /** The measured speed, the estimate and its limits. Empty if no row was read. */
  public static List<String> lines(List<Sample> all, int workers) {
    List<Sample> samples = all.stream().filter(one -> one.receipt().timing() != null).toList();
    long sampled = samples.stream().mapToLong(one -> one.receipt().rowsRead()).sum();
    if (sampled == 0) {
      return List.of();
    }
    double alone = samples.stream().mapToDouble(Estimate::seconds).sum();
    double together = alone / workers;
    for (Sample one : samples) {
      together = Math.max(together, seconds(one) / one.plan().partitions().count());
    }
    CopyTiming measured =
        samples.stream().map(Estimate::timing).reduce(CopyTiming::plus).orElseThrow();
    long millis = Math.max(1, measured.spent());
    String fastest = Numbers.roughTime(together);
    String slowest = Numbers.roughTime(alone);
    List<String> lines = new ArrayList<>();
    lines.add(
        "Measured: one worker copied %s at %s rows/s, or %s/s."
            .formatted(
                Numbers.count(sampled, "row"),
                Numbers.number(sampled * 1000 / millis),
                Numbers.bytes(measured.bytes() * 1000 / millis)));
    lines.add(
        "Estimate: to copy and verify about %s takes %s."
            .formatted(
                Numbers.count(samples.stream().mapToLong(Estimate::rows).sum(), "row"),
                fastest.equals(slowest)
                    ? "about " + slowest
                    : "from %s, if %d workers do not slow each other, to %s, if they are no faster than one"
                        .formatted(fastest, workers, slowest)));
    Bottleneck.of(samples.stream().map(Estimate::scaled).toList(), null)
        .ifPresent(limit -> lines.add(describe(limit)));
    lines.add(
        "The estimate is rough, and can be wrong by several times. It scales each table's first rows to the source's estimate of its size. It leaves out keys, indexes, publishing, and most of a warehouse's load of staged files.");
    double fromShortSamples =
        samples.stream()
            .filter(
                one -> rows(one) > one.receipt().rowsRead() && timing(one).spent() < TELLING_MILLIS)
            .mapToDouble(Estimate::seconds)
            .sum();
    if (fromShortSamples > alone / 2) {
      lines.add(
          "The samples took under 2 s each, much of it to start, so a real run is probably faster. The most that sampleRows allows, 100000, gives the best estimate.");
    }
    long unknown =
        samples.stream()
            .filter(
                one ->
                    !one.whole() && one.plan().reading().estimatedRows() < one.receipt().rowsRead())
            .count();
    if (unknown > 0) {
      lines.add(
          "The source's estimate is too low for %s, so a real run may take much longer. Update the source's statistics."
              .formatted(Numbers.count(unknown, "table")));
    }
    return lines;
  }

  private static String describe(Bottleneck limit) {
    CopyTiming total = limit.total();
    long spent = Math.max(1, total.spent());
    return "Likely limit: %s. Of the time to copy, %d%% was a wait for the source, %d%% the worker's own work, and %d%% a wait for the target."
        .formatted(
            switch (limit.cause()) {
              case Source -> "the source, or the network to it";
              case Target -> "the target, or the network to it";
              case Worker -> "the workers' processors";
              case Network, Mixed -> "no single part of the route";
            },
            Math.round(100.0 * total.source() / spent),
            Math.round(100.0 * total.worker() / spent),
            Math.round(100.0 * total.target() / spent));
  }

  private static CopyTiming timing(Sample sample) {
    return requireNonNull(sample.receipt().timing());
  }

  private static long rows(Sample sample) {
    long read = sample.receipt().rowsRead();
    return sample.whole() ? read : Math.max(read, sample.plan().reading().estimatedRows());
  }

  private static double factor(Sample sample) {
    return Math.max(1, (double) rows(sample) / Math.max(1, sample.receipt().rowsRead()));
  }

  /** The time for one worker. Only copying and reading back grow with the table. */
  private static double seconds(Sample sample) {
    long growing = timing(sample).spent() + sample.readBackMillis();
    return (sample.totalMillis() + growing * (factor(sample) - 1)) / 1000;
  }

  /** The sample's timing for the whole table, so that large tables decide what the limit is. */
  private static CopyTiming scaled(Sample sample) {
    CopyTiming one = timing(sample);
    double factor = factor(sample);
    return new CopyTiming(
        one.start(),
        one.end(),
        1,
        one.bytes(),
        (long) (one.source() * factor),
        (long) (one.worker() * factor),
        (long) (one.target() * factor));
  }
}
