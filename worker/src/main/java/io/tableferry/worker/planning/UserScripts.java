package io.tableferry.worker.planning;

import com.google.common.base.Suppliers;
import io.tableferry.api.TargetSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.RunOnceLog;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The spec's preSql and postSql, each statement of which runs once for a migration, runId and
 * scheduled time.
 */
public final class UserScripts {
  /** The chore that says that all of postSql has run, whatever becomes of its text. */
  private static final String POST_SQL_OVER = "postSql";

  private final StepContext context;
  private final TargetSpec spec;
  private final Ledger ledger;
  private final Supplier<Optional<Instant>> occurrence = Suppliers.memoize(this::findOccurrence);

  private record Statement(RunOnceLog.Entry logEntry, String position, String sql) {}

  public UserScripts(StepContext context) {
    this.context = context;
    this.spec = context.migration().spec().target();
    this.ledger = context.target().ledger();
  }

  /** What the ledger files a run's statements under. */
  public static String scope(String owner, String runId, Optional<Instant> occurrence) {
    return LedgerKeys.at(
        LedgerKeys.hash(List.of(owner, runId)), occurrence.map(Instant::toString).orElse(null));
  }

  private String scope() {
    return scope(
        context.migration().qualifiedName(), context.migration().spec().runId(), occurrence.get());
  }

  /**
   * A run for an earlier time, or for none, finds the publishes of the latest, and its statements.
   */
  private Optional<Instant> findOccurrence() {
    Migration migration = context.migration();
    List<TableCopy> copies =
        ledger.exists() ? ledger.copiesOf(migration.qualifiedName()) : List.of();
    return Stream.concat(
            Stream.ofNullable(migration.scheduledAt()).map(Instant::parse),
            copies.stream()
                .filter(copy -> copy.published() && copy.runId().equals(migration.spec().runId()))
                .flatMap(copy -> copy.scheduledAt().stream()))
        .max(Comparator.naturalOrder());
  }

  /** Whether some of preSql has yet to run. It changes nothing. */
  public boolean hasPreSqlDue() {
    return !spec.preSql().isEmpty()
        && (!ledger.exists() || !due("preSql", spec.preSql()).isEmpty());
  }

  /**
   * Weighs a survey that began with preSql due, and returns whether to run it. It may create or
   * empty tables, so what was found wrong with them does not count yet; and for that very reason it
   * never follows a publish.
   */
  public boolean admitsPreSql(PlanFindings findings, boolean anyPublished, boolean anyPending) {
    if (!anyPublished) {
      findings.note(
          "target.preSql",
          "runs before any row is copied. The tables are then planned again, as it leaves them.");
      findings.excuseMendable("unless target.preSql changes it, ");
      return true;
    } else if (!hasPreSqlDue()) {
      throw Ledger.lostRace();
    } else if (anyPending) {
      findings.add(
          Reason.NewRunIdNeeded,
          "target.preSql",
          "has statements that have not run, but tables are already published under this runId. Take those statements out, or set spec.runId (or --run-id) to a value never used before.");
    } else {
      findings.note(
          "target.preSql",
          "has changed since the tables were published. It runs again with a new runId.");
    }
    return false;
  }

  /**
   * The count is from before the survey: a planner that was frozen since must not empty what a
   * later runId has published.
   */
  public void runPreSql(long copiesOfOtherRuns) {
    ledger.createIfMissing();
    Runnable fence =
        () -> {
          if (copiesOfOtherRuns() != copiesOfOtherRuns) {
            throw new MigrationException(
                Reason.Superseded,
                "a run with another runId has started meanwhile, so it was not applied.");
          }
          if (!findOccurrence().equals(occurrence.get())) {
            throw new MigrationException(
                Reason.Superseded,
                "a run for a later time has published meanwhile, so it was not applied.");
          }
        };
    due("preSql", spec.preSql()).forEach(entry -> run(entry, fence));
  }

  public long copiesOfOtherRuns() {
    return spec.preSql().isEmpty() || !ledger.exists()
        ? 0
        : ledger.copiesOf(context.migration().qualifiedName()).stream()
            .filter(copy -> !copy.runId().equals(context.migration().spec().runId()))
            .count();
  }

  public boolean hasPostSqlDue() {
    return !spec.postSql().isEmpty() && !ledger.runOnceLog().done(scope()).contains(POST_SQL_OVER);
  }

  public void runPostSql() {
    if (spec.postSql().isEmpty()) {
      return;
    }
    List<Statement> due = due("postSql", spec.postSql());
    if (!ledger.runOnceLog().done(scope()).contains(POST_SQL_OVER)) {
      due.forEach(entry -> run(entry, () -> {}));
      ledger
          .runOnceLog()
          .record(new RunOnceLog.Entry(scope(), POST_SQL_OVER, describe("all of target.postSql")));
    } else if (!due("postSql", spec.postSql()).isEmpty()) {
      context
          .listener()
          .note("target.postSql: has changed since it ran. It runs again with a new runId.");
    }
  }

  /**
   * A statement is known by its text, so that mending or inserting one does not repeat its
   * neighbours.
   */
  private List<Statement> due(String field, List<String> statements) {
    Set<String> done = ledger.runOnceLog().done(scope());
    Map<String, Integer> seen = new HashMap<>();
    List<Statement> due = new ArrayList<>();
    for (int index = 0; index < statements.size(); index++) {
      String sql = statements.get(index).strip();
      String id =
          LedgerKeys.hash(List.of(field, sql, String.valueOf(seen.merge(sql, 1, Integer::sum))));
      String position = "statement " + (index + 1) + " of target." + field;
      if (!sql.isEmpty() && !done.contains(id)) {
        due.add(
            new Statement(new RunOnceLog.Entry(scope(), id, describe(position)), position, sql));
      }
    }
    return due;
  }

  private String describe(String position) {
    return "%s of %s, runId \"%s\""
        .formatted(
            position, context.migration().qualifiedName(), context.migration().spec().runId());
  }

  private void run(Statement entry, Runnable fence) {
    try {
      context.fenceRunOnceWork();
      ledger.runOnceLog().sql().orElseThrow().runOnce(entry.logEntry(), entry.sql(), fence);
    } catch (MigrationException e) {
      String next =
          e.reason().isTransient() || e.reason() == Reason.Superseded
              ? ""
              : " Mend it or its cause, and retry; the statements before it do not run again.";
      throw new MigrationException(e.reason(), entry.position() + ": " + e.getMessage() + next);
    }
    context.listener().note("Ran " + entry.position());
  }
}
