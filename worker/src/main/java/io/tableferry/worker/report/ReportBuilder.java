package io.tableferry.worker.report;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.compare.LiveComparison;
import io.tableferry.worker.load.PostLoad;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.ReadPoint;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.planning.IncrementPlanner;
import io.tableferry.worker.planning.LeftBehind;
import io.tableferry.worker.planning.LetterCase;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.planning.SourceSelection;
import io.tableferry.worker.planning.TableSearch;
import io.tableferry.worker.report.SignOff.Basis;
import io.tableferry.worker.report.SignOff.State;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.CreatedTable;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.sync.CutoverRecord;
import io.tableferry.worker.sync.SyncLedger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the report that {@code tableferry report} writes, and changes nothing. The ledger does not
 * know of tables that were never planned, or of edits to the spec. So this also plans a dry run,
 * and counts a table as published only if that run would not copy it. With a fresh comparison, a
 * table must also be equal to the source; that alone proves a table that was never copied here.
 */
public final class ReportBuilder {
  private final StepContext context;
  private final StepRunner attempts;
  private final Target target;
  private final Map<String, TableCopy> latest = new HashMap<>();
  private final Map<String, TableCopy> confirmed = new HashMap<>();
  private final Map<String, TableSearch.Wanted> wanted = new HashMap<>();
  private final Map<String, List<Failure>> problemsBySubject = new LinkedHashMap<>();
  private final Map<String, List<String>> columnsLeftOut = new HashMap<>();
  private final Map<TableName, List<String>> comparedLeftOut = new HashMap<>();
  private final Set<String> withRejects = new HashSet<>();
  private final Set<String> explained = new HashSet<>();
  private final List<String> outstanding = new ArrayList<>();
  private final List<Failure> uncompared = new ArrayList<>();
  private @Nullable List<LeftBehind> leftBehind;
  private final Map<String, TablePlan> creations = new HashMap<>();
  private @Nullable String letterCase;
  private boolean replanned;
  private @Nullable CutoverRecord cutOver;

  private final LiveComparison.@Nullable Result comparison;
  private final Map<TableName, LiveComparison.Table> compared = new HashMap<>();

  private ReportBuilder(
      StepContext context, StepRunner attempts, LiveComparison.@Nullable Result comparison) {
    this.comparison = comparison;
    this.context = context;
    this.attempts = attempts;
    this.target = context.target();
  }

  /** Builds the report. This fails if the ledger cannot be read, but works without the source. */
  public static SignOff of(
      Migration migration,
      LiveComparison.@Nullable Result comparison,
      @Nullable Integer linkMegabits,
      Secrets secrets,
      StepListener listener) {
    // Leave out the scheduled time, so that the latest publishes count even if a new run is due.
    StepRunner attempts = new StepRunner(migration.asUnscheduledDryRun(), secrets, listener);
    return attempts.run(
        context -> new ReportBuilder(context, attempts, comparison).run(linkMegabits));
  }

  private SignOff run(@Nullable Integer linkMegabits) {
    Migration migration = context.migration();
    if (target.ledger().exists()) {
      target.ledger().copiesOf(migration.qualifiedName()).forEach(this::recordCopy);
    }
    Optional<SyncLedger> sync = SyncLedger.of(context);
    cutOver = sync.flatMap(SyncLedger::cutover).orElse(null);
    if (cutOver == null ? migration.spec().sync() != null : !cutOver.tidied()) {
      outstanding.add(
          "The sync has not been cut over, so the source may have changes that the target lacks."
              + sync.flatMap(SyncLedger::describeProgress).map(" "::concat).orElse(""));
    }
    if (cutOver != null && !cutOver.proves(migration.spec())) {
      outstanding.add(
          "The spec's tables have changed since the cut-over, which is final. Put them back as they were, and copy further tables by another migration.");
    }
    try {
      replan();
    } catch (MigrationException e) {
      problemsBySubject.put(
          "",
          List.of(
              new Failure(
                  e.reason(),
                  "The ledger could not be checked against the spec and the source, so tables may be missing from this report: "
                      + e.getMessage())));
    }
    List<SignOff.Table> tables =
        Stream.concat(wanted.keySet().stream(), latest.keySet().stream())
            .distinct()
            .map(this::table)
            .sorted(Comparator.comparing(SignOff.Table::state).thenComparing(SignOff.Table::target))
            .toList();
    problemsBySubject.keySet().removeAll(explained);
    return new SignOff(
        migration.name(),
        migration.namespace(),
        migration.spec().runId(),
        ReadPoint.now(),
        SignOff.Place.of(migration.source()),
        SignOff.Place.of(migration.target()),
        tables,
        Stream.concat(
                problemsBySubject.values().stream().flatMap(List::stream), uncompared.stream())
            .map(attempts::safe)
            .distinct()
            .toList(),
        outstanding,
        leftBehind != null
            ? leftBehind
            : LeftBehind.ofTables(
                target, latest.values().stream().filter(TableCopy::published).toList(), List.of()),
        letterCase,
        Bottleneck.of(
                tables.stream().flatMap(table -> table.timeline().stream()).toList(), linkMegabits)
            .orElse(null));
  }

