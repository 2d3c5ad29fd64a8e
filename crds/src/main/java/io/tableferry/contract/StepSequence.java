package io.tableferry.contract;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says which steps run next. The operator runs them as Jobs, and the CLI as threads. */
public final class StepSequence {
  private StepSequence() {}

  /**
   * A step that has been started.
   *
   * @param unfinished how many of its tasks have not succeeded yet
   * @param workers how many of its tasks may run at once
   */
  public record Started(int unfinished, int workers) {
    boolean finished() {
      return unfinished == 0;
    }

    int busy() {
      return Math.min(unfinished, workers);
    }
  }

  /**
   * The steps to start or to give more workers, each with its new number of workers. A step never
   * loses workers, since that would stop them in the middle of a partition.
   */
  public static Map<Step, Integer> next(
      @Nullable RunPlan plan, Map<Step, Started> started, int parallelism) {
    if (plan == null) {
      return started.containsKey(Step.PLAN) ? Map.of() : Map.of(Step.PLAN, 1);
    }
    // Hold tasks only wait, and are not counted. Otherwise they could take every worker.
    int free =
        parallelism
            - started.entrySet().stream()
                .filter(step -> step.getKey().kind() != Step.Kind.Hold)
                .mapToInt(step -> step.getValue().busy())
                .sum();
    Map<Step, Integer> grants = new LinkedHashMap<>();
    // Publishing comes first: it delivers tables, and frees the space of their work tables.
    for (Unit unit : plan.units()) {
      if (free <= 0
          || !finished(plan.copy(unit), started)
          || started.containsKey(plan.publish(unit))) {
        continue;
      }
      Started verify = started.getOrDefault(plan.verify(unit), new Started(unit.verifiers(), 0));
      int more = Math.min(free, verify.unfinished() - verify.busy());
      if (verify.finished()) {
        grants.put(plan.publish(unit), 1);
        free--;
      } else if (more > 0) {
        grants.put(plan.verify(unit), verify.workers() + more);
        free -= more;
      }
    }
    for (Unit unit : plan.units()) {
      if (started.containsKey(plan.publish(unit))) {
        continue;
      }
      Started copy = started.getOrDefault(plan.copy(unit), new Started(unit.indexes(), 0));
      int more = Math.min(free, copy.unfinished() - copy.busy());
      if (unit.held() && (more > 0 || copy.busy() > 0) && !started.containsKey(plan.hold(unit))) {
        grants.put(plan.hold(unit), 1);
      }
      if (more > 0) {
        grants.put(plan.copy(unit), copy.workers() + more);
        free -= more;
      }
    }
    return grants;
  }

  /** Whether every table of the plan is published. */
  public static boolean complete(@Nullable RunPlan plan, Map<Step, Started> started) {
    return plan != null
        && plan.units().stream().allMatch(unit -> finished(plan.publish(unit), started));
  }

  static boolean finished(Step step, Map<Step, Started> started) {
    Started state = started.get(step);
    return state != null && state.finished();
  }
}
