package io.tableferry.operator.children;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.IntegrationRuntimeSpec;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** So many workers, and so many of each connection: what a pod needs, or what a runtime allows. */
public record Amounts(@JsonValue Map<String, Integer> byName) {
  /** No connection can have this name. */
  public static final String WORKERS = "(workers)";

  public static final Amounts NONE = new Amounts(Map.of());

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Amounts {
    byName = Collections.unmodifiableMap(new TreeMap<>(byName));
  }

  public static Amounts workerWith(Map<String, Integer> connections) {
    return new Amounts(connections).plus(new Amounts(Map.of(WORKERS, 1)));
  }

  public static Amounts limitsOf(IntegrationRuntimeSpec runtime) {
    return limits(runtime.maxWorkers(), runtime.connections());
  }

  /** What has no limit is left out. */
  public static Amounts limits(@Nullable Integer maxWorkers, List<ConnectionSpec> connections) {
    Map<String, Integer> limits = new HashMap<>();
    if (maxWorkers != null) {
      limits.put(WORKERS, maxWorkers);
    }
    for (ConnectionSpec connection : connections) {
      if (connection.maxConnections() != null) {
        limits.put(connection.name(), connection.maxConnections());
      }
    }
    return new Amounts(limits);
  }

  public int of(String name) {
    return byName.getOrDefault(name, 0);
  }

  public Amounts plus(Amounts other) {
    return merge(other, Integer::sum);
  }

  /** Of two sets of limits. */
  public Amounts stricter(Amounts other) {
    return merge(other, Math::min);
  }

  /** Enough for either. */
  public Amounts larger(Amounts other) {
    return merge(other, Math::max);
  }

  /** The limits that this would pass if it came on top of what is in use. */
  public List<String> beyond(Amounts limits, Amounts inUse) {
    return byName.keySet().stream()
        .filter(
            name -> limits.byName.containsKey(name) && inUse.of(name) + of(name) > limits.of(name))
        .toList();
  }

  private Amounts merge(Amounts other, BinaryOperator<Integer> both) {
    Map<String, Integer> merged = new HashMap<>(byName);
    other.byName.forEach((name, amount) -> merged.merge(name, amount, both));
    return new Amounts(merged);
  }
}
