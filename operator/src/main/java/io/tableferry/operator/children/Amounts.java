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

/** A number of workers, and of connections by name: what a pod needs, or what a runtime allows. */
public record Amounts(@JsonValue Map<String, Integer> byName) {
  /** The key for the number of workers. No connection can have this name. */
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

  /** The limits that are set. A connection without maxConnections has no entry. */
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

  /** Combines two sets of limits, keeping the lower of each. */
  public Amounts stricter(Amounts other) {
    return merge(other, Math::min);
  }

  /** Combines two needs, keeping the larger of each. */
  public Amounts larger(Amounts other) {
    return merge(other, Math::max);
  }

  /** The names of the limits that would be exceeded if this need were added to what is in use. */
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
