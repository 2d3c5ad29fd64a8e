package io.tableferry.worker.planning;

import com.google.common.base.Suppliers;
import io.tableferry.api.TargetSpec;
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

/** Runs the spec's preSql and postSql. Each statement runs once per runId and scheduled time. */
public final class UserScripts {
  /** The ledger entry that marks postSql as finished, even if its text is edited later. */
  private static final String POST_SQL_DONE = "postSql";

  private final StepContext context;
  private final TargetSpec spec;
  private final Ledger ledger;
  private final String owner;
  private final String runId;
  private final Supplier<Optional<Instant>> occurrence = Suppliers.memoize(this::findOccurrence);

  private record Statement(RunOnceLog.Entry logEntry, String position, String sql) {}

  public UserScripts(StepContext context) {
    this.context = context;
    this.spec = context.migration().spec().target();
    this.ledger = context.target().ledger();
    this.owner = context.migration().qualifiedName();
    this.runId = context.migration().spec().runId();
  }

  /** The ledger's key for the scripts of one runId. {@code occurrence} is the scheduled time. */
  public static String scope(String owner, String runId, Optional<Instant> occurrence) {
    return LedgerKeys.at(
        LedgerKeys.hash(List.of(owner, runId)), occurrence.map(Instant::toString).orElse(null));
  }

  private String scope() {
    return scope(owner, runId, occurrence.get());
  }

  /**
   * The latest scheduled time of this run and of its runId's publishes. Scripts are recorded under
   * that time, so that a run for an earlier time, or for none, does not repeat them.
   */
  private Optional<Instant> findOccurrence() {

    List<TableCopy> copies = ledger.exists() ? ledger.copiesOf(owner) : List.of();
    return Stream.concat(
            Stream.ofNullable(context.migration().scheduledAt()).map(Instant::parse),
            copies.stream()
                .filter(copy -> copy.published() && copy.runId().equals(runId))
                .flatMap(copy -> copy.scheduledAt().stream()))
        .max(Comparator.naturalOrder());
  }

  /** Whether any preSql statement has not run yet. */
  public boolean hasPreSqlDue() {
    return !spec.preSql().isEmpty()
        && (!ledger.exists() || !due("preSql", spec.preSql()).isEmpty());
  }

  /**
   * Decides whether preSql may run now. It may create or empty target tables, so it never runs once
   * a table is published. If it will run, problems that it might fix become notes.
   */
  public boolean admitsPreSql(PlanFindings findings, boolean anyPublished, boolean anyPending) {
    if (!anyPublished) {
      findings.note(
          "target.preSql",
          "the script runs before any row is copied. The tables are then planned again, as it leaves them.");
      findings.deferToPreSql();
      return true;
    } else if (!hasPreSqlDue()) {
      throw Ledger.lostRace();
    } else if (anyPending) {
      findings.add(
          Reason.NewRunIdNeeded,
          "target.preSql",
          "the script has statements that have not run, but tables are already published under this runId. Take those statements out, or set spec.runId (or --run-id) to a value never used before.");
    } else {
      findings.note(
          "target.preSql",
          "the script has changed since the tables were published. It runs again with a new runId.");
    }
    return false;
  }

  /**
   * Runs the statements that have not run. Pass {@link #copiesOfOtherRuns} as it was before
   * planning. If it has changed, this throws, so that a late worker cannot empty a newer table.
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
        : ledger.copiesOf(owner).stream().filter(copy -> !copy.runId().equals(runId)).count();
  }

  public boolean hasPostSqlDue() {
    return !spec.postSql().isEmpty() && !ledger.runOnceLog().done(scope()).contains(POST_SQL_DONE);
  }

  public void runPostSql() {
    if (spec.postSql().isEmpty()) {
      return;
    }
    List<Statement> due = due("postSql", spec.postSql());
    if (!ledger.runOnceLog().done(scope()).contains(POST_SQL_DONE)) {
      due.forEach(entry -> run(entry, () -> {}));
      String description = describe("all of target.postSql");
      ledger.runOnceLog().record(new RunOnceLog.Entry(scope(), POST_SQL_DONE, description));
    } else if (!due("postSql", spec.postSql()).isEmpty()) {
      context
          .listener()
          .note(
              "target.postSql: the script has changed since it ran. It runs again with a new runId.");
    }
  }

  /**
   * Returns the statements that have not run. Each is identified by its text, so that fixing or
   * inserting one does not repeat the others.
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
    return "%s of %s, runId \"%s\"".formatted(position, owner, runId);
  }

  private void run(Statement entry, Runnable fence) {
    try {
      context.fenceRunOnceWork();
      ledger.runOnceLog().sql().orElseThrow().runOnce(entry.logEntry(), entry.sql(), fence);
    } catch (MigrationException e) {
      String next =
          e.reason().isTransient() || e.reason() == Reason.Superseded
              ? ""
              : " Fix the statement or its cause, and retry; the statements before it do not run again.";
      throw new MigrationException(e.reason(), entry.position() + ": " + e.getMessage() + next);
    }
    context.listener().note("Ran " + entry.position());
  }
}
