package io.tableferry.operator.admit;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.operator.admit.PodClaim.State;
import io.tableferry.operator.children.Amounts;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.operator.children.ResourceRequest.Role;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AdmissionTest {
  private static final String WORKERS = Amounts.WORKERS;

  private final List<PodClaim> claims = new ArrayList<>();
  private final Map<String, Integer> parallelism = new HashMap<>();
  private final Map<String, Reservation> reservations = new HashMap<>();
  private Set<String> released = Set.of();
  private Instant now = Instant.EPOCH;

  /** The pod's first letter is its migration. */
  private void pod(String name, Role role, State state, Map<String, Integer> connections) {
    String owner = name.substring(0, 1);
    Amounts need = Amounts.workerWith(connections);
    parallelism.putIfAbsent(owner, 8);
    claims.add(
        new PodClaim(
            name,
            new ResourceRequest(
                "default",
                owner,
                role,
                role == Role.Worker ? "" : owner,
                need,
                role == Role.Holder || role == Role.Syncer ? need : Amounts.NONE,
                Amounts.NONE),
            state,
            now));
    now = now.plusSeconds(1);
  }

  private void pods(State state, String... names) {
    for (String name : names) {
      pod(name, Role.Worker, state, Map.of());
    }
  }

  private Verdict decide(Map<String, Integer> limits) {
    return Admission.decide(
        new Queue(new Amounts(limits), claims, parallelism, released, reservations, now));
  }

  @Test
  void freeWorkersGoToTheMigrationWithTheFewest() {
    pods(State.Admitted, "a1", "a2", "a3");
    pods(State.Waiting, "a4", "b1", "b2", "b3", "c1");

    Verdict verdict = decide(Map.of(WORKERS, 6));

    assertThat(verdict.admitted()).containsExactly("b1", "c1", "b2");
    assertThat(verdict.waiting())
        .containsOnlyKeys("a", "b")
        .containsValue(new Verdict.Limit(WORKERS, 6));
  }

  @Test
  void aStoppingPodKeepsItsConnectionAndABusySourceHoldsUpOnlyItsOwnReaders() {
    pod("a1", Role.Worker, State.Stopping, Map.of("erp", 1));
    pod("b1", Role.Worker, State.Waiting, Map.of("erp", 1));
    pod("c1", Role.Worker, State.Waiting, Map.of("erp", 1));
    pod("d1", Role.Worker, State.Waiting, Map.of("crm", 1));

    Verdict verdict = decide(Map.of(WORKERS, 3, "erp", 1));

    assertThat(verdict.admitted()).containsExactly("d1");
    assertThat(verdict.waiting().get("c").describe())
        .isEqualTo("connection erp (maxConnections is 1)");
  }

  @Test
  void aLargeNeedIsNotOvertakenBySmallOnesButOneThatCanNeverFitIs() {
    pod("a1", Role.Worker, State.Admitted, Map.of("dw", 1));
    pod("b1", Role.Worker, State.Waiting, Map.of("dw", 3));
    pod("c1", Role.Worker, State.Waiting, Map.of("dw", 1));

    assertThat(decide(Map.of("dw", 3)).admitted()).isEmpty();
    assertThat(decide(Map.of("dw", 2)).admitted()).containsExactly("c1");
  }

  @Test
  void aHolderStartsWithACopierOrNotAtAll() {
    pods(State.Admitted, "b1");
    pod("a-copy", Role.HeldCopier, State.Waiting, Map.of());
    assertThat(decide(Map.of()).admitted()).isEmpty();

    pod("a-hold", Role.Holder, State.Waiting, Map.of());
    assertThat(decide(Map.of(WORKERS, 2)).admitted()).isEmpty();
    assertThat(decide(Map.of(WORKERS, 3)).admitted()).containsExactly("a-hold", "a-copy");
  }

  @Test
  void aCopierGoesAloneOnceItsHolderHasEndedOrIsOverdue() {
    pod("a-copy", Role.HeldCopier, State.Waiting, Map.of());
    released = Set.of("a");
    assertThat(decide(Map.of()).admitted()).containsExactly("a-copy");

    released = Set.of();
    now = now.plus(Admission.PARTNER_TIMEOUT);
    assertThat(decide(Map.of()).admitted()).containsExactly("a-copy");
  }

  @Test
  void aHolderKeepsASeatForItsCopierEvenUnderALoweredLimit() {
    pod("a-hold", Role.Holder, State.Admitted, Map.of());
    pod("b-hold", Role.Holder, State.Admitted, Map.of());
    pods(State.Waiting, "c1");
    assertThat(decide(Map.of(WORKERS, 4)).admitted()).isEmpty();

    pod("a-copy", Role.HeldCopier, State.Waiting, Map.of());
    assertThat(decide(Map.of(WORKERS, 2)).admitted()).containsExactly("a-copy");
  }

  @Test
  void aLoweredParallelismIsReachedAsPodsEnd() {
    pods(State.Admitted, "a1", "a2");
    pods(State.Waiting, "a3", "a4");
    parallelism.put("a", 1);
    assertThat(decide(Map.of()).admitted()).isEmpty();

    claims.removeIf(claim -> claim.state() == State.Admitted);
    assertThat(decide(Map.of()).admitted()).containsExactly("a3");
  }

  @Test
  void syncsLeaveRoomForALoadAndOneThatWaitsHoldsNobodyUp() {
    for (String name : List.of("a-sync", "b-sync", "c-sync")) {
      pod(name, Role.Syncer, State.Waiting, Map.of());
    }
    pods(State.Waiting, "c1");
    Verdict verdict = decide(Map.of(WORKERS, 3));
    assertThat(verdict.admitted()).containsExactly("a-sync", "b-sync", "c1");
    assertThat(verdict.waiting().get("c").describe())
        .contains("maxWorkers is 3", "continuous syncs");
    assertThat(decide(Map.of(WORKERS, 1)).admitted()).containsExactly("a-sync");
  }

  @Test
  void whatCannotFitBesideASyncSaysSoAndLetsItsLoadsPass() {
    pod("a-sync", Role.Syncer, State.Admitted, Map.of("db", 4));
    pod("b1", Role.Worker, State.Waiting, Map.of("db", 3));
    pod("a1", Role.Worker, State.Waiting, Map.of("db", 2));
    parallelism.put("a", 1);
    Verdict verdict = decide(Map.of("db", 6));
    assertThat(verdict.admitted()).containsExactly("a1");
    assertThat(verdict.waiting()).containsEntry("b", new Verdict.Limit("db", 6, true));
  }

  @Test
  void aCleanerWaitsForTheSyncThatHoldsTheSlot() {
    pod("a-sync", Role.Syncer, State.Stopping, Map.of());
    pod("a-clean", Role.Cleaner, State.Waiting, Map.of());
    assertThat(decide(Map.of()).admitted()).isEmpty();
    claims.remove(0);
    assertThat(decide(Map.of()).admitted()).containsExactly("a-clean");
  }

  @Test
  void aSyncBetweenPodsKeepsItsShareFromOtherSyncsButNotFromLoads() {
    pod("a-sync", Role.Syncer, State.Stopping, Map.of("db", 6));
    ResourceRequest ofA = claims.remove(0).resources();
    reservations.put("a", new Reservation(ofA, now));
    pod("b-sync", Role.Syncer, State.Waiting, Map.of("db", 6));
    pod("a-plan", Role.Worker, State.Waiting, Map.of("db", 3));
    assertThat(decide(Map.of("db", 12)).admitted()).containsExactly("a-plan");

    // One that flowed longer ago has the lesser claim, though its pod is older.
    reservations.put("b", new Reservation(claims.get(0).resources(), Instant.EPOCH));
    claims.add(new PodClaim("a-next", ofA, State.Waiting, now));
    assertThat(decide(Map.of("db", 12)).admitted()).containsExactly("a-next", "a-plan");
  }

  @Test
  void aCutOverNeedsNoRoomForLoadsAndWhatCannotFitBesideItHoldsNobodyUp() {
    pod("a-sync", Role.Syncer, State.Admitted, Map.of("db", 6));
    claims.add(
        new PodClaim(
            "b-finish",
            new ResourceRequest(
                "default",
                "b",
                Role.Syncer,
                "",
                Amounts.workerWith(Map.of("db", 6)),
                Amounts.NONE,
                Amounts.NONE),
            State.Waiting,
            now));
    pod("c-plan", Role.Worker, State.Waiting, Map.of("db", 3));
    pod("d-copy", Role.Worker, State.Waiting, Map.of("db", 1));
    assertThat(decide(Map.of("db", 13)).admitted()).containsExactly("b-finish", "d-copy");
  }
}
