package io.tableferry.worker.commands;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Report;
import io.tableferry.contract.Tally;
import io.tableferry.worker.runtime.Redactor;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.Secrets;
import java.time.Duration;

/**
 * Tests that a connection can be reached and takes its credential. It reads no table and writes
 * nothing.
 */
public final class ConnectionProbe {
  private ConnectionProbe() {}

  /** Never throws. It does not wait for an unavailable server, but reports it. */
  public static Report run(ConnectionSpec connection, Secrets secrets) {
    Redactor redactor = new Redactor(secrets);
    try {
      return Failsafe.with(
              RetryPolicy.<Report>builder()
                  .handleIf(
                      error ->
                          error instanceof MigrationException failure
                              && failure.reason().isTransient())
                  .withMaxAttempts(2)
                  .withDelay(Duration.ofSeconds(1))
                  .build())
          .get(
              () ->
                  StepRunner.guarded(
                      redactor,
                      () -> {
                        Engines.of(connection).reach(connection, redactor);
                        return Report.done(Tally.NONE);
                      }));
    } catch (MigrationException e) {
      return Report.failed(e.failure());
    }
  }
}
