package io.tableferry.worker.engine.sqlserver;

import com.google.common.collect.Comparators;
import io.tableferry.worker.support.jdbc.Session;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells how far the capture job has come on a quiet database. A scan that finds nothing has read
 * the log to its end, and so vouches for the time at which it started. The server reports a run of
 * such scans as one row.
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
    return session
        .query(
            LATEST,
            row ->
                new Run(
                    row.getObject(1, LocalDateTime.class),
                    row.getObject(2, LocalDateTime.class),
                    row.getInt(3)))
        .stream()
        .findFirst();
  }

  /**
   * A new scan started after the one before had ended, and that one ended after the last look that
   * did not show it.
   *
   * @param asked on the server's clock, before the run was read
   */
  List<LocalDateTime> vouchedFor(Optional<Run> latest, LocalDateTime asked) {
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