  /** Records one copy of a table. It must be called for the oldest copy first. */
  private void recordCopy(TableCopy copy) {
    latest.put(copy.tableKey(), copy);
    if (copy.state() != TableCopy.State.Published) {
      return;
    }
    if (copy.plan().creation() != null) {
      creations.put(copy.tableKey(), copy.plan());
    }
    if (requireNonNull(copy.proof()).losses().rejectedRows() > 0) {
      withRejects.add(copy.tableKey());
    } else if (!copy.plan().reading().skipsOldRows()) {
      withRejects.remove(copy.tableKey());
    }
  }

  private void replan() {
    List<TableSearch.Wanted> asked = new TableSearch(context, new PlanFindings()).find();
    for (TableSearch.Wanted table : asked) {
      wanted.put(LedgerKeys.ofTable(target.catalog().canonical(table.target())), table);
    }
    if (comparison != null) {
      acceptComparison(comparison, asked);
      if (latest.isEmpty()) {
        // Another tool made the copy. A plan would only say why a run could not write over it.
        replanned = true;
        return;
      }
    }
    Planner.Result planned = Planner.of(context);
    for (Failure problem : planned.findings().problems()) {
      problemsBySubject
          .computeIfAbsent(problem.message().split(": ", 2)[0], subject -> new ArrayList<>())
          .add(problem);
    }
    if (!planned.published().isEmpty()) {
      outstanding.addAll(new PostLoad(context).outstanding(planned.published()));
    }
    for (TableCopy copy : planned.published()) {
      TableSearch.Wanted table = wanted.get(copy.tableKey());
      if (table != null) {
        columnsLeftOut.put(copy.tableKey(), leftOut(table, copy.plan().mapping()));
        confirmed.put(copy.tableKey(), copy);
        if (IncrementPlanner.missesRows(context, table, copy.plan())) {
          outstanding.add(
              copy.plan().source()
                  + " has rows that were written behind its watermark after the last run was planned. Run the migration again.");
        }
      }
    }
    leftBehind = LeftBehind.all(context, planned);
    creations.keySet().retainAll(wanted.keySet());
    letterCase = LetterCase.note(context, creations.values()).orElse(null);
    replanned = true;
  }

  private void acceptComparison(LiveComparison.Result result, List<TableSearch.Wanted> asked) {
    uncompared.addAll(result.problems());
    Map<TableName, LiveComparison.Table> byName = new HashMap<>();
    result.tables().forEach(table -> byName.put(table.plan().target(), table));
    for (TableSearch.Wanted table : asked) {
      LiveComparison.Table found = byName.get(table.target());
      if (found != null) {
        comparedLeftOut.put(table.target(), leftOut(table, found.plan().mapping()));
        compared.put(table.target(), found);
      }
    }
  }

  /** The columns that were not copied, including any that the source has gained since. */
  private List<String> leftOut(TableSearch.Wanted table, ColumnMapping mapping) {
    SourceTable shape = SourceSelection.of(context, table, new PlanFindings()).ownShape();
    return Stream.concat(
            shape.columns().stream().map(Column::name), shape.unsupported().keySet().stream())
        .filter(name -> mapping.of(name).isEmpty())
        .toList();
  }

  /** What the ledger says of a table, corrected by the fresh comparison if there is one. */
  private SignOff.Table table(String key) {
    SignOff.Table recorded = recorded(key);
    TableSearch.Wanted asked = wanted.get(key);
    if (comparison == null || asked == null) {
      return recorded;
    }
    boolean published = recorded.state() == State.Published;
    LiveComparison.Table found = compared.get(asked.target());
    if (found == null) {
      return published
          ? recorded.in(State.Unconfirmed, "It could not be compared with the source now.")
          : recorded;
    } else if (!published && recorded.state() != State.NotStarted) {
      // Equal rows do not make up for a copy that is unfinished, or that the spec has outdated.
      return recorded.in(
          recorded.state(),
          recorded.why()
              + " "
              + (found.equal() ? "Its rows equal the source's now." : Proofs.difference(found)));
    } else if (!found.equal()) {
      return recorded.in(State.Differs, Proofs.difference(found));
    }
    List<String> scope =
        Proofs.selection(found.plan(), requireNonNull(comparedLeftOut.get(asked.target())));
    if (found.targetRows() > found.sourceRows()) {
      scope.add(
          "beside %s that only the target has"
              .formatted(Numbers.count(found.targetRows() - found.sourceRows(), "row")));
    }
    if (published) {
      removedKeys(requireNonNull(confirmed.get(key))).ifPresent(scope::add);
    }
    return new SignOff.Table(
        recorded.source(),
        recorded.target(),
        State.Published,
        null,
        scope,
        Proofs.ofComparison(
            found.plan(),
            found.read(),
            comparison.sourceTime().with(Guarantee.Unchanged),
            published ? Basis.Comparison : Basis.ComparisonOnly),
        recorded.timeline());
  }

