package io.tableferry.worker.engine.sqlserver;

import com.google.common.collect.Comparators;
import io.tableferry.worker.support.jdbc.Session;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds how far the capture job has read on an idle database, where no commit time shows it. A log
 * scan that finds nothing has read to the end of the log, so everything committed before it started
 * is captured. The server reports a run of consecutive empty scans as one row.
 */
final class EmptyScans {
  private static final String LATEST =
      """
      SELECT TOP 1 start_time, end_time, empty_scan_count FROM sys.dm_cdc_log_scan_sessions
      WHERE session_id > 0 AND end_time >= start_time AND error_count = 0 AND tran_count = 0 AND empty_scan_count > 0
      ORDER BY session_id DESC""";

  private @Nullable Run last;
  private LocalDateTime lastEnded = LocalDateTime.MIN;
  private LocalDateTime lastAsked = LocalDateTime.MIN;

  record Run(LocalDateTime start, LocalDateTime end, int scans) {}

  static Optional<Run> latest(Session session) {
    return session.first(
        LATEST,
        row ->
            new Run(
                row.getObject(1, LocalDateTime.class),
                row.getObject(2, LocalDateTime.class),
                row.getInt(3)));
  }

  /**
   * Returns server times up to which everything is captured. The server does not show when the
   * latest scan started, so a lower bound is used: the end of the previous scan. That end was after
   * our last query that did not show the previous scan yet.
   *
   * @param asked the time on the server's clock just before {@code latest} was read
   */
  List<LocalDateTime> timesReached(Optional<Run> latest, LocalDateTime asked) {
    List<LocalDateTime> times = new ArrayList<>();
    latest
        .filter(run -> !run.equals(last))
        .ifPresent(
            run -> {
              times.add(run.start());
              if (last != null) {
                times.add(lastEnded);
              }
              lastEnded = last == null ? run.end() : Comparators.max(run.end(), lastAsked);
              last = run;
            });
    lastAsked = asked;
    return times;
  }
}
