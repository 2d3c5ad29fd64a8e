package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.RunOnceLog;
import java.util.List;

/** Publishes work tables in one transaction with the ledger's record of the publish. */
record DirectPublisher(DirectTarget target, LiveWriter writer) implements Publisher {
  /**
   * The ID of the entry after which nothing is left to build. Release 1527162 built all indexes and
   * identities under it, in one transaction.
   */
  private static final String ALL_BUILT = "keys";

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
            build(copy);
          }
        } catch (MigrationException e) {
          target.ledger.abandonIfRowsAreAtFault(copy, e);
          throw e;
        }
        return verified;
      }
    };
  }

  @Override
  public void buildKeys(TableCopy copy) {
    try {
      if (!copy.plan().intoLiveTable()) {
        build(copy);
      }
    } catch (MigrationException e) {
      target.ledger.abandonIfRowsAreAtFault(copy, e);
      throw e;
    }
  }

  private void build(TableCopy copy) {
    target.stopIfLogFills(() -> buildIndexes(copy));
    target.stopIfLogFills(new PartBuilder(target, copy)::run);
  }

  /** Gives the work table its keys, indexes and identities. Each index commits by itself. */
  private void buildIndexes(TableCopy copy) {
    TablePlan plan = copy.plan();
    CreateSpec creation = requireNonNullElse(plan.creation(), CreateSpec.BARE);
    RunOnceLog log = target.ledger.runOnceLog();
    String scope = copy.runOnceScope();
    if ((creation.indexes().isEmpty() && creation.counters().isEmpty())
        || log.done(scope).contains(ALL_BUILT)) {
      return;
    }
    TableName work = copy.workTable(target.ledgerSchema);
    RunOnceLog.SqlRunner runner = log.sql().orElseThrow();
    KeyDdl ddl = target.keyDdl();
    for (Index index : creation.indexes()) {
      runner.once(
          new RunOnceLog.Entry(
              scope,
              LedgerKeys.hash(List.of("index", index.name())),
              "index " + index.name() + " of " + plan.target()),
          () -> ddl.buildIndex(work, index, creation, plan.targetColumns()));
    }
    if (!creation.counters().isEmpty()) {
      runner.once(
          new RunOnceLog.Entry(scope, ALL_BUILT, "identities of " + plan.target()),
          () -> ddl.buildIdentities(work, creation, plan.targetColumns()));
    }
  }

  @Override
  public void publish(List<Verified> tables) {
    target.stopIfLogFills(new DirectPublish(target, writer, tables)::run);
  }

  @Override
  public void refreshStatistics(TablePlan plan) {
    target.refreshStatistics(plan.target());
  }

  @Override
  public boolean validationLocksParent() {
    return target.keyDdl().validationLocksParent();
  }

  /** A direct publish commits with its ledger record, so there is never anything to recover. */
  @Override
  public void recover(TableCopy copy) {}
}
