package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.RowRule;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.staging.InPlaceFiles;
import io.tableferry.worker.support.tsql.TSqlDeclarations;
import io.tableferry.worker.support.tsql.TSqlLimits;
import io.tableferry.worker.support.tsql.TSqlTypes;
import io.tableferry.worker.support.warehouse.ApplierDialect;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.Literals;
import io.tableferry.worker.support.warehouse.WarehouseLedger;
import io.tableferry.worker.support.warehouse.WarehouseTarget;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Synapse dedicated SQL pool as a staged target. docs/synapse.md and docs/architecture.md give
 * its protocols.
 */
public final class SynapseTarget extends WarehouseTarget {

  private final Set<String> triedToPublish = new HashSet<>();
  private final LoadPlanner planner;
  private final WarehouseLedger warehouseLedger = new WarehouseLedger(session, this, ledgerSchema);
  private final SynapseMerge merge = new SynapseMerge(session, this, warehouseLedger, this::label);

  public SynapseTarget(Migration migration, Secrets secrets) {
    super(migration, secrets, new SynapseDialect(), WarehouseLedger::new);

    this.planner = new LoadPlanner(session, migration, () -> store().access());
  }

  @Override
  protected List<LandingColumn> landings(List<Column> columns) {
    return LandingColumn.of(columns);
  }

  @Override
  protected ApplierDialect replicaEngine(Migration synced) {
    return new SynapseApplier(session, catalog, synced);
  }

  @Override
  protected InPlaceFiles.Reader fileReader() {
    return new InPlaceFiles.Reader(/* readsOrc= */ true, /* hasNvarchar= */ true, "datetime2(7)");
  }

  @Override
  public Optional<LiveTable> describe(TableName table) {
    return liveTable(table).map(live -> live.describe(mode, incremental));
  }

  private Optional<SynapseLiveTable> liveTable(TableName table) {
    return catalog.find(table).map(found -> new SynapseLiveTable(session, catalog, found));
  }

  @Override
  public Optional<Column> columnFor(Column source, TypeTable sourceTypes) {
    return Optional.of(SynapseTypes.columnFor(source, sourceTypes));
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return TSqlDeclarations.parse(name, declaration, nullable, codePages).filter(SynapseTypes::has);
  }

  @Override
  public Column ledgerColumn(String name, ColumnType type, boolean nullable) {
    return TSqlTypes.create(name, type, nullable);
  }

  /** Only the ledger's tables are made so. A pool would not enforce their keys. */
  @Override
  protected String createTable(TableName table, List<Column> columns, List<String> primaryKey) {
    return TableShape.heap(columns).create(dialect, table);
  }

  @Override
  protected List<String> statementsToCreate(TablePlan plan) {
    return List.of(workShape(plan).create(dialect, plan.target()));
  }

  @Override
  public Optional<TableAlterer> alterer() {
    return Optional.of(new SynapseAlterer(session));
  }

  @Override
  public TableCreator creator() {
    return new SynapseCreator();
  }

