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
  private final UngatedPods lifts = new UngatedPods();
  private final List<String> lifted = new ArrayList<>();

  @Test
  void aRefusedPodSitsOutAnUnansweredOneKeepsItsPlaceAndNeitherHoldsUpTheNext() {
    lifts.lift(List.of("refused", "unanswered", "next"), this::liftGate, Instant.EPOCH);

    assertThat(lifted).containsExactly("next");
    assertThat(lifts.admitted()).containsExactlyInAnyOrder("unanswered", "next");
    assertThat(lifts.refusalOf("refused")).contains("a policy says no");
    assertThat(lifts.sitsOut("refused", Instant.EPOCH)).isTrue();
    assertThat(lifts.sitsOut("refused", Instant.EPOCH.plus(UngatedPods.SIT_OUT))).isFalse();

    lifts.lift(List.of(), lifted::add, Instant.EPOCH);
    assertThat(lifted).containsExactly("next", "unanswered");

    lifts.keepOnly(Set.of());
    assertThat(lifts.isEmpty()).isTrue();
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
