package io.tableferry.worker.engine.fabric;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LoadSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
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
import io.tableferry.worker.support.staging.InPlaceFiles;
import io.tableferry.worker.support.warehouse.ApplierDialect;
import io.tableferry.worker.support.warehouse.FileSet;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.SyncTable;
import io.tableferry.worker.support.warehouse.WarehouseTarget;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A Fabric Warehouse as a staged target. See "How a table is published" in docs/fabric.md. */
public final class FabricTarget extends WarehouseTarget {
  private final FabricLedger records = (FabricLedger) ledger;

  public FabricTarget(Migration migration, Secrets secrets) {
    super(migration, secrets, new FabricDialect(), FabricLedger::new);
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
  public Optional<Column> columnFor(Column source, TypeTable sourceTypes) {
    return Optional.of(FabricTypes.columnFor(source, sourceTypes));
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return FabricTypes.parse(
        name, declaration, nullable, ignoresCase() ? FabricTypes.IGNORING_CASE : FabricTypes.EXACT);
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
    List<String> obstacles = new ArrayList<>(catalog.obstaclesToCreating(table, columns));
    for (String name : List.of(table.schema(), table.name())) {
      if (name.contains("/") || name.contains("\\") || name.endsWith(".")) {
        obstacles.add(
            "cannot have the name "
                + name
                + ", since Fabric allows no / or \\ in one, and no . at its end. Choose another with targetName or target.schema");
      }
    }
    return obstacles;
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    return FabricTypes.limits(column, codePages);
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

  /** Planners and copiers hold nothing in the warehouse. */
  @Override
  public void fence(SessionTag tag) {
    if (tag.role() == SessionTag.Role.Plan || tag.role() == SessionTag.Role.Copy) {
      return;
    }
    try {
      super.fence(tag);
    } catch (MigrationException e) {
      // Only a workspace's admins may end sessions. Safety does not rest on that.
      if (e.reason().isTransient()) {
        throw e;
      }
    }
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
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    WorkTables tables = workTables(copy);
    WorkTables.Attempt attempt = tables.newAttempt();
    TableName landing = attempt.landing();
    boolean transforms = copy.plan().transform() != null;
    TableName loaded = transforms ? attempt.staged() : attempt.work();
    return new Attempt() {
      @Override
      public TableName gather() {
        check.recheckLiveTable(); // early too, as the load may take hours
        fill(copy, landing, loaded);
        tables.drop(landing);
        return loaded;
      }

      @Override
      public VerificationResult prepare(VerificationResult verified) {
        if (!transforms) {
          return verified;
        }
        session.execute(
            createTable(attempt.work(), copy.plan().published().targetColumns(), List.of()));
        return transform(copy, attempt, verified, "");
      }

      @Override
      public MigrationException failed(MigrationException e) {
        TableCopy current = ledger.reload(copy);
        boolean keptForInspection =
            e.reason() == Reason.VerificationFailed && e.failure().equals(current.failure());
        Stream.of(landing, loaded, attempt.work())
            .distinct()
            .filter(table -> !(keptForInspection && table.equals(loaded)))
            .forEach(tables::drop);
        return current.state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
      }
    };
  }

  private void fill(TableCopy copy, TableName landingTable, TableName filled) {
    List<Column> columns = copy.plan().targetColumns();
    session.execute(
        createTable(
            filled, copy.plan().swaps() ? columnsAfterSwap(copy.plan()) : columns, List.of()));
    FileSet files = filesToLoad(copy);
    if (files.names().isEmpty()) {
      return;
    }
    List<LandingColumn> landings = files.landings();
    String landing = dialect.quote(landingTable);
    session.execute(
        landings.stream()
            .map(LandingColumn::definition)
            .collect(joining(", ", "CREATE TABLE " + landing + " (", ")")));
    copy(files, landingTable);
    session.execute(
        "INSERT INTO %s (%s) SELECT %s FROM %s%s"
            .formatted(
                dialect.quote(filled),
                dialect.columnList(columns),
                landings.stream().map(LandingColumn::expression).collect(joining(", ")),
                landing,
                label()));
  }

  private void copy(FileSet files, TableName table) {
    try {
      copyInto().load(files, table);
    } catch (MigrationException e) {
      throw e.reason().isTransient() ? e : explainCopy(e);
    }
  }

  static MigrationException explainCopy(MigrationException e) {
    return new MigrationException(
        e.reason(),
        e.failure().message()
            + " If the login is a service principal, it must have called any Fabric REST API in the last 30 days, or Fabric reports missing files or permissions.");
  }

  @Override
  public void publish(List<Verified> tables) {
    List<TableCopy> verified = new ArrayList<>();
    try {
      for (Verified table : tables) {
        ledger.move(table.copy(), TableCopy.State.Copying, TableCopy.State.Verified, table.proof());
        verified.add(table.copy().verified(table.proof()));
        interruptSyncs(table.copy());
      }
      Transactions.retryingConflicts(() -> Transactions.send(session, script(tables)));
    } catch (MigrationException e) {
      // After a passing failure the step starts again, and settles then.
      throw e.reason().isTransient() ? e : withdraw(tables, verified, e);
    }
    // The ledger's record decides, and not the driver's word that all went well.
    if (!records.records(tables.get(0).proof())) {
      throw Ledger.lostRace();
    }
    verified.forEach(
        copy ->
            ledger.move(copy, TableCopy.State.Verified, TableCopy.State.Published, copy.proof()));
  }

  /**
   * Inserts conflict with nothing, so a sync's batch that began before the copy was Verified could
   * add rows that the publish does not delete. After this, such a batch has committed, or will
   * start again and see the copy.
   */
  private void interruptSyncs(TableCopy copy) {
    if (!copy.plan().intoLiveTable()) {
      return;
    }
    ledger.history(copy.tableKey()).stream()
        .filter(earlier -> earlier.state() == TableCopy.State.Published)
        .map(TableCopy::owner)
        .distinct()
        .map(owner -> new SyncTable(session, this, ledgerSchema, owner))
        .filter(SyncTable::exists)
        .forEach(
            sync ->
                Transactions.retryingConflicts(
                    () -> Transactions.send(session, List.of(sync.interrupting()))));
  }

  /** DDL comes last, since it keeps readers of the catalog waiting until the commit. */
  private List<String> script(List<Verified> tables) {
    List<String> first = new ArrayList<>();
    List<String> writes = new ArrayList<>();
    List<String> last = new ArrayList<>();
    for (Verified table : tables) {
      TablePlan plan = table.copy().plan();
      try {
        table.check().recheckLiveTable();
        makeRoomFor(plan); // a batch cannot name a column that it adds
        PublishScript script = new PublishScript(session, this, label(), plan, table.proof());
        first.add(script.holdWorkTable());
        writes.addAll(script.write());
        writes.add(records.recording(table.copy(), table.proof()));
        last.addAll(script.consumeWorkTable());
      } catch (MigrationException e) {
        throw e.about(plan.target());
      }
    }
    return Stream.of(first, writes, last).flatMap(List::stream).toList();
  }

  /** Takes back an attempt that has failed for good, and returns what to report. */
  private MigrationException withdraw(
      List<Verified> tables, List<TableCopy> verified, MigrationException failure) {
    if (tables.stream().anyMatch(table -> !exists(table.proof().workTable()))) {
      return Ledger.lostRace(); // a successor has fenced this attempt off
    }
    verified.forEach(this::recover);
    for (Verified table : tables) {
      if (failure.failure().message().contains(table.copy().plan().target().toString())) {
        ledger.abandonIfRowsAreAtFault(table.copy(), failure);
      }
      if (failure.reason() == Reason.StatementFailed) {
        table.check().recheckLiveTable(); // it may say why in plainer words
      }
    }
    return failure;
  }

  /** Once the work table is gone, its publish has committed or never will. */
  @Override
  public void recover(TableCopy copy) {
    VerificationResult proof = requireNonNull(copy.proof());
    Transactions.retryingConflicts(
        () -> {
          workTables(copy).drop(proof.workTable());
          return true;
        });
    if (records.records(proof)) {
      ledger.move(copy, TableCopy.State.Verified, TableCopy.State.Published, proof);
    } else {
      ledger.move(copy, TableCopy.State.Verified, TableCopy.State.Copying, null);
    }
  }
}
