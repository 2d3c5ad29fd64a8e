package io.tableferry.worker.report;

import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The report's section on speed: a chart of partitions over time, and the bottleneck. */
final class Timeline {
  private static final int MAX_BARS = 600;
  private static final int WIDTH = 1000;
  private static final int TICKS = 5;
  private static final int COLUMNS = 50;
  private static final int COLUMN_HEIGHT = 200;

  private final Bottleneck limit;
  private final List<Bar> bars;
  private final List<CopyTiming> stretches;
  private final long length;

  private record Bar(String table, CopyTiming timing) {}

  Timeline(List<SignOff.Table> tables, Bottleneck limit) {
    this.limit = limit;
    List<Bar> all =
        tables.stream()
            .flatMap(
                table -> table.timeline().stream().map(timing -> new Bar(table.target(), timing)))
            .sorted(Comparator.comparingLong(bar -> bar.timing().start()))
            .toList();
    bars =
        all.size() <= MAX_BARS
            ? all
            : CopyTiming.condense(all.stream().map(Bar::timing).toList(), MAX_BARS).stream()
                .map(timing -> new Bar("", timing))
                .toList();
    stretches = CopyTiming.stretches(bars.stream().map(Bar::timing).toList(), CopyTiming.MAX_IDLE);
    length = stretches.stream().mapToLong(stretch -> stretch.end() - stretch.start()).sum();
  }

  /** A small bar that shows how a table's time was split among source, worker and target. */
  static Html summaryBar(List<CopyTiming> timeline) {
    return timeline.stream()
        .reduce(CopyTiming::plus)
        .map(
            total ->
                Html.of(
                    "<span class=\"shares\" title=\"%s\"><i class=\"source\" style=\"flex:%d\"></i><i class=\"worker\" style=\"flex:%d\"></i><i class=\"target\" style=\"flex:%d\"></i></span><small>%s</small>",
                    split(total), total.source(), total.worker(), total.target(), largest(total)))
        .orElse(Html.of("<small>not timed</small>"));
  }

  private static String largest(CopyTiming total) {
    long most = Math.max(total.source(), Math.max(total.worker(), total.target()));
    return (most == total.worker() ? "worker " : most == total.source() ? "source " : "target ")
        + percent(most, total);
  }

  Html section() {
    CopyTiming total = limit.total();
    return Html.of(
        """
        <section class="speed"><h2>What limited the speed</h2>
        <p class="lead">%s</p>
        <p class="legend"><span><i class="source"></i>Waiting for the source <b>%s</b></span>
        <span><i class="worker"></i>The worker&rsquo;s own work <b>%s</b></span>
        <span><i class="target"></i>Waiting for the target <b>%s</b></span></p>
        %s
        <p><small>%s, copied in %s from %s UTC. %s%s
        Planning, verifying, publishing and a warehouse&rsquo;s load of staged files are not shown.</small></p>
        <p>%s</p></section>
        """,
        finding(),
        percent(total.source(), total),
        percent(total.worker(), total),
        percent(total.target(), total),
        merged() ? columns() : lanes(),
        Numbers.count(total.partitions(), "partition"),
        duration(limit.busyMillis()),
        time("yyyy-MM-dd HH:mm:ss", total.start()),
        merged()
            ? "They are too many to draw singly, so a column shows how many were being copied on average, and what they spent the time on."
            : "A bar is one partition, coloured by how its time was shared, not in what order.",
        stretches.size() == 1
            ? ""
            : " Dashed lines stand for pauses, of "
                + duration(total.end() - total.start() - length)
                + " in all.",
        network());
  }

  private Html finding() {
    String side = limit.linkMegabits() == null ? ", or the network to it." : ".";
    return switch (limit.cause()) {
      case Source ->
          Html.of(
              "<b>The source%s</b> More workers help only if it has capacity to spare, and its connection has no rate limit.",
              side);
      case Target ->
          Html.of(
              "<b>The target%s</b> Look at its log rate and service level before adding workers.",
              side);
      case Network -> Html.of("<b>The network.</b> More workers will not help.");
      case Worker ->
          Html.of(
              "<b>The workers&rsquo; processors.</b> Raise parallelism, with a processor for each worker.");
      case Mixed ->
          Html.of(
              "<b>No single cause.</b> Source, workers and target each took less than half of the time, so more parallelism may help.");
    };
  }

  private Html network() {
    Integer link = limit.linkMegabits();
    return Html.of(
        "<b>The network</b> is inside both waits, since a worker cannot tell a slow server from a slow link. Values moved at about %,.1f Mbit/s%s",
        limit.megabitsPerSecond(),
        link == null
            ? Html.of(
                ". If that is near the speed of your link, the link was the limit; <code>--link-mbps</code> has the report judge by it.")
            : Html.of(
                ", which is %.0f%% of the %,d Mbit/s given for the link. Its latency, and other traffic on it, count as the servers&rsquo; time.",
                100 * limit.megabitsPerSecond() / link, link));
  }

  private boolean merged() {
    return bars.size() < limit.total().partitions();
  }

