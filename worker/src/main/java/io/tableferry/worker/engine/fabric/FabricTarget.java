package io.tableferry.worker.engine.fabric;

import com.google.common.base.Ascii;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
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
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.FabricApi;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.StageLimits;
import io.tableferry.worker.support.staging.InPlaceFiles;
import io.tableferry.worker.support.tsql.TSqlDialect;
import io.tableferry.worker.support.tsql.TSqlRowSize;
import io.tableferry.worker.support.tsql.TSqlSums;
import io.tableferry.worker.support.warehouse.ApplierDialect;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.Right;
import io.tableferry.worker.support.warehouse.WarehouseTarget;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A Fabric Warehouse as a target. See docs/internals/publish-protocols.md#fabric-publish. */
public final class FabricTarget extends WarehouseTarget {
  private final Optional<FabricApi> api;
  private final TargetSums sums =
      TSqlSums.ofWarehouse(
          session,
          codePages,
          this::label,
          column -> FabricTypes.collated(column, FabricTypes.EXACT));

  /** The results of the queries for permissions, which many tables share. */
  private final Map<String, List<String>> permissions = new HashMap<>();

  public FabricTarget(Migration migration, Secrets secrets) {
    super(migration, secrets, new FabricDialect(), Transactions.LEDGER);
    this.api = FabricApi.of(migration.target(), secrets);
  }

  @Override
  protected ApplierDialect applierDialect(Migration synced) {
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

  /** Whether the warehouse ignores letter case. One collation applies to both names and text. */
  private boolean ignoresCase() {
    return catalog.canonical("A").equals("a");
  }

  @Override
  public Column ledgerColumn(String name, ColumnType type, boolean nullable) {
    return FabricTypes.create(name, type, nullable);
  }

  /** The key is left out, since Fabric would not enforce it. */
  @Override
  protected String createTable(TableName table, List<Column> columns, List<String> primaryKey) {
    return super.createTable(table, columns, List.of());
  }

  @Override
  protected List<String> statementsToCreate(TablePlan plan) {
    List<Column> columns = plan.swaps() ? columnsAfterSwap(plan) : plan.published().targetColumns();
    return List.of(createTable(plan.target(), columns, List.of()));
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
            "the target table cannot have the name %s, since a name in Fabric must not contain / or \\, or end with a dot. Choose another with targetName or target.schema."
                .formatted(name));
      }
    }
    return problems;
  }

  @Override
  protected List<LandingColumn> landings(List<Column> columns) {
    return FabricTypes.landings(columns);
  }

  /** Both Fabric collations are UTF-8. Naming one lets the reader take text without conversion. */
  @Override
  public List<Supplier<RowReader>> readBack(
      TableName workTable, List<Column> columns, int maxSlices) {
    return super.readBack(
        workTable,
        columns.stream().map(column -> FabricTypes.collated(column, FabricTypes.EXACT)).toList(),
        maxSlices);
  }

  @Override
  public Optional<TargetSums> sums() {
    return Optional.of(sums);
  }

  @Override
  protected Map<String, String> taggedSessions() {
    return session.pairs(
        "SELECT session_id, [label] FROM sys.dm_exec_requests WHERE [label] LIKE '"
            + SessionTag.PREFIX
            + "%'");
  }

  @Override
  public TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    requireRights(plan, /* switches= */ false, this::lacks);
    StageLimits page = TSqlRowSize.LIMITS;
    if (!plan.intoLiveTable()
        && page.rowSize().bytes(plan.targetColumns(), true) > page.maxRowBytes()) {
      notes.accept(
          "its columns of fixed size take more than 8,060 bytes, which Microsoft gives as the limit of a row. If Fabric refuses the table, omit some columns.");
    }
    LoadSpec staged =
        new LoadSpec(
            LoadMethod.CopyInto,
            "Fabric has no other load method",
            true,
            null,
            null,
            false,
            needsNoLanding(plan.targetColumns()));
    return plan.loadedBy(inPlace(plan, notes).orElse(staged));
  }

  /**
   * Whether COPY INTO could write these columns itself, from fields with their names. Microsoft
   * does not say how it matches names with other characters, or names that differ only in case.
   */
  private boolean needsNoLanding(List<Column> columns) {
    return LandingColumn.convertNothing(landings(columns), columns)
        && columns.stream()
                .map(Column::name)
                .filter(name -> name.matches("[A-Za-z]\\w*"))
                .map(Ascii::toLowerCase)
                .distinct()
                .count()
            == columns.size();
  }

  /**
   * The catalog views do not show what a workspace role gives, but this function does. It lists
   * nothing for a schema that is not there yet.
   */
  private boolean lacks(Right right) {
    String query =
        "SELECT permission_name FROM sys.fn_my_permissions(%s, '%s')"
            .formatted(TSqlDialect.unicode(right.quotedName(dialect)), right.kind());
    List<String> held =
        permissions.computeIfAbsent(
            query, sql -> Session.ifAvailable(() -> session.strings(sql)).orElse(List.of()));
    return !held.isEmpty()
        && !held.contains(right.permission())
        && (right.table() != null || schemaExists(right.schema()));
  }

  /** Adds to a failure of COPY INTO what may have caused it. */
  MigrationException explainCopy(MigrationException e) {
    return FabricApi.problem(api)
        .map(problem -> new MigrationException(e.reason(), e.failure().message() + " " + problem))
        .orElse(e);
  }

  /** Called at planning and before each COPY INTO, so a sync of any length stays signed in. */
  @Override
  protected WarehouseCredential credential(BlobAccess storage) {
    api.ifPresent(fabric -> fabric.signIn(Instant.now()));
    return WarehouseCredential.forFabricCopy(storage);
  }

  @Override
  public Publisher publisher() {
    return new FabricPublisher(this);
  }
}
