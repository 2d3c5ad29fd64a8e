package io.tableferry.operator.admit;

import io.tableferry.operator.children.Amounts;
import java.util.List;
import java.util.Map;

/**
 * The outcome of one round of admission.
 *
 * @param admitted the pods that may start, each holder before its copier
 * @param waiting by migration UID, the limit that holds it back
 * @param inUse what the pods need that run, are stopping, or were just admitted
 */
public record Verdict(List<String> admitted, Map<String, Limit> waiting, Amounts inUse) {
  public static final Verdict NONE = new Verdict(List.of(), Map.of(), Amounts.NONE);

  /**
   * The name is a connection's, or {@link Amounts#WORKERS}.
   *
   * @param keptBySyncs whether waiting is of no use, since continuous syncs never give their share
   *     back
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
          ? limit + ", of which continuous syncs leave too little. Raise that limit"
          : limit;
    }
  }
}
