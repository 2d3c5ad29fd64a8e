package io.tableferry.e2e.chaos;

import io.tableferry.testkit.FaultProxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Semaphore;

/**
 * A fault that waits for its trigger, and then holds the connection on which the trigger occurred.
 */
final class PlannedFault {
  /** A connection that carries nothing until it is released. */
  record HeldConnection(PlannedFault planned, FaultProxy.Passage passage, Semaphore gate) {
    void release() {
      gate.release();
    }
  }

  final Fault fault;
  final Trigger.Point point;

  /** How long a freeze or a stall lasts. */
  final Duration duration;

  /** A random number that chooses which worker gets the fault. */
  final int workerChoice;

  private final Map<FaultProxy.Line, Integer> passagesLeft = new HashMap<>();
  private int times;
  private boolean armed = true;

  PlannedFault(Fault fault, Route route, Random random) {
    this.fault = fault;
    point = route.triggers().get(random.nextInt(route.triggers().size())).draw(random);
    duration = Duration.ofMillis(500 + random.nextInt(4000));
    workerChoice = random.nextInt(1000);
  }

  synchronized Optional<HeldConnection> see(Trigger.Server server, FaultProxy.Passage passage) {
    if (!armed || server != point.trigger().server()) {
      return Optional.empty();
    }
    if (passage.request() && passage.mentions(point.trigger().text()) && ++times >= point.nth()) {
      passagesLeft.putIfAbsent(passage.line(), point.offset() + 1);
    }
    Integer left = passagesLeft.computeIfPresent(passage.line(), (line, count) -> count - 1);
    if (left == null || left > 0) {
      return Optional.empty();
    }
    armed = false;
    passagesLeft.clear();
    return Optional.of(new HeldConnection(this, passage, new Semaphore(0)));
  }

  /** Waits for the trigger's next request, after the fault could not be injected. */
  synchronized void rearm() {
    armed = true;
  }

  @Override
  public String toString() {
    return fault + " at " + point;
  }
}
