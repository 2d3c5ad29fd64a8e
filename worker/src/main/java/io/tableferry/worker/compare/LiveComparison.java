package io.tableferry.worker.compare;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.Verify;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.ColumnPlanner;
import io.tableferry.worker.planning.Partitioner;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.SourceSelection;
import io.tableferry.worker.planning.TableSearch;
import io.tableferry.worker.planning.TargetClashes;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.runtime.Timings;
import io.tableferry.worker.spi.CreatedFormulas;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.TargetSums;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compares the source with the live tables as they are now. Only reads, and needs no ledger. */
public final class LiveComparison {
  private static final int MAX_UNFIT_ROWS = 10_000;

  private final Migration migration;
  private final StepRunner attempts;

  /** The most connections that the comparison may open to the source, and to the target. */
  private final int sourceConnections;

  private final int targetConnections;

  /**
   * The result for one table.
   *
   * @param unfitRows source rows that the target could not store; sourceRows does not include them
   * @param difference null if the rows are the same
   * @param plan what was read, and how it was converted
   * @param read the checksum and the losses of the source's rows
   */
  public record Table(
      String source,
      String target,
      boolean equal,
      List<String> key,
      long sourceRows,
      long targetRows,
      long unfitRows,
      @Nullable Difference difference,
      @JsonIgnore TablePlan plan,
      @JsonIgnore Figures read) {

    /** Whether the target's own sum proved the table equal, so that no row was read from it. */
    @JsonProperty
    @JsonInclude(JsonInclude.Include.NON_DEFAULT)
    public boolean summedInTarget() {
      return read.summedInTarget() != null;
    }
  }

  /**
   * The checksum of a table's source rows, after their allowed losses. A cut-over stores it.
   *
   * @param summedInTarget true if the target's own sum proved its rows equal; otherwise null
   */
  public record Figures(
      Checksum checksum,
      Losses losses,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean summedInTarget) {
    static final Figures NONE = new Figures(Checksum.EMPTY, Losses.NONE, null);

    Figures plus(Figures other) {
      return new Figures(checksum.plus(other.checksum), losses.plus(other.losses), null);
    }
  }

  /** The result for a migration. The problems are about tables that could not be compared. */
  public record Result(
      String migration, List<Table> tables, List<Failure> problems, SourceTime sourceTime) {}

  /** A table to compare. {@code sums} is null if its rows must be read from the target. */
  private record Subject(
      TablePlan plan, HashLayout layout, boolean incremental, @Nullable TargetSums sums) {}

  private LiveComparison(Migration migration, StepRunner attempts, int maxSource, int maxTarget) {
    this.migration = migration;
    this.attempts = attempts;
    sourceConnections = within(migration.source(), maxSource);
    targetConnections = within(migration.target(), maxTarget);
  }

  private static int within(ConnectionSpec connection, int most) {
    Integer limit = connection.maxConnections();
    return limit == null ? Integer.MAX_VALUE : Math.min(limit, most);
  }

  /** Compares all tables. Throws {@link MigrationException} if a database cannot be queried. */
  public static Result of(
      Migration migration, Secrets secrets, Timings timings, StepListener listener) {
    StepRunner attempts = new StepRunner(migration, secrets, timings, listener);
    return new LiveComparison(migration, attempts, Integer.MAX_VALUE, Integer.MAX_VALUE)
        .run(/* planned= */ false);
  }

  /** Compares with only the connections that {@link Demand} allows the Sync step. */
  public static Result atCutOver(Migration migration, StepRunner attempts) {
    int threads = Demand.readBackThreads(migration);
    return new LiveComparison(migration, attempts, 2, threads == 1 ? 1 : threads + 1)
        .run(/* planned= */ true);
  }

  /**
   * Compares the tables.
   *
   * @param planned whether a plan has already refused the tables that are their own source
   */
  private Result run(boolean planned) {
    record Found(List<Subject> subjects, PlanFindings findings, SourceTime sourceTime) {}
    Found found =
        attempts.run(
            context -> {
              PlanFindings findings = new PlanFindings();
              List<Subject> subjects = new ArrayList<>();
              List<TableSearch.Wanted> asked = new TableSearch(context, findings).find();
              TargetClashes clashes = new TargetClashes(context, findings);
              if (!planned) {
                clashes.refuseAmong(asked);
              }
              for (TableSearch.Wanted table : asked) {
                try {
                  subject(context, table, findings)
                      .filter(subject -> planned || !readsTarget(clashes, table, subject.plan()))
                      .ifPresent(subjects::add);
                } catch (MigrationException e) {
                  findings.add(table.source(), e);
                }
              }
              return new Found(subjects, findings, context.source().snapshots().now());
            });
    List<Table> tables = new ArrayList<>();
    for (Subject subject : found.subjects()) {
      try {
        tables.add(compare(subject));
      } catch (MigrationException e) {
        found.findings().add(subject.plan().source(), e);
      }
    }
    return new Result(
        migration.name(),
        tables,
        found.findings().problems().stream().map(attempts::safe).toList(),
        found.sourceTime());
  }

  /** Refuses a table that is its own source: it equals itself, which proves nothing. */
  private static boolean readsTarget(
      TargetClashes clashes, TableSearch.Wanted table, TablePlan plan) {
    return clashes.refuseReadingTargets(
        table, plan.reading().allRows(), plan.mapping().sourceColumns());
  }