  private SignOff.Table recorded(String key) {
    TableSearch.Wanted asked = wanted.get(key);
    TableCopy copy = confirmed.getOrDefault(key, latest.get(key));
    if (copy == null) {
      String source = requireNonNull(asked).source().toString();
      String name = asked.target().toString();
      return new SignOff.Table(
          source,
          name,
          State.NotStarted,
          why("No copy of it has begun.", source, name),
          List.of(),
          null,
          List.of());
    }
    TablePlan plan = copy.plan();
    VerificationResult proof = copy.state() == TableCopy.State.Published ? copy.proof() : null;
    State state =
        confirmed.containsKey(key)
            ? State.Published
            : replanned && asked == null
                ? State.NotInSpec
                : proof != null
                    ? State.Unconfirmed
                    : copy.unfinished() ? State.Unfinished : State.Abandoned;
    Collection<Receipt> receipts =
        state == State.Unfinished ? target.partitions(copy).receipts().values() : List.of();
    String why =
        switch (state) {
          case Published, NotStarted, Differs -> null;
          case NotInSpec ->
              "The spec no longer matches it in the source. Its last copy is " + copy.state() + ".";
          case Unconfirmed ->
              !replanned
                  ? "It could not be checked against the spec."
                  : copy.runId().equals(context.migration().spec().runId())
                      ? "A run would not accept the ledger's publish now."
                      : "It was published under another runId, \"" + copy.runId() + "\".";
          case Unfinished ->
              "%s of %s copied, with %s; %s."
                  .formatted(
                      Numbers.number(receipts.size()),
                      Numbers.count(plan.partitions().count(), "partition"),
                      Numbers.count(
                          receipts.stream().mapToLong(receipt -> receipt.checksum().rows()).sum(),
                          "row"),
                      copy.state() == TableCopy.State.Copying
                          ? "readers see none of them"
                          : "readers may or may not see them yet");
          case Abandoned ->
              Stream.ofNullable(copy.failure()).map(this::describe).collect(joining());
        };
    SignOff.Evidence evidence = proof == null ? null : Proofs.ofPublish(plan, proof);
    if (state == State.Published && cutOver != null) {
      PointInTime moment = requireNonNull(cutOver.compared().pointInTime());
      evidence =
          cutOver
              .figuresOf(requireNonNull(asked).target())
              .map(figures -> Proofs.ofComparison(plan, figures, moment, Basis.CutOver))
              .orElse(evidence);
    }
    return new SignOff.Table(
        plan.source().toString(),
        plan.target().toString(),
        state,
        why == null ? null : why(why, plan.source().toString(), plan.target().toString()),
        scope(copy, columnsLeftOut.getOrDefault(key, List.of()), evidence),
        evidence,
        proof == null ? CopyTiming.of(receipts) : requireNonNullElse(proof.timeline(), List.of()));
  }

  /** The reason why a table is not published, followed by the plan's problems about it. */
  private String why(String first, String source, String name) {
    explained.addAll(List.of(source, name));
    return Stream.concat(
            Stream.of(first),
            Stream.of(source, name)
                .distinct()
                .flatMap(subject -> problemsBySubject.getOrDefault(subject, List.of()).stream())
                .map(this::describe))
        .collect(joining(" "));
  }

  private String describe(Failure failure) {
    return attempts.safe(failure).describe();
  }

  private Optional<String> removedKeys(TableCopy copy) {
    return CreatedTable.of(target, copy).flatMap(CreatedTable::removedKeysNote);
  }

  /** How the copy differs from the whole table. */
  private List<String> scope(
      TableCopy copy, List<String> leftOut, SignOff.@Nullable Evidence proof) {
    TablePlan plan = copy.plan();
    List<String> scope = Proofs.selection(plan, leftOut);
    if (plan.following() != null && (proof == null || proof.basis() != Basis.CutOver)) {
      scope.add(
          "these figures are of its first load"
              + (cutOver == null || cutOver.figures() != null
                  ? ""
                  : "; at the cut-over, on "
                      + requireNonNull(cutOver.compared().pointInTime()).asOf()
                      + ", all of its rows equalled the source's"));
    }
    scope.addAll(Proofs.increment(plan, withRejects.contains(copy.tableKey())));
    removedKeys(copy).ifPresent(scope::add);
    scope.addAll(Proofs.writing(plan, proof));
    return scope;
  }
}
