package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Tally;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.spi.Lockstep;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Drops a publish step's repeated notes, and those of a batch that is rolled back. If a table is
 * copied again, its group is verified twice.
 */
final class WithoutRepeats implements StepListener {
  private final StepListener listener;
  private final Set<String> said = ConcurrentHashMap.newKeySet();

  WithoutRepeats(StepListener listener) {
    this.listener = listener;
  }

  @Override
  public void progress(Tally soFar) {
    listener.progress(soFar);
  }

  @Override
  public void waiting(Failure why, Duration pause) {
    listener.waiting(why, pause);
  }

  @Override
  public void rowKeys(String line) {
    listener.rowKeys(line);
  }

  @Override
  public void note(String line) {
    Lockstep.afterCommit(
        () -> {
          if (said.add(line)) {
            listener.note(line);
          }
        });
  }
}
