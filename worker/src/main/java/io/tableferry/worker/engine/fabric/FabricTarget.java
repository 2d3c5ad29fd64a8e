package io.tableferry.worker.engine.fabric;

import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.LoadSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.staging.InPlaceFiles;
import io.tableferry.worker.support.warehouse.ApplierDialect;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.WarehouseTarget;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A Fabric Warehouse as a staged target. See docs/internals/publish-protocols.md#fabric-publish.
 */
public final class FabricTarget extends WarehouseTarget {

  public FabricTarget(Migration migration, Secrets secrets) {
    super(migration, secrets, new FabricDialect(), Transactions.LEDGER);
  }

  @Override
  protected ApplierDialect replicaEngine(Migration synced) {
    return new FabricApplier(session, this);
  }

  @Override
  protected InPlaceFiles.Reader fileReader() {
    return new InPlaceFiles.Reader(/* readsOrc= */ false, /* hasNvarchar= */ false, "datetime2(6)");
  }

  @Override
  public Optional<LiveTable> describe(TableName table) {
    return liveTable(table).map(FabricLiveTable::describe);
  }

  Optional<FabricLiveTable> liveTable(TableName table) {
    return catalog.find(table).map(found -> new FabricLiveTable(session, catalog, found));
  }

  @Override
  public TargetTypes types() {
    return new FabricTypes(codePages, this::ignoresCase);
  }

  /** A warehouse has one collation for names and for text. */
  private boolean ignoresCase() {
    return catalog.canonical("A").equals("a");
  }

  @Override
  public Column ledgerColumn(String name, ColumnType type, boolean nullable) {
    return FabricTypes.create(name, type, nullable);
  }

  /** A warehouse would not enforce the key. */
  @Override
  protected String createTable(TableName table, List<Column> columns, List<String> primaryKey) {
    return super.createTable(table, columns, List.of());
  }

  @Override
  protected List<String> statementsToCreate(TablePlan plan) {
    return List.of(
        createTable(
            plan.target(),
            plan.swaps() ? columnsAfterSwap(plan) : plan.published().targetColumns(),
            List.of()));
  }

  @Override
  public Optional<TableAlterer> alterer() {
    return Optional.of(new FabricAlterer(session));
  }

  @Override
  public TableCreator creator() {
    return new FabricCreator(ignoresCase());
  }

  @Override
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    List<String> problems = new ArrayList<>(catalog.problemsWithCreating(table, columns));
    for (String name : List.of(table.schema(), table.name())) {
      if (name.contains("/") || name.contains("\\") || name.endsWith(".")) {
        problems.add(
            "the target table cannot have the name "
                + name
                + ", since Fabric allows no / or \\ in one, and no . at its end. Choose another with targetName or target.schema.");
      }
    }
    return problems;
  }

  @Override
  protected List<LandingColumn> landings(List<Column> columns) {
    return FabricTypes.landings(columns);
  }

  /** Both collations are UTF-8. Told so, the reader takes text as it is stored. */
  @Override
  public List<Supplier<RowReader>> readBack(
      TableName workTable, List<Column> columns, int maxSlices) {
    return super.readBack(
        workTable,
        columns.stream().map(column -> FabricTypes.collated(column, FabricTypes.EXACT)).toList(),
        maxSlices);
  }

  @Override
  protected Map<String, String> taggedSessions() {
    Map<String, String> tags = new HashMap<>();
    session
        .query(
            "SELECT session_id, [label] FROM sys.dm_exec_requests WHERE [label] LIKE '"
                + SessionTag.PREFIX
                + "%'",
            row -> Map.entry(String.valueOf(row.getInt(1)), row.getString(2)))
        .forEach(request -> tags.put(request.getKey(), request.getValue()));
    return tags;
  }

  @Override
  protected void endSession(String id, String itsTag) {
    session.execute("KILL " + id);
  }

  @Override
  public TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    return plan.loadedBy(
        inPlace(plan, notes)
            .orElse(
                new LoadSpec(
                    LoadMethod.CopyInto, "Fabric is loaded no other way", true, null, null)));
  }

  @Override
  protected WarehouseCredential credential(BlobAccess storage) {
    return WarehouseCredential.forFabricCopy(storage);
  }

  @Override
  public Publisher publisher() {
    return new FabricPublisher(this);
  }
}
