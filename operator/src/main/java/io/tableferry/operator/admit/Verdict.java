package io.tableferry.operator.admit;

import io.tableferry.operator.children.Amounts;
import java.util.List;
import java.util.Map;

/**
 * The result of one round of admission.
 *
 * @param admitted the pods that may start, each holder before its copier
 * @param waiting for each waiting migration, by UID, the limit that it waits for
 * @param inUse the capacity of the pods that run, are stopping, or were just admitted
 */
public record Verdict(List<String> admitted, Map<String, Limit> waiting, Amounts inUse) {
  public static final Verdict NONE = new Verdict(List.of(), Map.of(), Amounts.NONE);

  /**
   * A limit that a migration waits for.
   *
   * @param name a connection's name, or {@link Amounts#WORKERS}
   * @param keptBySyncs whether waiting cannot help, because continuous syncs never release their
   *     capacity
   */
  public record Limit(String name, int amount, boolean keptBySyncs) {
    public Limit(String name, int amount) {
      this(name, amount, false);
    }

    public String describe() {
      String limit =
          name.equals(Amounts.WORKERS)
              ? "a free worker (maxWorkers is " + amount + ")"
              : "connection " + name + " (maxConnections is " + amount + ")";
      return keptBySyncs
          ? limit + ", but continuous syncs use too much of it. Raise that limit"
          : limit;
    }
  }
}
