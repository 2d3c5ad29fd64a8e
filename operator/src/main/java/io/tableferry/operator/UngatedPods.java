package io.tableferry.operator;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What became of lifting one runtime's gates, for pods that the cache still shows as gated. A new
 * operator lists the pods afresh, and needs none of this.
 */
final class UngatedPods {
  /** How long a pod whose gate was refused leaves its turn to others. */
  static final Duration SIT_OUT = Duration.ofMinutes(1);

  private static final Logger LOG = LoggerFactory.getLogger(UngatedPods.class);

  private record Refusal(String cause, Instant until) {}

  private final Map<String, Boolean> confirmed = new LinkedHashMap<>();
  private final Map<String, Refusal> refusals = new HashMap<>();

  /**
   * Lifts these gates, and those whose last request had no clear answer. Never throws for one pod's
   * sake.
   */
  void lift(List<String> pods, Consumer<String> liftGate, Instant now) {
    // Noted first: a request that fails may have been carried out all the same.
    pods.forEach(pod -> confirmed.put(pod, false));
    for (String pod :
        confirmed.entrySet().stream()
            .filter(entry -> !entry.getValue())
            .map(Map.Entry::getKey)
            .toList()) {
      try {
        liftGate.accept(pod);
        confirmed.put(pod, true);
        refusals.remove(pod);
      } catch (KubernetesClientException e) {
        LOG.warn("Could not admit pod {}: {}", pod, Applier.wordsOf(e));
        // After an unclear answer the gate may be open already, whatever a later one says.
        if (Applier.refuses(e) && pods.contains(pod)) {
          confirmed.remove(pod);
          refusals.put(pod, new Refusal(Applier.wordsOf(e), now.plus(SIT_OUT)));
        }
      }
    }
  }

  /** The pods that may be running. */
  Set<String> admitted() {
    return Set.copyOf(confirmed.keySet());
  }

  boolean sitsOut(String pod, Instant now) {
    Refusal refusal = refusals.get(pod);
    return refusal != null && now.isBefore(refusal.until());
  }

  Optional<String> refusalOf(String pod) {
    return Optional.ofNullable(refusals.get(pod)).map(Refusal::cause);
  }

  void keepOnly(Set<String> gated) {
    confirmed.keySet().retainAll(gated);
    refusals.keySet().retainAll(gated);
  }

  boolean isEmpty() {
    return confirmed.isEmpty() && refusals.isEmpty();
  }
}