  @Override
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    return catalog.obstaclesToCreating(table, columns);
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    return TSqlLimits.of(column, codePages);
  }

  @Override
  public RowRule rowLimit(TablePlan plan) {
    return Optional.of(plan)
            .filter(stated -> stated.loading() != null)
            .or(() -> recorded(plan))
            .filter(loaded -> !byBulkInsert(loaded))
            .isPresent()
        ? new RowSizeLimit(plan.targetColumns())
        : RowRule.NONE;
  }

  /**
   * A plan that names no method is an older release's, or a comparison's, which goes by the table's
   * last publish.
   */
  private Optional<TablePlan> recorded(TablePlan plan) {
    List<TableCopy> history =
        ledger.exists() ? ledger.history(LedgerKeys.ofTable(canonical(plan.target()))) : List.of();
    return history.stream()
        .filter(
            copy ->
                copy.state() == TableCopy.State.Published
                    || copy.plan().nonce().equals(plan.nonce()))
        .reduce((earlier, later) -> later)
        .map(TableCopy::plan);
  }

  @Override
  public TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    return planner.complete(plan, selector, inPlace(plan, notes), notes);
  }

  @Override
  public List<String> warnings() {
    return List.of(planner.resourceClass());
  }

  @Override
  protected WarehouseCredential credential(BlobAccess storage) {
    return WarehouseCredential.forSynapseCopy(storage);
  }

  @Override
  public boolean holdsRowsOf(TableCopy copy) {
    return byBulkInsert(copy.plan()) ? bulkTables(copy).intact() : super.holdsRowsOf(copy);
  }

  @Override
  public Map<Integer, Receipt> receipts(TableCopy copy) {
    return byBulkInsert(copy.plan()) ? bulkTables(copy).receipts() : super.receipts(copy);
  }

  @Override
  public Optional<Receipt> receipt(TableCopy copy, int partition) {
    return byBulkInsert(copy.plan())
        ? bulkTables(copy).receipt(partition)
        : super.receipt(copy, partition);
  }

  @Override
  public Receipt load(TableCopy copy, int partition, RowReader rows, Supplier<Receipt> receipt) {
    return byBulkInsert(copy.plan())
        ? bulkTables(copy).load(partition, rows, receipt)
        : super.load(copy, partition, rows, receipt);
  }

  /** Planners and copiers wait for nothing that another session holds. */
  @Override
  public void fence(SessionTag tag) {
    if (tag.role() != SessionTag.Role.Plan && tag.role() != SessionTag.Role.Copy) {
      ifAllowed(() -> super.fence(tag));
    }
  }

  static void ifAllowed(Runnable endSessions) {
    try {
      endSessions.run();
    } catch (MigrationException e) {
      // The session has ended, or this user may not see or end it. Safety does not rest on that.
      if (e.reason().isTransient()) {
        throw e;
      }
    }
  }

  @Override
  protected Map<String, String> taggedSessions() {
    return session
        .query(
            "SELECT session_id, [label] FROM sys.dm_pdw_exec_requests WHERE status IN ('Running', 'Suspended') AND [label] LIKE '"
                + SessionTag.PREFIX
                + "%'",
            row -> Map.entry(row.getString(1), row.getString(2)))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (one, other) -> one));
  }

  @Override
  protected void endSession(String id, String itsTag) {
    session.execute("KILL " + Literals.string(id));
  }

  /** A pool allows no switch in a transaction, so tables are published one after another. */
  @Override
  public void publish(List<Verified> tables) {
    Map<TableName, LockWaits.Mode> switched = new HashMap<>();
    tables.stream()
        .map(table -> table.copy().plan())
        .filter(plan -> (plan.intoLiveTable() || plan.swaps()) && !SynapseMerge.publishes(plan))
        .forEach(plan -> switched.put(plan.target(), LockWaits.Mode.ACCESS_EXCLUSIVE));
    // Other tables may have loaded for hours since a table was checked, or a lock been waited for.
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
          switchOver(table.copy(), table.proof(), table.check());
        }
      } catch (MigrationException e) {
        // Its rows may be what the check has found, if a successor has published it.
        boolean overtaken = ledger.reload(table.copy()).state() == TableCopy.State.Published;
        throw (overtaken ? Ledger.lostRace() : e).about(table.copy().plan().target());
      }
    }
  }

  private void switchOver(TableCopy copy, VerificationResult proof, LiveTableCheck check) {
    TableCopy verified = copy.verified(proof);
    if (copy.plan().swaps()) {
      requireSwappable(copy.plan(), proof);
    }
    ledger.move(copy, TableCopy.State.Copying, TableCopy.State.Verified, proof);
    try {
      switchover(verified).send();
    } catch (MigrationException e) {
      // After a passing failure the step starts again, and settles then.
      if (!e.reason().isTransient()) {
        if (!exists(proof.workTable())) {
          throw Ledger.lostRace(); // a successor has fenced this attempt off
        }
        recover(verified);
        explain(copy, check);
      }
      throw e;
    }
    ledger.move(verified, TableCopy.State.Verified, TableCopy.State.Published, proof);
  }

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    WorkTables tables = workTables(copy);
    WorkTables.Attempt attempt = tables.newAttempt();
    TablePlan plan = copy.plan();
    return new Attempt() {
      private @Nullable TableShape shape;

      @Override
      public TableName gather() {
        check.recheckLiveTable(); // early too, as the load may take hours
        makeRoomFor(plan); // first, since the work table is made in its image
        shape = workShape(plan);
        if (plan.transform() == null) {
          fill(copy, attempt, attempt.work(), shape);
          return attempt.work();
        }
        fill(copy, attempt, attempt.staged(), TableShape.heap(plan.targetColumns()));
        return attempt.staged();
      }

      @Override
      public VerificationResult prepare(VerificationResult verified) {
        VerificationResult proof = verified;
        if (plan.transform() != null) {
          session.execute(requireNonNull(shape).create(dialect, attempt.work()));
          proof = transform(copy, attempt, verified, TableShape.heap(List.of()).options());
        }
        check.recheckLiveTable();
        if (SynapseMerge.publishes(plan)) {
          merge.check(copy, proof);
        }
        return proof;
      }

      @Override
      public MigrationException failed(MigrationException e) {
        TableCopy current = ledger.reload(copy);
        boolean keptForInspection =
            e.reason() == Reason.VerificationFailed && e.failure().equals(current.failure());
        tables.drop(attempt.landing());
        if (!keptForInspection) {
          tables.drop(attempt.work());
          if (plan.transform() != null) {
            tables.drop(attempt.staged());
          }
        }
        return current.state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
      }
    };
  }

  private TableShape workShape(TablePlan plan) {
    if (SynapseMerge.publishes(plan)) {
      return TableShape.heap(plan.published().targetColumns());
    }
    if (!plan.intoLiveTable()) {
      return NewTable.shape(dialect, plan);
    }
    TableShape live = liveTable(plan.target()).orElseThrow(Ledger::lostRace).shape();
    return plan.swaps() ? live.with(columnsAfterSwap(plan)) : live;
  }

  private void fill(TableCopy copy, WorkTables.Attempt attempt, TableName table, TableShape shape) {
    TablePlan plan = copy.plan();
    WorkTableLoader gathering = new WorkTableLoader(session, label(), plan, table, shape);
    switch (plan.loadingOrDefault().method()) {
      case BulkInsert -> gathering.fromTables(bulkTables(copy).claimed());
      case PolyBase, Ctas ->
          gathering.throughExternalTables(
              filesToLoad(copy), new ExternalObjects(session, ledgerSchema, attempt.work().name()));
      default ->
          gathering.byCopyInto(filesToLoad(copy), copyInto(), attempt.landing(), workTables(copy));
    }
  }

  /** Says in plain words why a switch or rename was refused, if the live table shows it. */
  private void explain(TableCopy copy, LiveTableCheck check) {
    try {
      check.recheckLiveTable();
    } catch (MigrationException e) {
      throw ledger.reload(copy).state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
    }
  }

  @Override
  public void recover(TableCopy copy) {
    switchover(copy).settle();
  }

  @Override
  public List<String> leftovers(TableCopy copy) {
    return Stream.concat(externalObjects(copy).stream(), super.leftovers(copy).stream()).toList();
  }

  private List<String> externalObjects(TableCopy copy) {
    return ExternalObjects.serve(copy.plan().loadingOrDefault().method())
        ? new ExternalObjects(session, ledgerSchema, workTables(copy).prefix()).describe()
        : List.of();
  }

  @Override
  public void discard(TableCopy copy) {
    LoadMethod method = copy.plan().loadingOrDefault().method();
    if (!externalObjects(copy).isEmpty()) {
      ledger.requireFinished(copy);
      fence(SessionTag.of(copy, SessionTag.Role.Discard, 0, 0));
      new ExternalObjects(session, ledgerSchema, workTables(copy).prefix()).dropAll();
    } else if (method == LoadMethod.BulkInsert) {
      ledger.requireFinished(copy);
      BulkTables.endLoaders(session, workTables(copy).prefix());
      warehouseLedger.dropClaims(copy);
    }
    super.discard(copy);
  }

  private static boolean byBulkInsert(TablePlan plan) {
    return plan.loadingOrDefault().method() == LoadMethod.BulkInsert;
  }

  private BulkTables bulkTables(TableCopy copy) {
    return new BulkTables(session, warehouseLedger, workTables(copy), copy);
  }

  private Switchover switchover(TableCopy verified) {
    return new Switchover(session, this, workTables(verified), verified);
  }
}
