package io.tableferry.operator.admit;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.StepSequence;
import io.tableferry.contract.StepSequence.Started;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.operator.admit.PodClaim.State;
import io.tableferry.operator.children.Amounts;
import io.tableferry.operator.children.Json;
import io.tableferry.operator.children.ResourceRequest;
import io.tableferry.operator.children.ResourceRequest.Role;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Random migrations share random limits, while pods appear late, are killed and linger, and
 * parallelism changes. Time stands still, so no patience running out can hide a deadlock.
 */
class AdmissionSimulationTest {
  private static final List<String> CONNECTIONS = List.of("erp", "crm", "dw", "lake");

  @Test
  void limitsAlwaysHoldAndEveryMigrationFinishes() {
    int waits = 0;
    for (int seed = 0; seed < 300; seed++) {
      waits += new World(seed).run();
    }
    assertThat(waits).as("rounds in which a limit held someone back").isGreaterThan(10_000);
  }

  private static final class SimulatedJob {
    final ResourceRequest resources;
    final List<PodClaim> pods = new ArrayList<>();
    int unfinished;
    int workers;

    SimulatedJob(ResourceRequest resources, int indexes) {
      this.resources = resources;
      unfinished = indexes;
    }
  }

  private record SimulatedRun(Migration migration, RunPlan plan, Map<Step, SimulatedJob> jobs) {
    Map<Step, Started> started() {
      Map<Step, Started> started = new HashMap<>();
      jobs.forEach((step, job) -> started.put(step, new Started(job.unfinished, job.workers)));
      return started;
    }
  }

  private static final class World {
    private final int seed;
    private final Random random;
    private final IntegrationRuntimeSpec runtime;
    private final List<SimulatedRun> runs = new ArrayList<>();
    private final Map<String, Integer> parallelism = new HashMap<>();
    private int pods;

    World(int seed) {
      this.seed = seed;
      random = new Random(seed);
      String connections =
          CONNECTIONS.stream()
              .map(
                  name ->
                      "{'name': '%s', 'type': 'PostgreSQL', 'url': 'jdbc:postgresql://db/db', 'secretName': 's', 'maxConnections': %s}"
                          .formatted(name, limit()))
              .collect(joining(","));
      runtime =
          parse(
              "{'maxWorkers': %s, 'connections': [%s]}".formatted(limit(), connections),
              IntegrationRuntimeSpec.class);
      for (int count = 2 + random.nextInt(8); count > 0; count--) {
        runs.add(newRun("m" + count));
      }
    }

    private Integer limit() {
      return random.nextInt(4) == 0 ? null : 1 + random.nextInt(8);
    }

    private SimulatedRun newRun(String name) {
      parallelism.put(name, 1 + random.nextInt(6));
      TableMigrationSpec spec =
          parse(
              "{'source': {'connection': '%s'}, 'target': {'connection': '%s'}, 'tables': [], 'parallelism': %d}"
                  .formatted(
                      CONNECTIONS.get(random.nextInt(2)),
                      CONNECTIONS.get(2 + random.nextInt(2)),
                      parallelism.get(name)),
              TableMigrationSpec.class);
      Migration migration = Migration.resolve("ns", name, spec, runtime);
      List<Unit> units = new ArrayList<>();
      for (int count = 1 + random.nextInt(3); units.size() < count; ) {
        int indexes = 1 + random.nextInt(6);
        boolean held =
            random.nextBoolean() && Demand.hasRoomToHold(migration) && migration.roomForHolder();
        units.add(
            new Unit(
                units.size(),
                "t",
                1,
                indexes,
                indexes,
                1,
                held,
                Demand.fits(migration, List.of(Step.Kind.Verify)) ? random.nextInt(3) : 0));
      }
      return new SimulatedRun(migration, RunPlan.of("p", units, Tally.NONE), new LinkedHashMap<>());
    }

    int run() {
      int waits = 0;
      for (int round = 0;
          !runs.stream().allMatch(run -> StepSequence.complete(run.plan(), run.started()));
          round++) {
        assertThat(round).as("seed %d is stuck", seed).isLessThan(5000);
        runs.forEach(this::advance);
        waits += admit().waiting().isEmpty() ? 0 : 1;
      }
      return waits;
    }

