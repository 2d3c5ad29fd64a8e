package io.tableferry.worker.engine.synapse;

import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.staging.InPlaceFiles;
import io.tableferry.worker.support.tsql.TSqlRowSize;
import io.tableferry.worker.support.tsql.TSqlSums;
import io.tableferry.worker.support.tsql.TSqlTypes;
import io.tableferry.worker.support.warehouse.ApplierDialect;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.WarehouseTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A Synapse dedicated SQL pool as a target. See docs/internals/publish-protocols.md. */
public final class SynapseTarget extends WarehouseTarget {

  private final LoadPlanner planner;
  private final TargetSums sums =
      TSqlSums.ofWarehouse(session, codePages, this::label, column -> column);
  private final SynapsePublisher publisher = new SynapsePublisher(this);

  public SynapseTarget(Migration migration, Secrets secrets) {
    super(migration, secrets, new SynapseDialect(), SynapseTarget::changeLedger);

    this.planner = new LoadPlanner(session, migration, () -> store().access());
  }

  /**
   * Sends the transaction as one request, so that a frozen worker never holds the ledger's lock.
   */
  private static long changeLedger(
      Session session, String lock, String sql, @Nullable Object... parameters) {
    return session
        .executeAll("BEGIN TRANSACTION; " + lock + "; " + sql + "; COMMIT", parameters)
        .get(1); // the first row count is that of the lock statement
  }

  @Override
  protected List<LandingColumn> landings(List<Column> columns) {
    return LandingColumn.of(columns);
  }

  @Override
  protected ApplierDialect applierDialect(Migration synced) {
    return new SynapseApplier(this, catalog, synced);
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
  public TargetTypes types() {
    return new SynapseTypes(codePages, this::passesThroughFiles);
  }

  @Override
  public Column ledgerColumn(String name, ColumnType type, boolean nullable) {
    return TSqlTypes.create(name, type, nullable);
  }

  /** Used only for the ledger's tables. The key is left out, since a pool would not enforce it. */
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
    List<String> problems = new ArrayList<>(catalog.problemsWithCreating(table, columns));
    if (TSqlRowSize.LIMITS.rowSize().bytes(columns, true) > TSqlRowSize.LIMITS.maxRowBytes()) {
      problems.add(
          "the target table's columns of fixed size would take more than the 8,060 bytes that a row may have. Under columns, give the widest ones a targetType of varying size, or omit some.");
    }
    return problems;
  }

  private boolean passesThroughFiles(TablePlan plan) {
    return Optional.ofNullable(plan.loading())
        .or(() -> lastPublished(plan.target()).map(TablePlan::loading))
        .filter(load -> load.method() != LoadMethod.BulkInsert)
        .isPresent();
  }

  /**
   * {@code tableferry verify} plans no load method, so it uses the last published plan's method.
   */
  private Optional<TablePlan> lastPublished(TableName table) {
    List<TableCopy> history =
        ledger.exists() ? ledger.history(LedgerKeys.ofTable(canonical(table))) : List.of();
    return TableCopy.lastPublished(history).map(TableCopy::plan);
  }

  @Override
  public TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    TablePlan completed = planner.complete(plan, selector, inPlace(plan, notes), notes);
    requireRights(plan, /* switches= */ !SynapseMerge.publishes(plan), planner::lacks);
    return completed;
  }

  @Override
  public List<Supplier<RowReader>> readBack(
      TableName workTable, List<Column> columns, int maxSlices) {
    return super.readBack(
        workTable, columns, maxSlices == 1 ? 1 : Math.min(maxSlices, planner.readers()));
  }

  @Override
  public Optional<TargetSums> sums() {
    return Optional.of(sums);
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
  public PartitionStore partitions(TableCopy copy) {
    return switch (copy.plan().warehouseLoad().method()) {
      case BulkInsert -> new BulkTables(this, copy);
      case PolyBase, Ctas -> new ExternalTableStore(this, copy);
      default -> super.partitions(copy);
    };
  }

  @Override
  public Publisher publisher() {
    return publisher;
  }

  @Override
  protected Map<String, String> taggedSessions() {
    return session.pairs(
        "SELECT session_id, [label] FROM sys.dm_pdw_exec_requests WHERE status IN ('Running', 'Suspended') AND [label] LIKE '"
            + SessionTag.PREFIX
            + "%'");
  }

  TableShape workShape(TablePlan plan) {
    if (SynapseMerge.publishes(plan)) {
      return TableShape.heap(plan.published().targetColumns());
    }
    if (!plan.intoLiveTable()) {
      return NewTable.shape(dialect, plan);
    }
    TableShape live = liveTable(plan.target()).orElseThrow(Ledger::lostRace).shape();
    return plan.swaps() ? live.with(columnsAfterSwap(plan)) : live;
  }
}
