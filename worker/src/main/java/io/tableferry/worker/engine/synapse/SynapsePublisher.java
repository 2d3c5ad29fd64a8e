package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.LoadMethod;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.warehouse.FileSet;
import io.tableferry.worker.support.warehouse.WarehousePublisher;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Publishes tables in a pool, each by a {@link Switchover} or a {@link SynapseMerge}. */
final class SynapsePublisher extends WarehousePublisher {
  private final Set<String> triedToPublish = new HashSet<>();
  private final SynapseTarget target;
  private final SynapseMerge merge;

  SynapsePublisher(SynapseTarget target) {
    super(target);
    this.target = target;
    this.merge = new SynapseMerge(target);
  }

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    return new SynapseLoad(copy, check);
  }

  private final class SynapseLoad extends Load {
    private @Nullable TableShape workShape;
    private @Nullable TableName scratch;

    SynapseLoad(TableCopy copy, LiveTableCheck check) {
      super(copy, check);
    }

    @Override
    protected void fill() {
      makeRoomFor(plan); // first, because the work table copies the live table's layout
      workShape = target.workShape(plan);
      TableShape shape =
          plan.transform() == null ? workShape : TableShape.heap(plan.targetColumns());
      if (shape.hashesSeveralColumns() && WorkTableLoader.mayUseCtas(plan, shape)) {
        // The only documented way to load such a table is CTAS from another table of the pool.
        TableName heap = names.helper("heap");
        scratch = heap;
        load(heap, shape.asHeap());
        LoadContext.run(session, () -> loader(loaded, shape).asCopyOf(heap));
        tables.drop(heap);
      } else {
        load(loaded, shape);
      }
    }

    private void load(TableName table, TableShape shape) {
      WorkTableLoader loader = loader(table, shape);
      LoadMethod method = plan.warehouseLoad().method();
      if (method == LoadMethod.BulkInsert) {
        List<TableName> parts = new BulkTables(target, copy).claimed();
        LoadContext.run(session, () -> loader.fromTables(parts));
        return;
      }
      FileSet files = target.filesToLoad(copy);
      LoadContext.run(
          session,
          () -> {
            if (ExternalObjects.neededBy(method)) {
              loader.throughExternalTables(
                  files, new ExternalObjects(session, target.ledgerSchema(), names.work().name()));
            } else {
              loader.byCopyInto(files, target.copyInto(), names.landing(), tables);
            }
          });
    }

    private WorkTableLoader loader(TableName table, TableShape shape) {
      return new WorkTableLoader(session, target.label(), plan, table, shape);
    }

    @Override
    protected void createWorkTable() {
      session.execute(requireNonNull(workShape).create(session.dialect(), names.work()));
    }

    @Override
    protected String scratchOptions() {
      return TableShape.heap(List.of()).options();
    }

    @Override
    public VerificationResult prepare(VerificationResult verified) {
      VerificationResult proof =
          plan.transform() == null
              ? verified
              : LoadContext.get(session, () -> super.prepare(verified));
      check.recheckLiveTable();
      if (SynapseMerge.publishes(plan)) {
        merge.check(copy, proof);
      }
      return proof;
    }

    @Override
    protected Stream<TableName> toDrop(boolean keepLoaded) {
      return keepLoaded
          ? Stream.empty()
          : Stream.concat(Stream.of(names.work(), loaded), Stream.ofNullable(scratch));
    }
  }

  /** A pool allows no SWITCH in a transaction, so tables are published one after another. */
  @Override
  public void publish(List<Verified> tables) {
    Map<TableName, LockWaits.Mode> switched = new HashMap<>();
    tables.stream()
        .map(table -> table.copy().plan())
        .filter(plan -> (plan.intoLiveTable() || plan.swaps()) && !SynapseMerge.publishes(plan))
        .forEach(plan -> switched.put(plan.target(), LockWaits.Mode.ACCESS_EXCLUSIVE));
    // Check the live tables again if time has passed: other tables were loaded, or this is a retry.
    boolean checkAgain = tables.size() > 1 || !triedToPublish.add(tables.get(0).copy().tableKey());
    session.lockWaits().attempt(switched, () -> publishInTurn(tables, checkAgain));
  }

  private void publishInTurn(List<Verified> tables, boolean checkAgain) {
    for (Verified table : tables) {
      try {
        if (checkAgain) {
          table.check().recheckLiveTable();
        }
        if (SynapseMerge.publishes(table.copy().plan())) {
          merge.publish(table.copy(), table.proof());
        } else {
          if (table.copy().plan().swaps()) {
            target.requireSwappable(table.copy().plan(), table.proof());
          }
          publishTogether(List.of(table));
        }
      } catch (MigrationException e) {
        // If another worker has published this copy, our check may have failed on the published
        // rows.
        boolean published = ledger.reload(table.copy()).state() == TableCopy.State.Published;
        throw (published ? Ledger.lostRace() : e).about(table.copy().plan().target());
      }
    }
  }

  @Override
  protected void send(List<Verified> tables) {
    Verified table = tables.get(0); // a pool publishes one table at a time
    new Switchover(target, table.copy().verified(table.proof())).send();
  }

  /**
   * Checks the live table again, since a change to it may explain why a SWITCH or RENAME failed.
   */
  @Override
  protected void explain(Verified table, MigrationException refusal) {
    try {
      table.check().recheckLiveTable();
    } catch (MigrationException e) {
      throw ledger.reload(table.copy()).state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
    }
  }

  /**
   * A pool creates missing statistics at a table's first query, but never updates them. So only a
   * table that existed before needs this.
   */
  @Override
  public void refreshStatistics(TablePlan plan) {
    if (!plan.renamesWorkTable()) {
      session.execute("UPDATE STATISTICS " + session.dialect().quote(plan.target()));
    }
  }

  @Override
  public void recover(TableCopy copy) {
    new Switchover(target, copy).recover();
  }
}