    private void advance(SimulatedRun run) {
      String name = run.migration().name();
      if (random.nextInt(30) == 0) {
        parallelism.put(name, 1 + random.nextInt(6));
      }
      StepSequence.next(run.plan(), run.started(), parallelism.get(name))
          .forEach(
              (step, workers) ->
                  run.jobs()
                          .computeIfAbsent(
                              step,
                              key ->
                                  new SimulatedJob(
                                      ResourceRequest.ofStep(
                                          name,
                                          name,
                                          run.migration(),
                                          step,
                                          run.plan().units().get(step.unit()).held()),
                                      run.plan().indexesOf(step)))
                          .workers =
                      workers);
      run.jobs()
          .forEach(
              (step, job) -> {
                SimulatedJob copy =
                    run.jobs().get(new Step(Step.Kind.Copy, step.planId(), step.unit()));
                if (step.kind() == Step.Kind.Hold
                    && copy.unfinished == 0
                    && job.pods.stream().allMatch(pod -> pod.state() == State.Waiting)) {
                  job.pods.clear(); // as the operator does at the end of the run
                  job.unfinished = 0;
                }
                live(job, step.kind() != Step.Kind.Hold || copy.unfinished == 0);
              });
    }

    private void live(SimulatedJob job, boolean mayFinish) {
      for (PodClaim pod : List.copyOf(job.pods)) {
        int fate = random.nextInt(20);
        if (pod.state() == State.Stopping && fate < 5) {
          job.pods.remove(pod);
        } else if (pod.state() == State.Admitted && fate == 0) {
          change(job, pod, State.Stopping);
        } else if (pod.state() == State.Admitted && fate < 7 && mayFinish) {
          job.pods.remove(pod);
          job.unfinished--;
        }
      }
      while (job.pods.size() < Math.min(job.workers, job.unfinished) && random.nextBoolean()) {
        pods++;
        job.pods.add(
            new PodClaim(
                "pod-" + pods, job.resources, State.Waiting, Instant.EPOCH.plusMillis(pods)));
      }
    }

    private Verdict admit() {
      List<SimulatedJob> jobs = runs.stream().flatMap(run -> run.jobs().values().stream()).toList();
      List<PodClaim> before = jobs.stream().flatMap(job -> job.pods.stream()).toList();
      Verdict verdict =
          Admission.decide(
              new Queue(
                  Amounts.limitsOf(runtime),
                  before,
                  parallelism,
                  Set.of(),
                  Map.of(),
                  Instant.EPOCH));
      // An operator may die after any of its writes.
      List<String> lifted =
          verdict
              .admitted()
              .subList(
                  0,
                  random.nextInt(10) == 0
                      ? random.nextInt(verdict.admitted().size() + 1)
                      : verdict.admitted().size());
      jobs.forEach(
          job ->
              List.copyOf(job.pods).stream()
                  .filter(pod -> lifted.contains(pod.pod()))
                  .forEach(pod -> change(job, pod, State.Admitted)));
      check(
          jobs.stream()
              .flatMap(job -> job.pods.stream())
              .filter(pod -> pod.state() != State.Waiting)
              .toList(),
          lifted);
      return verdict;
    }

    private void check(List<PodClaim> running, List<String> lifted) {
      assertThat(running.size())
          .as("workers, seed %d", seed)
          .isLessThanOrEqualTo(requireNonNullElse(runtime.maxWorkers(), 999));
      for (ConnectionSpec connection : runtime.connections()) {
        assertThat(
                running.stream()
                    .mapToInt(pod -> pod.resources().need().of(connection.name()))
                    .sum())
            .as("%s, seed %d", connection.name(), seed)
            .isLessThanOrEqualTo(requireNonNullElse(connection.maxConnections(), 999));
      }
      for (PodClaim pod : running) {
        if (!lifted.contains(pod.pod()) || pod.is(Role.Holder)) {
          continue;
        }
        List<PodClaim> siblings =
            running.stream()
                .filter(other -> other.resources().owner().equals(pod.resources().owner()))
                .toList();
        assertThat(siblings.stream().filter(other -> !other.is(Role.Holder)).count())
            .as("parallelism, seed %d", seed)
            .isLessThanOrEqualTo(parallelism.get(pod.resources().owner()));
        assertThat(
                !pod.is(Role.HeldCopier)
                    || siblings.stream()
                        .anyMatch(
                            other ->
                                other.is(Role.Holder)
                                    && other.resources().unit().equals(pod.resources().unit())))
            .as("a copier has its holder, seed %d", seed)
            .isTrue();
      }
    }

    private static void change(SimulatedJob job, PodClaim pod, State state) {
      job.pods.set(
          job.pods.indexOf(pod), new PodClaim(pod.pod(), pod.resources(), state, pod.since()));
    }

    private static <T> T parse(String json, Class<T> type) {
      return Json.read(json.replace('\'', '"'), type).orElseThrow();
    }
  }
}
