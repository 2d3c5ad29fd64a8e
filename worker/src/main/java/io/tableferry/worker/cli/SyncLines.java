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

/** Picks from a sync's many reports the few that are worth a line. */
final class SyncLines {
  private static final Duration BETWEEN_LINES = Duration.ofMinutes(1);

  /** That a transaction has grown older is no news. */
  private static final Pattern AGE = Pattern.compile("\\d+s\\b");

  private Set<Failure> told = Set.of();
  private String lastStanding = "";
  private Instant lastLine = Instant.MIN;

  List<String> of(SyncReport report) {
    List<String> lines = new ArrayList<>();
    report.problems().stream()
        .filter(problem -> !told.contains(problem))
        .forEach(problem -> lines.add(stalled(problem)));
    // A step that has just started again knows of no problems yet.
    if (report.stalled() > 0 || report.loading() == 0) {
      told = Set.copyOf(report.problems());
    }
    Instant now = Instant.parse(report.reportedAt());
    String standing = standing(report);
    String waiting = report.waitingFor() == null ? "" : "; waiting for " + report.waitingFor();
    String news = standing + AGE.matcher(waiting).replaceAll("");
    if (!news.equals(lastStanding) || !now.isBefore(lastLine.plus(BETWEEN_LINES))) {
      lastStanding = news;
      lastLine = now;
      String lag =
          report.currentAsOf() == null
              ? ""
              : "; lag "
                  + Math.max(
                      0, Duration.between(Instant.parse(report.currentAsOf()), now).toSeconds())
                  + "s";
      lines.add(
          String.format(
              Locale.ROOT,
              "%s; %,d changes applied%s%s",
              standing,
              report.changes(),
              lag,
              waiting));
    }
    return lines;
  }

  static String stalled(Failure problem) {
    return "Stalled: " + problem.reason() + ": " + problem.message();
  }

  private static String standing(SyncReport report) {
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
