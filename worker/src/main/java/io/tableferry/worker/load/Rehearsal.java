package io.tableferry.worker.load;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.PlanFindings;
import io.tableferry.worker.planning.Planner;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.runtime.Numbers;
import io.tableferry.worker.runtime.ReadBack;
import io.tableferry.worker.runtime.SourceRows;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.List;

/**
 * Loads and verifies a few rows of each table in a work table, and then discards them. Its copies
 * have separate keys in the ledger, so a real run is not disturbed.
 */
public final class Rehearsal {
  private static final Failure OVER =
      new Failure(Reason.Superseded, "another rehearsal of this table has started. Let it finish.");

  private final StepContext context;
  private final Target target;
  private final int sampleRows;
  private final PlanFindings findings;

  public Rehearsal(StepContext context, int sampleRows, PlanFindings findings) {
    this.context = context;
    this.target = context.target();
    this.sampleRows = sampleRows;
    this.findings = findings;
  }

  /** The owner under which the ledger records a migration's rehearsals. */
  public static String owner(Migration migration) {
    return "rehearsal of " + migration.qualifiedName();
  }

  /** Returns a line for each table that passed. Failures are added to the findings. */
  public List<String> run(List<Planner.Pending> tables) {
    target.ledger().createIfMissing();
    List<String> lines = new ArrayList<>();
    for (Planner.Pending table : tables) {
      try {
        Receipt receipt = rehearse(begin(table));
        lines.add(
            "Rehearsed %s: %s verified%s"
                .formatted(
                    table.plan().target(),
                    Numbers.count(receipt.checksum().rows(), "row"),
                    PublishStep.describe(receipt.losses())));
      } catch (MigrationException e) {
        findings.add(table.plan().source(), e);
      }
    }
    return lines;
  }

  private TableCopy begin(Planner.Pending table) {
    String key = LedgerKeys.ofTable(new TableName("rehearsal", table.tableKey()));
    TablePlan real = table.plan();
    // A new table's schema may not exist yet, and a rehearsal must not leave one behind.
    TableName name =
        real.intoLiveTable()
            ? real.target()
            : new TableName(
                context.migration().spec().target().ledgerSchema(), real.target().name());
    List<TableCopy> history = target.ledger().history(key);
    TableCopy copy =
        new TableCopy(
            key,
            history.size() + 1L,
            TableCopy.State.Copying,
            owner(context.migration()),
            "",
            "",
            real.whole().with(draft -> draft.target = name),
            null,
            null);
    if (!target.ledger().begin(copy, history)) {
      throw Ledger.lostRace();
    }
    history.stream()
        .skip(Math.max(0, history.size() - 1))
        .forEach(context::discard); // the last rehearsal may have been killed
    return copy;
  }

  private Receipt rehearse(TableCopy copy) {
    TablePlan plan = copy.plan();
    try {
      target.partitions(copy).prepare();
      Receipt receipt;
      try (SourceRows rows =
          new SourceRows(
              context,
              plan,
              first(
                  context.source().read(plan.reading().allRows(), plan.mapping().sourceColumns())),
              read -> {})) {
        receipt = target.partitions(copy).load(0, rows, rows::receipt);
      }
      verify(copy, receipt);
      return receipt;
    } finally {
      target.ledger().abandon(copy, OVER);
      context.discard(copy);
    }
  }

  /** Verifies the sample. It builds no keys or indexes: a few rows would hardly test them. */
  private void verify(TableCopy copy, Receipt receipt) {
    Publisher.Attempt attempt = target.publisher().attempt(copy, () -> {});
    try {
      if (!ReadBack.whole(context, copy.plan(), attempt.gather(), sampleRows)
          .equals(receipt.checksum())) {
        throw new MigrationException(
            Reason.VerificationFailed,
            "the rows in the target differ from those read from the source. A real run would not publish them.");
      }
    } catch (MigrationException e) {
      throw attempt.failed(e);
    }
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
