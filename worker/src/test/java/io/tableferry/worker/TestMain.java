package io.tableferry.worker;

import io.tableferry.worker.runtime.Timings;
import java.time.Duration;

/** The {@code tableferry} command with short waits. */
public final class TestMain {
  public static final Timings TIMINGS =
      new Timings(
          /* betweenPlans= */ Duration.ofSeconds(2),
          /* tableCheck= */ Duration.ofSeconds(2),
          /* warehouseTableCheck= */ Duration.ofSeconds(5),
          /* slotCheck= */ Duration.ofSeconds(2),
          /* cutOverQuiet= */ Duration.ofSeconds(1),
          /* firstOutagePause= */ Duration.ofMillis(500),
          /* preflight= */ false,
          Timings.Summing.NEVER);

  private TestMain() {}

  public static void main(String[] arguments) {
    System.exit(Main.run(TIMINGS, arguments));
  }
}
