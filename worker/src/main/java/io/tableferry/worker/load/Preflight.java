package io.tableferry.worker.load;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Iterables;
import io.tableferry.api.Verify;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.LoadSpec;
import io.tableferry.worker.model.ReadSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.TestValue;
import io.tableferry.worker.runtime.StepContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Sends a few invented rows along a run's whole path before any real row: into staging, through the
 * load method into a work table, and back. A firewall or a missing grant then stops the run in its
 * first minute, and not after hours of staging.
 */
public final class Preflight {
  /** A table with fewer rows than this fails within a minute anyway. */
  private static final long QUICK_ROWS = 200_000;

  /** Together, these keep a test row within SQL Server's limit of 8,060 bytes. */
  private static final int MAX_COLUMNS = 60;

  private static final int MAX_FIXED_LENGTH = 1000;

  private static final int MAX_CHANGES_NAMED = 5;

  private final StepContext context;

  public Preflight(StepContext context) {
    this.context = context;
  }

  /** Throws if ordinary rows do not arrive. The ledger must exist. */
  public void run(Planner.Result tables) {
    List<Planner.Pending> untried =
        tables.pending().stream().filter(Preflight::isNeededFor).toList();
    if (untried.isEmpty()) {
      removeLeftovers();
      return;
    }
    try {
      testEachMethod(untried);
    } catch (MigrationException e) {
      // The copies go on if they may succeed where the test failed: they first drop earlier work
      // tables. They also go on beside tables that are in sync, which a failed plan would stop.
      // But without a checksum, nothing would notice the values that the target has just changed.
      boolean syncing = context.migration().spec().sync() != null && !tables.published().isEmpty();
      boolean unnoticed =
          e.reason() == Reason.VerificationFailed
              && context.migration().spec().verify() == Verify.Count;
      if (e.reason().isTransient() || unnoticed || (e.reason() != Reason.TargetFull && !syncing)) {
        throw e;
      }
      context.listener().note(e.getMessage() + " The tables are tried nevertheless.");
    }
  }

  /** A planner may have been killed or cut off in its preflight, while another did the run. */
  public void removeLeftovers() {
    ScratchCopy.discardEarlier(context, key());
  }

  private String key() {
    return LedgerKeys.ofTable(new TableName("preflight", context.migration().qualifiedName()));
  }

  private void testEachMethod(List<Planner.Pending> tables) {
    tables.stream()
        .map(Planner.Pending::plan)
        .collect(
            groupingBy(
                plan -> Optional.ofNullable(plan.loading()).map(LoadSpec::method),
                LinkedHashMap::new,
                toList()))
        .values()
        .forEach(
            sameMethod -> testTables(sameMethod).forEach(columns -> test(sameMethod, columns)));
  }

  /** A copy that resumes has had its preflight. Files that are loaded in place are not ours. */
  private static boolean isNeededFor(Planner.Pending table) {
    TablePlan plan = table.plan();
    boolean resumes =
        table.history().stream()
            .anyMatch(copy -> copy.unfinished() && copy.identity().equals(table.identity()));
    boolean quickRepeat =
        TableCopy.lastPublished(table.history()).isPresent()
            && plan.reading().size().work() < QUICK_ROWS;
    return !resumes && !quickRepeat && (plan.loading() == null || !plan.loading().inPlace());
  }

  /** The columns of each test table: of each type that the tables have, the widest column. */
  private List<List<Column>> testTables(List<TablePlan> plans) {
    Map<List<Object>, Column> widest = new LinkedHashMap<>();
    plans.stream()
        .flatMap(plan -> plan.targetColumns().stream())
        .filter(this::takesInventedValues)
        .sorted(comparingInt(column -> column.type().length()))
        .forEach(column -> widest.put(typeOf(column), column));
    List<List<Column>> tables = new ArrayList<>();
    List<Column> current = new ArrayList<>();
    int fixedLength = 0;
    for (Column column : widest.values()) {
      fixedLength += fixedLength(column.type());
      if (tables.isEmpty() || fixedLength > MAX_FIXED_LENGTH || current.size() == MAX_COLUMNS) {
        current = new ArrayList<>();
        tables.add(current);
        fixedLength = fixedLength(column.type());
      }
      current.add(column);
    }
    return tables;
  }