  private Optional<Subject> subject(
      StepContext context, TableSearch.Wanted table, PlanFindings findings) {
    if (table.selector().transform() != null) {
      findings.add(
          Reason.InvalidSpec,
          table.target(),
          "the table holds a transform's result, which cannot be compared with the source. Its rows were verified before the transform.");
      return Optional.empty();
    }
    Optional<LiveTable> live = context.target().catalog().describe(table.target());
    if (live.isEmpty()) {
      findings.add(
          Reason.TableNotFound,
          table.target(),
          "the target has no such table. Run the migration first.");
      return Optional.empty();
    }
    int earlierProblems = findings.count();
    SourceSelection side = SourceSelection.of(context, table, findings);
    ColumnMapping mapping =
        new ColumnMapping(
            new ColumnPlanner(context, findings, table, side.shape(), side.settings())
                .map(
                    live.map(
                        found ->
                            CreatedFormulas.asOrdinary(context.target(), table.target(), found)))
                .columns(),
            MAX_UNFIT_ROWS);
    if (findings.count() > earlierProblems) {
      return Optional.empty();
    }
    Partitioner partitioner = new Partitioner(context.source(), table, side);
    TablePlan plan =
        TablePlan.of(
            partitioner.reading(partitioner.size(), migration, findings),
            mapping,
            table.target(),
            Verify.Count);
    // After an Append, a key may correctly occur twice, so only whole rows can be matched.
    List<Integer> key =
        migration.spec().target().mode() == WriteMode.Append
            ? List.of()
            : key(table.selector().keys(), side.ownShape().primaryKey(), mapping);
    return Optional.of(
        new Subject(
            plan,
            new HashLayout(mapping.targetColumns(), key),
            table.selector().incremental() != null,
            TargetSum.suits(context, plan, plan.reading().estimatedBytes())
                ? context.target().catalog().sums().orElseThrow()
                : null));
  }

  private static List<Integer> key(
      List<String> named, List<String> primaryKey, ColumnMapping mapping) {
    List<String> copied = mapping.sourceColumns().stream().map(Column::name).toList();
    if (named.isEmpty()) {
      return copied.containsAll(primaryKey)
          ? primaryKey.stream().map(copied::indexOf).toList()
          : List.of();
    }
    List<Integer> key = new ArrayList<>();
    for (String name : named) {
      List<String> spellings = NameMatcher.spellings(name, copied);
      if (spellings.size() != 1) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "keys: %s is not one of the columns that are copied. Check its spelling.%s"
                .formatted(name, NameMatcher.suggestion(name, copied)));
      }
      key.add(copied.indexOf(spellings.get(0)));
    }
    return key;
  }

  /** What was found in the target. The difference is null if it has the source's rows. */
  private record Outcome(Figures read, long targetRows, @Nullable Difference difference) {}

  private Outcome examine(Subject subject) {
    HashLayout layout = subject.layout();
    TableReads reads = readsOf(subject.plan());
    BucketSums source = new BucketSums(layout);
    BucketSums target = new BucketSums(layout);
    Function<StepContext, Runnable> readTarget = context -> reads.targetRows(context, target::scan);
    Figures read;
    if (subject.sums() != null) {
      SumComparison sums = new SumComparison(reads, layout, subject.sums());
      read = reads.both(sums::sumTarget, (context, rows) -> sums.sumSource(rows, source::scan));
      if (sums.equal()) {
        return new Outcome(new Figures(read.checksum(), read.losses(), true), source.rows(), null);
      }
      Optional<SumComparison.Narrowed> narrowed = sums.narrow();
      if (narrowed.isPresent()) {
        return new Outcome(read, narrowed.get().targetRows(), narrowed.get().difference());
      }
      attempts.run(readTarget).run();
    } else {
      read = reads.both(readTarget, (context, rows) -> source.scan(rows));
    }
    RowDiff diff = new RowDiff(layout, source, target);
    if (!diff.any()) {
      return new Outcome(read, target.rows(), null);
    }
    reads.both(
        context -> reads.targetRows(context, rows -> diff.scan(rows, false)),
        (context, rows) -> diff.scan(rows, true));
    return new Outcome(read, target.rows(), diff.difference());
  }

  private Table compare(Subject subject) {
    HashLayout layout = subject.layout();
    Outcome outcome = examine(subject);
    Figures read = outcome.read();
    Difference difference = outcome.difference();
    long unfit = read.losses().rejectedRows();
    // Append and Upsert keep the target's earlier rows, so extra rows are expected. In an
    // incremental table they are reported, since they may have been deleted from the source.
    boolean extraIsExpected =
        !subject.incremental()
            && Set.of(WriteMode.Append, WriteMode.Upsert)
                .contains(migration.spec().target().mode());
    boolean same = difference == null || (extraIsExpected && difference.onlyExtra());
    if (same && difference != null && !difference.complete()) {
      throw new MigrationException(
          Reason.VerificationFailed,
          "the target has too many rows of its own to check all of the source's rows. The rows that were checked are equal, and all rows were verified by the run that published them.");
    }
    return new Table(
        subject.plan().source().toString(),
        subject.plan().target().toString(),
        same && unfit <= migration.spec().maxRejectedRows(),
        layout.key().stream().map(column -> layout.columns().get(column).name()).toList(),
        read.checksum().rows(),
        outcome.targetRows(),
        unfit,
        difference,
        subject.plan(),
        read);
  }

  private TableReads readsOf(TablePlan plan) {
    // Each parallel read of the target needs a connection, and one more splits the table.
    int parallelism = Math.max(1, Math.min(migration.spec().parallelism(), targetConnections - 1));
    boolean oneLimit =
        targetConnections != Integer.MAX_VALUE && migration.source().equals(migration.target());
    int readers = oneLimit ? 1 : Math.min(migration.spec().parallelism() + 1, sourceConnections);
    return new TableReads(attempts, plan, readers, parallelism);
  }
}
