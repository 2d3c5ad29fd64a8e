package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.RunOnceLog;
import java.util.List;

/** Publishes work tables in one transaction with the ledger's record of the publish. */
record DirectPublisher(DirectTarget target, LiveWriter writer) implements Publisher {

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    return new Attempt() {
      @Override
      public TableName gather() {
        return copy.workTable(target.ledgerSchema);
      }

      @Override
      public VerificationResult prepare(VerificationResult verified) {
        try {
          if (copy.plan().intoLiveTable()) {
            writer.requireUsableKeys(copy.plan(), verified);
          } else {
            buildKeys(copy);
          }
        } catch (MigrationException e) {
          target.ledger.abandonIfRowsAreAtFault(copy, e);
          throw e;
        }
        return verified;
      }
    };
  }

  /** Gives the work table its keys, indexes and identities, in a transaction of their own. */
  private void buildKeys(TableCopy copy) {
    TablePlan plan = copy.plan();
    CreateSpec creation = requireNonNullElse(plan.creation(), CreateSpec.BARE);
    if (creation.indexes().isEmpty() && creation.counters().isEmpty()) {
      return;
    }
    TableName work = copy.workTable(target.ledgerSchema);
    RunOnceLog.SqlRunner runner = target.ledger.runOnceLog().sql().orElseThrow();
    runner.once(
        new RunOnceLog.Entry(copy.runOnceScope(), "keys", "keys and indexes of " + plan.target()),
        () -> target.keyDdl().build(work, creation, plan.targetColumns()));
  }

  @Override
  public void publish(List<Verified> tables) {
    new DirectPublish(target, writer, tables).run();
  }

  /** A direct publish commits with its ledger record, so there is never anything to recover. */
  @Override
  public void recover(TableCopy copy) {}
}
