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
 * Remembers which pods of one runtime we have admitted, or tried to, while the cache still shows
 * their scheduling gate. A restarted operator lists the pods anew, so it needs none of this.
 */
final class UngatedPods {
  /** How long a pod is skipped after the API server has refused to remove its gate. */
  static final Duration SKIP_TIME = Duration.ofMinutes(1);

  private static final Logger LOG = LoggerFactory.getLogger(UngatedPods.class);

  private record Refusal(String cause, Instant until) {}

  private final Map<String, Boolean> confirmed = new LinkedHashMap<>();
  private final Map<String, Refusal> refusals = new HashMap<>();

  /**
   * Removes the gates of these pods, and retries those whose last request had no clear answer. A
   * failure for one pod is logged, not thrown.
   */
  void lift(List<String> pods, Consumer<String> liftGate, Instant now) {
    // Count the pods as admitted first: a request that fails may still have been carried out.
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
        LOG.warn("Could not admit pod {}: {}", pod, Applier.messageOf(e));
        // Only the refusal of a first try counts. After an unclear answer the gate may be gone
        // already.
        if (Applier.refuses(e) && pods.contains(pod)) {
          confirmed.remove(pod);
          refusals.put(pod, new Refusal(Applier.messageOf(e), now.plus(SKIP_TIME)));
        }
      }
    }
  }

  /** The pods that may be running. */
  Set<String> admitted() {
    return Set.copyOf(confirmed.keySet());
  }

  boolean isSkipped(String pod, Instant now) {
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
