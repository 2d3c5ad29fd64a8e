package io.tableferry.worker.cli;

import io.tableferry.contract.Failure;
import io.tableferry.contract.SyncReport;
import io.tableferry.worker.runtime.Numbers;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Turns a sync's frequent reports into output lines: on a change, or else once a minute. */
final class SyncLines {
  private static final Duration BETWEEN_LINES = Duration.ofMinutes(1);

  /** Matches a transaction's age, such as "95s". A change of the age alone prints no line. */
  private static final Pattern AGE = Pattern.compile("\\d+s\\b");

  private Set<Failure> printedProblems = Set.of();
  private String lastState = "";
  private Instant lastLine = Instant.MIN;

  List<String> of(SyncReport report) {
    List<String> lines = new ArrayList<>();
    report.problems().stream()
        .filter(problem -> !printedProblems.contains(problem))
        .forEach(problem -> lines.add(stalled(problem)));
    // Keep the printed problems while a restarted step has not yet found them again.
    if (report.stalled() > 0 || report.loading() == 0) {
      printedProblems = Set.copyOf(report.problems());
    }
    Instant now = Instant.parse(report.reportedAt());
    String summary = summary(report);
    String waiting = report.waitingFor() == null ? "" : "; waiting for " + report.waitingFor();
    String state = summary + AGE.matcher(waiting).replaceAll("");
    if (!state.equals(lastState) || !now.isBefore(lastLine.plus(BETWEEN_LINES))) {
      lastState = state;
      lastLine = now;
      String lag = "";
      if (report.currentAsOf() != null) {
        long seconds = Duration.between(Instant.parse(report.currentAsOf()), now).toSeconds();
        lag = "; lag " + Math.max(0, seconds) + "s";
      }
      lines.add(
          String.format(
              Locale.ROOT, "%s; %,d changes applied%s%s", summary, report.changes(), lag, waiting));
    }
    return lines;
  }

  static String stalled(Failure problem) {
    return "Stalled: " + problem.describe();
  }

  private static String summary(SyncReport report) {
    String doing =
        switch (report.state()) {
          case Following, Resting -> "Syncing";
          case AwaitingQuiet -> "Waiting for writes to the source to stop";
          case Comparing -> "Comparing source and target";
          case NeedsPlan -> "The source's tables have changed";
          case Finished -> "Cut over";
        };
    return doing
        + ": "
        + Numbers.count(report.flowing(), "table")
        + " flowing"
        + (report.loading() == 0 ? "" : ", " + report.loading() + " loading")
        + (report.stalled() == 0 ? "" : ", " + report.stalled() + " stalled");
  }
}
