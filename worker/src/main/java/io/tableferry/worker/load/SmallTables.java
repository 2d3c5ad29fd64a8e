package io.tableferry.worker.load;

import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.Shutdown;
import io.tableferry.worker.runtime.StepContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Does a step's work for a batch of small tables at once, because their time is mostly round trips.
 * See docs/internals/publish-protocols.md#batches-of-small-tables.
 *
 * @param <T> a table, as the step knows it
 */
final class SmallTables<T> {
  /** Fewer tables gain too little to share their locks and their failures. */
  static final int FEWEST_TABLES = 8;

  private static final int MAX_TABLES = 50;

  /** From this many rows on, a table gains more from a connection of its own. */
  static final long TOO_MUCH_WORK = 5_000;

  private final StepContext context;
  private final Function<T, TablePlan> planOf;
  private boolean used;

  SmallTables(StepContext context, Function<T, TablePlan> planOf) {
    this.context = context;
    this.planOf = planOf;
  }

  /** Does the work in batches. The caller does it for each table that the result lacks. */
  <R> Map<T, R> run(List<T> tables, Function<T, R> work) {
    Map<T, R> results = new LinkedHashMap<>();
    for (List<T> batch : batches(tables.stream().filter(this::isSmall).map(List::of).toList())) {
      if (batch.size() > 1) {
        results.putAll(commit(batch, work));
      }
    }
    return results;
  }

  /** Does the work of one of the {@link #batches}. The result is empty if it has failed. */
  <R> Map<T, R> commit(List<T> batch, Function<T, R> work) {
    Shutdown.check();
    used = true;
    Map<T, R> results = new LinkedHashMap<>();
    List<Runnable> tasks =
        batch.stream().<Runnable>map(table -> () -> results.put(table, work.apply(table))).toList();
    return context.target().planner().lockstep().orElseThrow().commit(tasks) ? results : Map.of();
  }

  /** Whether any batch has been tried. */
  boolean wasUsed() {
    return used;
  }

  /**
   * Splits all tables into batches, in their order. A table that is not small is alone in its
   * batch. A group that is split shares no batch with other groups, whose failure could end its
   * snapshot.
   */
  List<List<T>> batches(List<List<T>> groups) {
    List<T> all = groups.stream().flatMap(List::stream).toList();
    if (all.stream().filter(this::isSmall).count() < FEWEST_TABLES
        || context.target().planner().lockstep().isEmpty()) {
      return all.stream().map(List::of).toList();
    }
    // All workers together leave half of the server's lock table to the applications.
    long locks =
        context.target().planner().lockBudget() / 2 / context.migration().spec().parallelism();
    List<List<T>> batches = new ArrayList<>();
    boolean open = false;
    for (List<T> group : groups) {
      boolean whole = fits(List.of(), group, locks);
      open = open && whole && fits(batches.get(batches.size() - 1), group, locks);
      for (T table : group) {
        if (!open || !fits(batches.get(batches.size() - 1), List.of(table), locks)) {
          batches.add(new ArrayList<>());
        }
        batches.get(batches.size() - 1).add(table);
        open = true;
      }
      open = whole;
    }
    return batches;
  }

  private boolean fits(List<T> batch, List<T> more, long locks) {
    List<T> both = new ArrayList<>(batch);
    both.addAll(more);
    return both.size() <= MAX_TABLES
        && both.stream().allMatch(this::isSmall)
        && both.stream().map(planOf).mapToLong(SmallTables::locks).sum() <= locks;
  }

  /** A query may be slow although it has few rows, and a table's partitions take many locks. */
  private boolean isSmall(T table) {
    TablePlan plan = planOf.apply(table);
    return plan.partitions().count() == 1
        && plan.reading().size().work() < TOO_MUCH_WORK
        && plan.reading().relation().query() == null
        && !TablePartition.isCreatedBy(plan);
  }

  /** An estimate: the table with its TOAST table, types and tag, and each index and foreign key. */
  private static long locks(TablePlan plan) {
    int indexes = plan.creation() == null ? 0 : plan.creation().indexes().size();
    return 8 + 2L * indexes + 4L * plan.foreignKeys().size();
  }
}
