package io.tableferry.worker.compare;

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
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.Parallel;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.StepListener;
import io.tableferry.worker.runtime.StepRunner;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Secrets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a migration's source with its live target tables as they are now. It changes nothing,
 * and needs no ledger.
 */
public final class LiveComparison {
  private static final int MAX_UNFIT_ROWS = 10_000;

  private final Migration migration;
  private final StepRunner attempts;

  /** The most connections that it may have to the source, and to the target. */
  private final int ofSource;

  private final int ofTarget;

  /**
   * How one table compares.
   *
   * @param unfitRows rows of the source that the target could not hold, which are not among the
   *     source's rows here
   * @param difference null if the rows are the same
   */
  public record Table(
      String source,
      String target,
      boolean equal,
      List<String> key,
      long sourceRows,
      long targetRows,
      long unfitRows,
      @Nullable Difference difference) {}

  /** The problems are about tables that could not be compared. */
  public record Result(
      String migration, List<Table> tables, List<Failure> problems, SourceTime sourceTime) {}

  private record Subject(TablePlan plan, HashLayout layout, boolean incremental) {}

  private LiveComparison(
      Migration migration, StepRunner attempts, int shareOfSource, int shareOfTarget) {
    this.migration = migration;
    this.attempts = attempts;
    ofSource = within(migration.source(), shareOfSource);
    ofTarget = within(migration.target(), shareOfTarget);
  }

  private static int within(ConnectionSpec connection, int share) {
    Integer limit = connection.maxConnections();
    return limit == null ? Integer.MAX_VALUE : Math.min(limit, share);
  }

  /** Throws {@link MigrationException} if a database cannot be asked at all. */
  public static Result of(Migration migration, Secrets secrets, StepListener listener) {
    return new LiveComparison(
            migration,
            new StepRunner(migration, secrets, listener),
            Integer.MAX_VALUE,
            Integer.MAX_VALUE)
        .run();
  }

  /**
   * Within what {@link Demand} grants a Sync step, which keeps two connections to the source
   * meanwhile.
   */
  public static Result atCutOver(Migration migration, StepRunner attempts) {
    int threads = Demand.readBackThreads(migration);
    return new LiveComparison(migration, attempts, 2, threads == 1 ? 1 : threads + 1).run();
  }

