package io.tableferry.worker.load;

import com.google.common.base.Stopwatch;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.runtime.TargetSum;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Loads and verifies a few rows of each table, and then discards them. */
public final class Rehearsal {
  private final StepContext context;
  private final Target target;
  private final int sampleRows;
  private final PlanFindings findings;

  /**
   * A table that passed, and how long its rows took.
   *
   * @param plan the plan of a real run
   * @param whole whether the sample was all of the table
   * @param readBackMillis the time to verify the sample, by the target's sum if a run would use it
   * @param totalMillis includes the work that is done once for a table, whatever its size
   */
  public record Sample(
      TablePlan plan, Receipt receipt, boolean whole, long readBackMillis, long totalMillis) {
    public String line() {
      return "Rehearsed %s: %s verified%s"
          .formatted(
              plan.target(),
              Numbers.count(receipt.checksum().rows(), "row"),
              PublishStep.describe(receipt.losses()));
    }
  }

  public Rehearsal(StepContext context, int sampleRows, PlanFindings findings) {
    this.context = context;
    this.target = context.target();
    this.sampleRows = sampleRows;
    this.findings = findings;
  }

  /** Returns the tables that passed. Failures are added to the findings. */
  public List<Sample> run(List<Planner.Pending> tables) {
    target.ledger().createIfMissing();
    List<Sample> samples = new ArrayList<>();
    for (Planner.Pending table : tables) {
      try {
        samples.add(rehearse(table));
      } catch (MigrationException e) {
        findings.add(table.plan().source(), e);
      }
    }
    return samples;
  }

  /** It builds no keys or indexes: a few rows would hardly test them. */
  private Sample rehearse(Planner.Pending table) {
    Stopwatch total = Stopwatch.createStarted();
    TablePlan real = table.plan();
    // A new table's schema may not exist yet, and a rehearsal must not leave one behind.
    TableName name =
        real.intoLiveTable()
            ? real.target()
            : new TableName(
                context.migration().spec().target().ledgerSchema(), real.target().name());
    TablePlan plan =
        real.whole()
            .with(
                draft -> {
                  draft.target = name;
                  // Nor must it create types or partition functions, or fail because of a formula.
                  draft.creation = draft.creation == null ? null : draft.creation.withParts(null);
                  draft.mapping = withoutUserTypes(real);
                });
    return ScratchCopy.load(
        context,
        LedgerKeys.ofTable(new TableName("rehearsal", table.tableKey())),
        plan,
        () ->
            first(context.source().read(plan.reading().allRows(), plan.mapping().sourceColumns())),
        (workTable, receipt) -> {
          Stopwatch readBack = Stopwatch.createStarted();
          if (!ReadBack.whole(context, plan, workTable, sampleRows).equals(receipt.checksum())) {
            throw new MigrationException(
                Reason.VerificationFailed,
                "the rows in the target differ from those read from the source. A real run would not publish them.");
          }
          long readBackMillis = readBack.elapsed().toMillis();
          return new Sample(
              real,
              receipt,
              receipt.rowsRead() < sampleRows,
              sumMillis(plan, workTable, receipt).orElse(readBackMillis),
              total.elapsed().toMillis());
        });
  }

  /** The time that the target takes to sum the sample. Empty if a run would read the table back. */
  private Optional<Long> sumMillis(TablePlan plan, TableName workTable, Receipt receipt) {
    if (receipt.targetSum() == null
        || !TargetSum.suits(context, plan, plan.reading().estimatedBytes())) {
      return Optional.empty();
    }
    Stopwatch clock = Stopwatch.createStarted();
    return TargetSum.whole(context, plan, workTable, 1)
        .filter(sum -> sum.equals(receipt.targetSum()))
        .map(sum -> clock.elapsed().toMillis());
  }

  /** A column that would get an enum or a domain is rehearsed as text, or as the base type. */
  private ColumnMapping withoutUserTypes(TablePlan plan) {
    List<ColumnMapping.Pair> columns = new ArrayList<>();
    for (ColumnMapping.Pair pair : plan.mapping().columns()) {
      String name = pair.target().name();
      Column builtIn =
          UserType.ofColumn(plan, name).isEmpty()
              ? pair.target()
              : target
                  .types()
                  .columnFor(pair.source().renamed(name), context.source().catalog().types());
      columns.add(new ColumnMapping.Pair(pair.source(), builtIn, pair.allowed()));
    }
    return new ColumnMapping(columns, plan.mapping().maxRejectedRows());
  }

  private RowReader first(RowReader all) {
    return new RowReader() {
      private int left = sampleRows;

      @Override
      public boolean read(Batch batch) {
        batch.clear();
        if (left > 0 && all.read(batch)) {
          batch.keepFirst(left);
          left -= batch.size();
        }
        return batch.size() > 0;
      }

      @Override
      public void close() {
        all.close();
      }
    };
  }
}