  /** False for a type that has a syntax or a list of values of its own, such as an enum. */
  private boolean takesInventedValues(Column column) {
    return column.type().plain()
        && context
            .target()
            .types()
            .columnDeclared(column.name(), column.declaration(), true)
            .filter(builtIn -> builtIn.type().equals(column.type()))
            .isPresent();
  }

  private static List<Object> typeOf(Column column) {
    return List.of(column.declaration().replaceAll("\\([\\d, ]+\\)", ""), column.type().bounded());
  }

  private static int fixedLength(ColumnType type) {
    return type.kind() == ColumnType.Kind.CHAR || type.kind() == ColumnType.Kind.BINARY
        ? type.length()
        : 0;
  }

  /**
   * A target that changes only awkward values does not stop the run, because the tables may have no
   * such value. If they do, the checksum finds it. A refusal is noticed even without a checksum.
   */
  private void test(List<TablePlan> plans, List<Column> columns) {
    String problem;
    boolean refused = false;
    try {
      List<String> changed = load(plans, columns, value -> true);
      if (changed.isEmpty()) {
        return;
      }
      problem = "the target changed " + named(changed) + ".";
    } catch (MigrationException e) {
      if (e.reason() != Reason.StatementFailed && e.reason() != Reason.ValueDoesNotFit) {
        throw beforeCopying(e);
      }
      problem = "the target refused rows with extreme values: " + e.getMessage();
      refused = true;
    }
    requireOrdinaryRowsArrive(plans, columns);
    if (!refused && context.migration().spec().verify() == Verify.Count) {
      throw new MigrationException(
          Reason.VerificationFailed,
          "In a test with invented rows, %s With verify: Count, a changed value in your tables would not be noticed. No row was copied. Set verify: Checksum."
              .formatted(problem));
    }
    context
        .listener()
        .note(
            "In a test with invented rows, %s A table that has such a value will fail, and will not be published. To avoid that, choose another target.method, or another targetType for the column."
                .formatted(problem));
  }

  private void requireOrdinaryRowsArrive(List<TablePlan> plans, List<Column> columns) {
    List<String> changed;
    try {
      changed = load(plans, columns, TestValue::ordinary);
    } catch (MigrationException e) {
      throw beforeCopying(e);
    }
    if (!changed.isEmpty()) {
      throw new MigrationException(
          Reason.VerificationFailed,
          "In a test with invented rows, the target changed %s. No row was copied. Choose another target.method, or another targetType for such columns, and please report this with the output of tableferry check."
              .formatted(named(changed)));
    }
  }

  private static MigrationException beforeCopying(MigrationException e) {
    return e.reason().isTransient()
        ? e
        : new MigrationException(
            e.reason(),
            "A test with invented rows failed, before any row was copied: " + e.getMessage());
  }

  private static String named(List<String> changed) {
    int more = changed.size() - MAX_CHANGES_NAMED;
    return String.join("; ", Iterables.limit(changed, MAX_CHANGES_NAMED))
        + (more > 0 ? "; and " + more + " more" : "");
  }

  private List<String> load(List<TablePlan> plans, List<Column> like, Predicate<TestValue> wanted) {
    TestRows rows = TestRows.of(like, context.target().types(), wanted);
    return ScratchCopy.load(
        context,
        key(),
        planFor(rows, plans),
        rows::reader,
        (table, receipt) ->
            rows.changedIn(context.target().catalog().readBack(table, rows.columns(), 1)));
  }

  /** The work table is created where a real one will be, to prove the right to create it there. */
  private TablePlan planFor(TestRows rows, List<TablePlan> plans) {
    TablePlan real =
        plans.stream().filter(TablePlan::renamesWorkTable).findFirst().orElse(plans.get(0));
    String schema =
        real.renamesWorkTable()
            ? real.target().schema()
            : context.migration().spec().target().ledgerSchema();
    ReadSpec reading = real.whole().reading();
    return TablePlan.of(
            new ReadSpec(
                reading.engine(), reading.relation(), null, "", reading.partitions(), 1, 1, null),
            rows.mapping(),
            new TableName(schema, TableCopy.WORK_TABLE_PREFIX + "preflight"),
            Verify.Checksum)
        .with(
            plan -> {
              plan.creation = CreateSpec.BARE;
              plan.loading = real.loading() == null ? null : real.loading().laidOut(null, null);
            });
  }
}
