package io.tableferry.worker.check;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Tally;
import io.tableferry.contract.Unit;
import io.tableferry.worker.commands.PlanStep;
import io.tableferry.worker.load.CopyStep;
import io.tableferry.worker.load.PublishStep;
import io.tableferry.worker.model.ScratchSchema;
import io.tableferry.worker.runtime.Parallel;
import io.tableferry.worker.runtime.RetryBudget;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.spi.Secrets;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A run of the real steps, from invented tables into the scratch schema, on the user's route. */
record ScratchRun(Route route, Migration migration, InventedSource source) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** What all runs of one check share. Of the user's spec, they take only the route. */
  record Route(
      Migration user,
      ScratchSchema scratch,
      Secrets secrets,
      Timings timings,
      StepListener listener) {

    /** A run in mode Create. Two partitions make a table take the way of a large one. */
    ScratchRun run(InventedSource source, Consumer<ObjectNode> edit) {
      ObjectNode spec = JSON.createObjectNode().put("consistency", "Frozen");
      spec.putPOJO("source", user.spec().source()).putPOJO("staging", user.spec().staging());
      spec.putObject("target")
          .put("connection", user.target().name())
          .put("schema", scratch.name())
          .put("ledgerSchema", scratch.ledger())
          .put("method", user.spec().target().loadMethod().name());
      ArrayNode tables = spec.putArray("tables");
      for (InventedTable table : source.tables()) {
        tables
            .addObject()
            .put("schema", InventedSource.SCHEMA)
            .put("name", table.name())
            .putPOJO(
                "partitioning",
                Map.of("column", "id", "count", 2, "lowerBound", "1", "upperBound", "4"));
      }
      edit.accept(spec);
      return new ScratchRun(
          this,
          new Migration(
              "check",
              scratch.name(),
              JSON.convertValue(spec, TableMigrationSpec.class),
              user.source(),
              user.target(),
              user.staging()),
          source);
    }

    ScratchRun run(InventedTable... tables) {
      return run(InventedSource.of(tables), spec -> {});
    }

    /** Whether the target's maxConnections lets two tasks run at once. */
    boolean allowsTwoTasks() {
      Integer most = user.target().maxConnections();
      return most == null || most > 1;
    }
  }

  StepRunner runner() {
    return new StepRunner(migration, route.secrets(), route.timings(), route.listener());
  }

  /** Runs work on new connections to the target, as a task does. */
  <R> R task(Function<StepContext, R> work) {
    return runner()
        .run(
            RetryBudget.brief(),
            real -> {
              real.requireNotStopped();
              return work.apply(within(real));
            });
  }

  /** The context of a task, with the invented source in place of the user's. */
  StepContext within(StepContext real) {
    return new StepContext(
        migration, source, real.target(), real.timings(), real.listener(), real.startedAt());
  }

  RunPlan plan() {
    RunPlan plan = task(context -> new PlanStep(context).run());
    if (!plan.problems().isEmpty()) {
      Failure failure = Failure.summary(plan.problems());
      throw new MigrationException(failure.reason(), failure.message());
    }
    return plan;
  }

  void copy(RunPlan plan, int threads) {
    for (Unit unit : plan.units()) {
      List<Supplier<Tally>> tasks =
          IntStream.range(0, unit.indexes())
              .<Supplier<Tally>>mapToObj(
                  index ->
                      () ->
                          task(
                              context ->
                                  new CopyStep(context, runner()).run(plan.copy(unit), index)))
              .toList();
      Parallel.all(threads, tasks);
    }
  }

  void finish(RunPlan plan) {
    copy(plan, route.allowsTwoTasks() ? 2 : 1);
    for (Unit unit : plan.units()) {
      Failure failure =
          task(context -> new PublishStep(context, runner(), plan.publish(unit)).run()).failure();
      if (failure != null) {
        throw new MigrationException(failure.reason(), failure.message());
      }
    }
  }
}
