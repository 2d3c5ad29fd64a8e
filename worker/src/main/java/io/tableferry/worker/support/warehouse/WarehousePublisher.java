package io.tableferry.worker.support.warehouse;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.SqlLedger;
import io.tableferry.worker.support.jdbc.write.JdbcTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Publishes in a warehouse, where the publish and the ledger's update cannot commit together. The
 * copy is marked Verified, the publish is sent once, and the copy is marked Published. A later
 * worker that finds a Verified copy fences its work table, and finds out whether the publish ran.
 */
public abstract class WarehousePublisher implements Publisher {
  protected final Session session;
  protected final SqlLedger ledger;
  private final WarehouseTarget target;

  protected WarehousePublisher(WarehouseTarget target) {
    this.target = target;
    this.session = target.session();
    this.ledger = target.ledger();
  }

  /** Runs after a copy is marked Verified, and before {@link #send}. */
  protected void beforeSending(TableCopy copy) {}

  /** Sends the statements that make the tables' rows visible. */
  protected abstract void send(List<Verified> tables);

  /** Throws if the publish did not commit, although {@link #send} reported no error. */
  protected void confirm(List<Verified> tables) {}

  /** Runs after a failed publish has been recovered. It may throw a clearer error. */
  protected abstract void explain(Verified table, MigrationException refusal);

  /** Publishes the tables with one call of {@link #send}. */
  protected final void publishTogether(List<Verified> tables) {
    List<TableCopy> verified = new ArrayList<>();
    try {
      for (Verified table : tables) {
        ledger.move(table.copy(), TableCopy.State.Copying, TableCopy.State.Verified, table.proof());
        verified.add(table.copy().verified(table.proof()));
        beforeSending(table.copy());
      }
      send(tables);
    } catch (MigrationException e) {
      // Recover only after a permanent error. After a transient one, the step's retry recovers.
      if (!e.reason().isTransient()) {
        if (tables.stream().anyMatch(table -> !target.exists(table.proof().workTable()))) {
          throw Ledger.lostRace(); // A later worker has fenced this attempt.
        }
        verified.forEach(this::recover);
        tables.forEach(table -> explain(table, e));
      }
      throw e;
    }
    confirm(tables);
    verified.forEach(copy -> ledger.recordOutcome(copy, true));
  }

  /**
   * Adds and widens the live table's columns before the publish. That changes none of its values.
   * Changes that an earlier attempt has made are skipped.
   */
  protected final void makeRoomFor(TablePlan plan) {
    Alteration all = JdbcTarget.alterationOf(plan).orElse(null);
    if (all != null && !plan.swaps()) {
      Alteration left =
          all.lackedBy(target.describe(plan.target()).orElseThrow(Ledger::lostRace).columns());
      target
          .statementsToAlter(plan, new Alteration(left.added(), List.of(), left.retyped()))
          .forEach(session::execute);
    }
  }

  /** Loads a copy's partitions into new tables, whose names no other attempt uses. */
  protected abstract class Load implements Attempt {
    protected final TableCopy copy;
    protected final TablePlan plan;
    protected final LiveTableCheck check;
    protected final WorkTables tables;
    protected final WorkTables.Attempt names;

    /** The table for the copied rows. It is the work table, unless the spec has a transform. */
    protected final TableName loaded;

    protected Load(TableCopy copy, LiveTableCheck check) {
      this.copy = copy;
      this.plan = copy.plan();
      this.check = check;
      this.tables = target.workTables(copy);
      this.names = tables.newAttempt();
      this.loaded = plan.transform() == null ? names.work() : names.staged();
    }

    /** Creates and fills {@link #loaded}. */
    protected abstract void fill();

    /** Creates the empty work table for the result of a transform. */
    protected abstract void createWorkTable();

    /** The options of CREATE TABLE AS SELECT that come before AS. */
    protected abstract String scratchOptions();

    /** The tables to drop after a failure. The caller drops {@code names.landing()} itself. */
    protected abstract Stream<TableName> toDrop(boolean keepLoaded);

    @Override
    public final TableName gather() {
      check.recheckLiveTable(); // Check before the load too, because it may take hours.
      fill();
      return loaded;
    }

    @Override
    public VerificationResult prepare(VerificationResult verified) {
      if (plan.transform() == null) {
        return verified;
      }
      createWorkTable();
      TableName scratch = names.helper("result");
      long rows;
      try {
        rows =
            new Transformer(session, target.label())
                .run(plan, verified, scratch, scratchOptions(), names.work());
      } finally {
        tables.drop(scratch);
      }
      tables.drop(loaded);
      TableName published = plan.intoLiveTable() ? plan.target() : names.work();
      return verified.transformedInto(
          names.work(), target.idOf(published).orElseThrow(Ledger::lostRace), rows);
    }

    @Override
    public final MigrationException failed(MigrationException e) {
      TableCopy current = ledger.reload(copy);
      boolean keptForInspection =
          e.reason() == Reason.VerificationFailed && e.failure().equals(current.failure());
      tables.drop(names.landing());
      toDrop(keptForInspection).distinct().forEach(tables::drop);
      return current.state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
    }
  }
}
