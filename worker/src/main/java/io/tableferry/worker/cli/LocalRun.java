package io.tableferry.worker.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Report;
import io.tableferry.contract.RunLifecycle;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.StepSequence;
import io.tableferry.contract.StepSequence.Started;
import io.tableferry.contract.SyncReport;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Task;
import io.tableferry.worker.commands.Steps;
import io.tableferry.worker.load.RunSnapshot;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.runtime.Watchdogs;
import io.tableferry.worker.spi.ConnectionPool;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.sync.CaptureGuard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a migration's steps as the operator would, with a thread in place of each pod. */
final class LocalRun {
  static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);

  /** One step follows another at once, so a connection that is idle for longer is not needed. */
  private static final Duration IDLE_LIMIT = Duration.ofSeconds(2);

  private static final Failure TIMED_OUT =
      new Failure(
          Reason.TimedOut,
          "The run took longer than spec.timeout. Run it again to resume, or raise the timeout.");

  private final Migration migration;
  private final Secrets secrets;
  private final ProgressDisplay display;
  private final Timings timings;
  private final Consumer<RunPlan> onPlan;
  private final ConnectionPool pool = new ConnectionPool(IDLE_LIMIT);
  private final BlockingQueue<Ended> ended = new LinkedBlockingQueue<>();
  private final Map<Step, Started> started = new LinkedHashMap<>();
  private final Map<Step, Integer> launched = new HashMap<>();
  private final Map<Thread, Step> threads = new HashMap<>();
  private @Nullable RunPlan plan;
  private @Nullable LocalSync sync;
  private Tally published = Tally.NONE;

  private final FailedUnits failedUnits = new FailedUnits();
  private @Nullable Failure runFailure;

  /** One entry for each running task: the step that the task belongs to. */
  private final List<Step> running = new ArrayList<>();

  /** Steps whose tasks are told to stop waiting for other tasks, and to end. */
  private final Set<Step> dismissed = ConcurrentHashMap.newKeySet();

  private record Ended(Step step, Report report) {}

  private LocalRun(
      Migration migration,
      Secrets secrets,
      ProgressDisplay display,
      Timings timings,
      Consumer<RunPlan> onPlan) {
    this.migration = migration;
    this.secrets = secrets;
    this.display = display;
    this.timings = timings;
    this.onPlan = onPlan;
  }

  /**
   * Returns the failures, or the totals of all published tables. Once a sync has been planned, this
   * returns only after a permanent failure or the cut-over.
   */
  static Report run(
      Migration migration,
      Secrets secrets,
      ProgressDisplay display,
      Timings timings,
      Consumer<RunPlan> onPlan)
      throws InterruptedException {
    if (migration.spec().suspended()) {
      return Report.failed(
          new Failure(
              Reason.InvalidSpec, "The migration is suspended. Remove spec.suspend to run it."));
    }
    try (Watchdogs watchdogs = Watchdogs.ofCommand(migration, secrets, display::note);
        CaptureGuard unused =
            Demand.guardsSource(migration)
                ? new CaptureGuard(migration, secrets, display::note)
                : null) {
      return runAndReplan(
          () -> new LocalRun(watchdogs.migration(), secrets, display, timings, onPlan));
    }
  }

  private static Report runAndReplan(Supplier<LocalRun> newRun) throws InterruptedException {
    boolean syncs = false;
    while (true) {
      Stopwatch clock = Stopwatch.createStarted();
      LocalRun run = newRun.get();
      Report report;
      try {
        report = run.runToEnd();
      } catch (InterruptedException e) {
        run.stop(step -> true);
        throw e;
      } finally {
        run.pool.close();
        Task task = new Task(run.migration, Step.PLAN, 0);
        new RunSnapshot(run.migration, run.secrets, run.display.listenerFor(task, () -> false))
            .drop();
      }
      syncs |= run.plan != null && run.plan.sync();
      Failure failure = report.failure();
      if (!syncs
          || (failure == null
              ? report.sync() == null || report.sync().state() == SyncReport.State.Finished
              : !failure.reason().isTransient())) {
        return report;
      }
      run.display.note(
          failure == null ? "Planning again" : "Planning again after: " + failure.message());
      TimeUnit.MILLISECONDS.sleep(run.timings.betweenPlans().minus(clock.elapsed()).toMillis());
    }
  }

  private Report runToEnd() throws InterruptedException {
    long allowedNanos =
        migration.spec().timeLimit().map(TimeUnit.NANOSECONDS::convert).orElse(Long.MAX_VALUE);
    Stopwatch clock = Stopwatch.createStarted();
    while (true) {
      long leftNanos = allowedNanos - clock.elapsed(TimeUnit.NANOSECONDS);
      RunLifecycle.State state =
          RunLifecycle.state(
              migration,
              migration.maxWorkers(),
              new RunLifecycle.Facts(
                  plan,
                  started,
                  failedUnits.byUnit(),
                  published.tables() > 0,
                  runFailure,
                  null,
                  leftNanos > 0 ? null : TIMED_OUT));
      if (state instanceof RunLifecycle.Failed failed && failed.failures().contains(TIMED_OUT)) {
        stop(step -> true);
        return failed(failed.failures());
      }
      if (!(state instanceof RunLifecycle.Working working)) {
        awaitRunningTasks();
        return state instanceof RunLifecycle.Failed failed
            ? failed(failed.failures())
            : Report.done(published);
      }
      abandon(working.failedUnits());
      if (working.loaded()) {
        display.close();
        if (sync != null) {
          sync.wakeUp();
        }
      }
      launchNext(working);
      Ended task = working.loaded() ? ended.take() : ended.poll(leftNanos, TimeUnit.NANOSECONDS);
      if (task == null) {
        continue;
      }
      running.remove(task.step());
      if (task.step().kind() == Step.Kind.Sync) {
        awaitRunningTasks();
        return task.report();
      }
      if (!failedUnits.isAbandoned(task.step().unit())) {
        record(task);
      }
    }
  }

  private Report failed(List<Failure> failures) {
    if (plan != null && published.tables() > 0 && published.tables() < plan.allTables()) {
      display.partlyPublished(published.tables(), plan.allTables());
    }
    return Report.failed(published, failedUnits.inFull(failures));
  }

  private void record(Ended task) {
    Failure failure = task.report().failure();
    if (failure != null && !dismissed.contains(task.step())) {
      if (failure.reason().isTransient()) {
        // Unlike a Job, the command retries no task. The run ends, and a sync plans again.
        runFailure = failure;
      } else {
        failedUnits.add(task.step().unit(), failure, task.report());
        published = published.plus(task.report().tally());
      }
      return;
    }
    Started step = requireNonNull(started.get(task.step()));
    started.put(task.step(), new Started(step.unfinished() - 1, step.workers()));
    if (task.step().kind() == Step.Kind.Copy && step.unfinished() == 1) {
      dismissed.add(holdOf(task.step()));
    }
    RunPlan planned = task.report().plan();
    if (planned != null) {
      plan = planned;
      published = planned.alreadyPublished();
      display.planned(planned);
      onPlan.accept(planned);
    } else if (task.step().kind() == Step.Kind.Publish) {
      published = published.plus(task.report().tally());
    }
  }

  /** Stops the loads that have newly failed. The other tables continue. */
  private void abandon(Map<Integer, Failure> failed) {
    Map<Integer, Failure> fresh =
        failedUnits.abandon(failed, plan != null && plan.sync(), display::note);
    interrupt(step -> RunLifecycle.isOfAny(step, fresh));
    started.keySet().removeIf(step -> RunLifecycle.isOfAny(step, fresh));
  }

  /** Interrupts these steps and waits a while. A thread stuck in SQL ends with the process. */
  private void stop(Predicate<Step> which) throws InterruptedException {
    long until = System.nanoTime() + STOP_TIMEOUT.toNanos();
    for (Thread thread : interrupt(which)) {
      TimeUnit.NANOSECONDS.timedJoin(thread, until - System.nanoTime());
    }
  }

  private Set<Thread> interrupt(Predicate<Step> which) {
    running.stream().filter(which).forEach(dismissed::add);
    Set<Thread> chosen = Set.copyOf(Maps.filterValues(threads, which::test).keySet());
    chosen.forEach(Thread::interrupt);
    return chosen;
  }

  /**
   * Lets running tasks finish, so that the next run need not repeat their work. A Hold step keeps
   * its snapshot open until its Copy step has ended.
   */
  private void awaitRunningTasks() throws InterruptedException {
    interrupt(step -> step.kind() == Step.Kind.Sync);
    while (!running.isEmpty()) {
      running.stream()
          .filter(step -> step.kind() != Step.Kind.Hold || !running.contains(copyOf(step)))
          .forEach(dismissed::add);
      Ended task = ended.poll(5, TimeUnit.SECONDS);
      if (task == null) {
        display.note("Waiting for running steps to finish; Ctrl-C is safe.");
        task = ended.take();
      }
      running.remove(task.step());
      if (task.step().kind() == Step.Kind.Publish) {
        published = published.plus(task.report().tally());
      }
    }
  }

  private static Step holdOf(Step copy) {
    return new Step(Step.Kind.Hold, copy.planId(), copy.unit());
  }

  private static Step copyOf(Step hold) {
    return new Step(Step.Kind.Copy, hold.planId(), hold.unit());
  }

  private void launchNext(RunLifecycle.Working working) {
    if (working.syncs() && sync == null) {
      launchSync(requireNonNull(plan));
    }
    StepSequence.next(working.loads(), started, workersToLoad())
        .forEach(
            (step, workers) ->
                started.merge(
                    step,
                    new Started(indexes(step), workers),
                    (old, granted) -> new Started(old.unfinished(), workers)));
    started.forEach(
        (step, state) -> {
          int finished = indexes(step) - state.unfinished();
          int upTo = Math.min(indexes(step), finished + state.workers());
          for (int index = launched.getOrDefault(step, 0); index < upTo && admits(step); index++) {
            Task task = new Task(migration, step, index);
            launch(step, () -> perform(task, step));
            launched.put(step, index + 1);
          }
        });
  }

  /** The Sync step counts towards maxWorkers, but not towards spec.parallelism. */
  private int workersToLoad() {
    Integer most = migration.maxWorkers();
    return sync == null || most == null
        ? migration.workers()
        : Math.min(migration.workers(), most - 1);
  }

  /** Starts the Sync step. All of its rounds run on one thread and count as one task. */
  private void launchSync(RunPlan planned) {
    Step first = planned.syncRound(0);
    sync =
        new LocalSync(
            migration,
            planned,
            task -> {
              Report report = perform(task, first);
              if (report.sync() != null) {
                display.syncing(report.sync());
              }
              return report;
            },
            display::note,
            () -> dismissed.contains(first));
    launch(first, sync::run);
  }

  /**
   * Whether a task of the step fits within each connection's maxConnections. A Hold task starts
   * only if a Copy task fits beside it. Otherwise it would wait forever for the copy.
   */
  private boolean admits(Step step) {
    if (step.kind() == Step.Kind.Copy
        && started.containsKey(holdOf(step))
        && !launched.containsKey(holdOf(step))) {
      return false;
    }
    List<Step.Kind> tasks = new ArrayList<>(running.stream().map(Step::kind).toList());
    tasks.add(step.kind());
    if (step.kind() == Step.Kind.Hold) {
      tasks.add(Step.Kind.Copy);
    }
    return Demand.fits(migration, tasks);
  }

  private int indexes(Step step) {
    return plan == null ? 1 : plan.indexesOf(step);
  }

  private Report perform(Task task, Step knownAs) {
    return Steps.run(
        task, secrets, timings, display.listenerFor(task, () -> dismissed.contains(knownAs)), pool);
  }

  private void launch(Step step, Supplier<Report> work) {
    running.add(step);
    Thread thread = new Thread(() -> ended.add(new Ended(step, work.get())));
    thread.setUncaughtExceptionHandler(
        (dead, error) -> {
          secrets.diagnostics().stack(error);
          String message =
              "A worker thread failed with %s; please report it."
                  .formatted(error.getClass().getName());
          ended.add(new Ended(step, Report.failed(new Failure(Reason.InternalError, message))));
        });
    threads.keySet().removeIf(earlier -> !earlier.isAlive());
    threads.put(thread, step);
    thread.start();
  }
}
