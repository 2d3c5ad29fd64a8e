package io.tableferry.worker.runtime;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;

/** Growing pauses for a step that waits for another step. A request to stop ends a pause early. */
public final class Backoff {
  private static final Duration TICK = Duration.ofMillis(25);
  private static final int MAX_TICKS = 120;

  private final StepListener listener;
  private final long start = System.nanoTime();
  private int ticks = 1;

  public Backoff(StepListener listener) {
    this.listener = listener;
  }

  /** Returns false if the task is to stop. */
  public boolean pause() {
    for (int tick = 0; tick < ticks && !stopping(); tick++) {
      Uninterruptibles.sleepUninterruptibly(TICK);
    }
    ticks = Math.min(MAX_TICKS, ticks + 1 + ticks / 4);
    return !stopping();
  }

  public boolean longerThan(Duration limit) {
    return System.nanoTime() - start > limit.toNanos();
  }

  private boolean stopping() {
    return Shutdown.begun() || listener.noLongerNeeded();
  }
}