  private Result run() {
    record Found(List<Subject> subjects, PlanFindings findings, SourceTime sourceTime) {}
    Found found =
        attempts.run(
            context -> {
              PlanFindings findings = new PlanFindings();
              List<Subject> subjects = new ArrayList<>();
              for (TableSearch.Wanted table : new TableSearch(context, findings).find()) {
                try {
                  subject(context, table, findings).ifPresent(subjects::add);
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

  private Optional<Subject> subject(
      StepContext context, TableSearch.Wanted table, PlanFindings findings) {
    if (table.selector().transform() != null) {
      findings.add(
          Reason.InvalidSpec,
          table.target(),
          "holds a transform's result, which cannot be compared with the source. Its rows were verified before the transform.");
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
                .map(live)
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
    // After an Append a key may rightly be there twice, so only whole rows can be looked for.
    List<Integer> key =
        migration.spec().target().mode() == WriteMode.Append
            ? List.of()
            : key(table.selector().keys(), side.ownShape().primaryKey(), mapping);
    return Optional.of(
        new Subject(
            plan,
            new HashLayout(mapping.targetColumns(), key),
            table.selector().incremental() != null));
  }

  private static List<Integer> key(
      List<String> named, List<String> primaryKey, ColumnMapping mapping) {
    List<String> copied = mapping.sourceColumns().stream().map(Column::name).toList();
    if (named.isEmpty()) {
      return copied.containsAll(primaryKey)
          ? primaryKey.stream().map(copied::indexOf).toList()
          : List.of();
    }
    return named.stream()
        .map(
            name -> {
              List<String> spellings = NameMatcher.spellings(name, copied);
              if (spellings.size() != 1) {
                throw new MigrationException(
                    Reason.InvalidSpec,
                    "keys: "
                        + name
                        + " is not one of the columns that are copied. Check its spelling.");
              }
              return copied.indexOf(spellings.get(0));
            })
        .toList();
  }

  private Table compare(Subject subject) {
    HashLayout layout = subject.layout();
    BucketSums source = new BucketSums(layout);
    BucketSums target = new BucketSums(layout);
    long unfit =
        readBoth(
            subject,
            (rows, isSource) -> BucketSums.of(layout, rows),
            (part, isSource) -> (isSource ? source : target).add(part));
    RowDiff suspects = new RowDiff(layout, source, target);
    Difference difference = null;
    if (suspects.any()) {
      readBoth(subject, suspects::look, (seen, isSource) -> suspects.add(seen));
      difference = suspects.difference();
    }
    // These modes add to what the table had. An incremental table's may be rows that were deleted.
    boolean extraIsMeant =
        !subject.incremental()
            && Set.of(WriteMode.Append, WriteMode.Upsert)
                .contains(migration.spec().target().mode());
    boolean same = difference == null || (extraIsMeant && difference.onlyExtra());
    if (same && difference != null && !difference.complete()) {
      throw new MigrationException(
          Reason.VerificationFailed,
          "the target has too many rows of its own to check the source's among them; no difference was seen in those that were.  The checksum of the run that published them still stands.");
    }
    return new Table(
        subject.plan().source().toString(),
        subject.plan().target().toString(),
        same && unfit <= migration.spec().maxRejectedRows(),
        layout.key().stream().map(column -> layout.columns().get(column).name()).toList(),
        source.rows(),
        target.rows(),
        unfit,
        difference);
  }

  /**
   * Reads the target and the source's partitions side by side, and returns how many rows did not
   * fit.
   */
  private <R> long readBoth(
      Subject subject, BiFunction<RowReader, Boolean, R> read, BiConsumer<R, Boolean> collect) {
    TablePlan plan = subject.plan();
    // The target's slices have a session each, beside the one that cut them.
    int parallelism = Math.max(1, Math.min(migration.spec().parallelism(), ofTarget - 1));
    boolean oneLimit =
        ofTarget != Integer.MAX_VALUE && migration.source().equals(migration.target());
    int readers = oneLimit ? 1 : Math.min(migration.spec().parallelism() + 1, ofSource);
    List<Supplier<Long>> reads = new ArrayList<>();
    reads.add(
        () -> {
          attempts
              .run(
                  context -> {
                    int threads =
                        ReadBack.threads(
                            context,
                            plan,
                            plan.target(),
                            Math.min(parallelism, Demand.MAX_READ_BACK_THREADS));
                    return Parallel.all(
                        threads,
                        context
                            .target()
                            .catalog()
                            .readBack(plan.target(), plan.targetColumns(), threads)
                            .stream()
                            .<Supplier<R>>map(
                                slice ->
                                    () -> {
                                      try (RowReader rows = slice.get()) {
                                        return read.apply(rows, false);
                                      }
                                    })
                            .toList());
                  })
              .forEach(part -> collect.accept(part, false));
          return 0L;
        });
    IntStream.range(0, plan.partitions().count())
        .forEach(
            partition ->
                reads.add(
                    () -> {
                      Map.Entry<R, Long> part =
                          attempts.run(
                              context -> {
                                try (SourceRows rows =
                                    SourceRows.read(
                                        context, plan, plan.reading().partition(partition))) {
                                  return Map.entry(
                                      read.apply(rows, true),
                                      rows.receipt().losses().rejectedRows());
                                }
                              });
                      collect.accept(part.getKey(), true);
                      return part.getValue();
                    }));
    return Parallel.all(readers, reads).stream().mapToLong(Long::longValue).sum();
  }
}
