package io.tableferry.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The measurements, and whether they meet their goals. */
final class Report {
  private final List<Line> lines = new ArrayList<>();
  private final List<String> goals = new ArrayList<>();

  /** One way of doing one job. */
  record Line(String job, String way, long rows, Usage usage) {
    double rowsPerSecond() {
      return rows / usage.seconds();
    }
  }

  void add(Line line) {
    lines.add(line);
  }

  List<Line> lines() {
    return lines;
  }

  /** Records how many times faster one way was than another, if both ran. */
  void speedUp(String what, Map<String, Usage> found, String way, String other, double atLeast) {
    ratio(found, other, way)
        .ifPresent(times -> goal(what, times, times >= atLeast, "at least " + atLeast));
  }

  /** Records how many times longer one way took than another, if both ran. */
  void slowDown(String what, Map<String, Usage> found, String way, String other, double atMost) {
    ratio(found, way, other).ifPresent(times -> atMost(what, times, atMost));
  }

  void atLeast(String what, double figure, long limit) {
    goal(what, figure, figure >= limit, "at least " + limit);
  }

  void atMost(String what, double figure, double limit) {
    goal(what, figure, figure <= limit, "at most " + limit);
  }

  private static Optional<Double> ratio(Map<String, Usage> found, String one, String other) {
    return Optional.ofNullable(found.get(one))
        .flatMap(
            first ->
                Optional.ofNullable(found.get(other))
                    .map(second -> first.seconds() / second.seconds()));
  }

  private void goal(String what, double figure, boolean met, String goal) {
    goals.add(
        String.format(
            Locale.ROOT, "| %s | %.2f | %s | %s |%n", what, figure, goal, met ? "met" : "missed"));
  }

  String markdown() {
    StringBuilder text =
        new StringBuilder(
            "| Job | Way | Time | Rows a second | CPU | Peak memory |\n|---|---|--:|--:|--:|--:|\n");
    for (Line line : lines) {
      text.append(
          String.format(
              Locale.ROOT,
              "| %s | %s | %.1f s | %,.0f | %.1f s | %.0f MiB |%n",
              line.job(),
              line.way(),
              line.usage().seconds(),
              line.rowsPerSecond(),
              line.usage().cpuSeconds(),
              line.usage().peakMebibytes()));
    }
    return text + "\n| Goal | Measured | Wanted | |\n|---|--:|---|---|\n" + String.join("", goals);
  }
}
