package io.tableferry.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.StatusBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UngatedPodsTest {
  private final UngatedPods ungatedByRuntime = new UngatedPods();
  private final List<String> lifted = new ArrayList<>();

  @Test
  void aRefusedPodSitsOutAnUnansweredOneKeepsItsPlaceAndNeitherHoldsUpTheNext() {
    ungatedByRuntime.lift(List.of("refused", "unanswered", "next"), this::liftGate, Instant.EPOCH);

    assertThat(lifted).containsExactly("next");
    assertThat(ungatedByRuntime.admitted()).containsExactlyInAnyOrder("unanswered", "next");
    assertThat(ungatedByRuntime.refusalOf("refused")).contains("a policy says no");
    assertThat(ungatedByRuntime.isSkipped("refused", Instant.EPOCH)).isTrue();
    assertThat(ungatedByRuntime.isSkipped("refused", Instant.EPOCH.plus(UngatedPods.SKIP_TIME)))
        .isFalse();

    ungatedByRuntime.lift(List.of(), lifted::add, Instant.EPOCH);
    assertThat(lifted).containsExactly("next", "unanswered");

    ungatedByRuntime.keepOnly(Set.of());
    assertThat(ungatedByRuntime.isEmpty()).isTrue();
  }

  private void liftGate(String pod) {
    switch (pod) {
      case "refused" ->
          throw new KubernetesClientException(
              new StatusBuilder().withCode(403).withMessage("a policy says no").build());
      case "unanswered" -> throw new KubernetesClientException("timed out");
      default -> lifted.add(pod);
    }
  }
}
