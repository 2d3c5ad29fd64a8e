package io.tableferry.worker.sync;

import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.contract.SyncReport;
import java.util.ArrayList;
import java.util.List;

/** Shortens the problems of stalled tables to fit into a report. */
final class StalledTables {
  private StalledTables() {}

  /** Keeps the first few problems. Of the rest, keeps the table name that starts the message. */
  static List<Failure> summarize(List<Failure> problems) {
    if (problems.size() <= SyncReport.MAX_PROBLEMS) {
      return problems;
    }
    List<Failure> shown = new ArrayList<>(problems.subList(0, SyncReport.MAX_PROBLEMS - 1));
    List<Failure> others = problems.subList(shown.size(), problems.size());
    shown.add(
        new Failure(
            others.get(0).reason(),
            others.stream()
                .map(problem -> problem.message().split(": ", 2)[0] + " (" + problem.reason() + ")")
                .collect(joining(", ", others.size() + " more tables: ", "."))));
    return shown;
  }
}