  /** Draws a column chart, for too many partitions. Merged bars would suggest too few workers. */
  private Html columns() {
    double width = (double) WIDTH / COLUMNS;
    List<String> kinds = List.of("source", "worker", "target");
    double[][] busy = new double[COLUMNS][kinds.size()];
    for (Bar bar : bars) {
      CopyTiming timing = bar.timing();
      double from = x(timing.start());
      double to = x(timing.end());
      for (int column = 0; column < COLUMNS && from < to; column++) {
        double overlap =
            Math.max(0, Math.min(to, (column + 1) * width) - Math.max(from, column * width));
        double perMilli = overlap / (to - from) * COLUMNS / length;
        busy[column][0] += timing.source() * perMilli;
        busy[column][1] += timing.worker() * perMilli;
        busy[column][2] += timing.target() * perMilli;
      }
    }
    double most =
        Math.ceil(
            Stream.of(busy)
                .mapToDouble(parts -> DoubleStream.of(parts).sum())
                .reduce(1, Math::max));
    double unit = COLUMN_HEIGHT / most;
    double floor = COLUMN_HEIGHT + 20;
    List<Html> stacks = new ArrayList<>();
    for (int column = 0; column < COLUMNS; column++) {
      Html[] parts = new Html[kinds.size()];
      double top = floor;
      for (int kind = 0; kind < parts.length; kind++) {
        double height = busy[column][kind] * unit;
        top -= height;
        parts[kind] = rectangle(kinds.get(kind), column * width, top, width - 2, height);
      }
      stacks.add(Html.of("<g>%s%s%s</g>", parts[0], parts[1], parts[2]));
    }
    return chart(
        floor,
        Html.of(
            "<path class=\"grid\" d=\"M0 20H%d\"/><text x=\"4\" y=\"15\">%.0f at once</text>%s",
            WIDTH, most, Html.all(stacks.stream())));
  }

  private Html lanes() {
    List<Long> laneEnds = new ArrayList<>();
    int[] lanes = new int[bars.size()];
    for (int index = 0; index < lanes.length; index++) {
      CopyTiming timing = bars.get(index).timing();
      int lane = 0;
      while (lane < laneEnds.size() && laneEnds.get(lane) > timing.start()) {
        lane++;
      }
      if (lane == laneEnds.size()) {
        laneEnds.add(0L);
      }
      laneEnds.set(lane, timing.end());
      lanes[index] = lane;
    }
    double pitch = Math.min(28, 320.0 / laneEnds.size());
    return chart(
        pitch * laneEnds.size() + 8,
        Html.all(
            IntStream.range(0, lanes.length)
                .mapToObj(index -> bar(bars.get(index), 6 + lanes[index] * pitch, pitch * 0.82))));
  }

  private Html chart(double height, Html drawing) {
    Stream<Double> pauses = stretches.stream().skip(1).map(stretch -> x(stretch.start()));
    return Html.of(
        "<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"Partitions over time\">%s%s%s</svg>",
        WIDTH,
        height + 22,
        Html.all(IntStream.rangeClosed(0, TICKS).mapToObj(tick -> tick(tick, height))),
        drawing,
        Html.all(
            pauses.map(x -> Html.of("<path class=\"pause\" d=\"M%.1f 0V%.1f\"/>", x, height))));
  }

  private Html bar(Bar bar, double y, double height) {
    CopyTiming timing = bar.timing();
    double span = x(timing.end()) - x(timing.start());
    double width = Math.max(1, span - Math.min(2, span / 8));
    double x = Math.min(x(timing.start()), WIDTH - width);
    double source = width * timing.source() / Math.max(1, timing.spent());
    double target = width * timing.target() / Math.max(1, timing.spent());
    return Html.of(
        "<g><title>%s: %s; %s</title>%s%s%s</g>",
        bar.table(),
        duration(timing.end() - timing.start()),
        split(timing),
        rectangle("source", x, y, source, height),
        rectangle("worker", x + source, y, Math.max(0, width - source - target), height),
        rectangle("target", x + width - target, y, target, height));
  }

  private static Html rectangle(String kind, double x, double y, double width, double height) {
    return Html.of(
        "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
        kind, x, y, width, height);
  }

  private Html tick(int tick, double height) {
    long left = length * tick / TICKS;
    long millis = 0;
    for (int next = 0; next < stretches.size() && (next == 0 || left > 0); next++) {
      CopyTiming stretch = stretches.get(next);
      millis = stretch.start() + left;
      left -= stretch.end() - stretch.start();
    }
    boolean days = limit.total().end() - limit.total().start() > Duration.ofHours(12).toMillis();
    int x = WIDTH * tick / TICKS;
    return Html.of(
        "<path class=\"grid\" d=\"M%d 0V%.1f\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
        x,
        height + 4,
        x,
        height + 18,
        tick == 0 ? "start" : tick == TICKS ? "end" : "middle",
        time(days ? "MM-dd HH:mm" : length < 10_000 ? "HH:mm:ss.S" : "HH:mm:ss", millis));
  }

  /** The x coordinate of a time, on an axis that leaves out the pauses. */
  private double x(long millis) {
    long before =
        stretches.stream()
            .mapToLong(stretch -> Math.max(0, Math.min(millis, stretch.end()) - stretch.start()))
            .sum();
    return (double) WIDTH * before / length;
  }

  private static String split(CopyTiming timing) {
    return "source %s, worker %s, target %s"
        .formatted(
            percent(timing.source(), timing),
            percent(timing.worker(), timing),
            percent(timing.target(), timing));
  }

  private static String percent(long part, CopyTiming whole) {
    return Math.round(100.0 * part / Math.max(1, whole.spent())) + "%";
  }

  private static String time(String pattern, long millis) {
    return DateTimeFormatter.ofPattern(pattern, Locale.ROOT)
        .withZone(ZoneOffset.UTC)
        .format(Instant.ofEpochMilli(millis));
  }

  private static String duration(long millis) {
    Duration time = Duration.ofMillis(millis);
    return time.toHours() > 0
        ? time.toHours() + " h " + time.toMinutesPart() + " min"
        : time.toMinutes() > 0
            ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
            : String.format(Locale.ROOT, "%.1f s", millis / 1000.0);
  }
}
