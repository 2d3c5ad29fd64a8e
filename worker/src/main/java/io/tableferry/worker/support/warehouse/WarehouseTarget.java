package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Suppliers;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.LoadSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TransformDescriber;
import io.tableferry.worker.spi.WritesNotes;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDialect;
import io.tableferry.worker.support.jdbc.write.JdbcTarget;
import io.tableferry.worker.support.staging.InPlaceFiles;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.BlobStore;
import io.tableferry.worker.support.storage.StoredFile;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.ScanSlices;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlInventory;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Synapse or Fabric. Partitions are staged as files, and the publish step loads them. See
 * docs/internals/publish-protocols.md#staged-copy.
 */
public abstract class WarehouseTarget extends JdbcTarget
    implements TransformDescriber, WritesNotes {
  protected final TSqlCatalog catalog = new TSqlCatalog(session);
  protected final CodePages codePages = new CodePages(session);
  protected final WriteMode mode;

  /** Whether any table is incremental, and so may be published by Upsert whatever the mode. */
  protected final boolean incremental;

  private final Migration migration;
  private final Secrets secrets;
  private final @Nullable Supplier<BlobStore> store;
  private String label = "";
  private Consumer<String> log = note -> {};

  protected WarehouseTarget(
      Migration migration, Secrets secrets, Dialect dialect, LedgerDialect ledgerDialect) {
    super(
        new Session(migration.target(), secrets, dialect),
        migration.spec().target().ledgerSchema(),
        ledgerDialect);
    this.migration = migration;
    this.secrets = secrets;
    ConnectionSpec staging = migration.staging();
    this.store = staging == null ? null : Suppliers.memoize(() -> new BlobStore(staging, secrets));
    this.mode = migration.spec().target().mode();
    this.incremental =
        migration.spec().tables().stream().anyMatch(table -> table.incremental() != null);
  }

  /** The Parquet field and SQL type through which each of these columns is loaded. */
  protected abstract List<LandingColumn> landings(List<Column> columns);

  /** The credential with which COPY INTO reads a storage connection's files. */
  protected abstract WarehouseCredential credential(BlobAccess storage);

  protected abstract InPlaceFiles.Reader fileReader();

  @Override
  public final Optional<InPlaceLoader> inPlaceLoader() {
    return Optional.of(
        (files, mapping) -> InPlaceFiles.problem(migration, fileReader(), files, mapping));
  }

  public final CopyInto copyInto() {
    return new CopyInto(session, this::credential, label);
  }

  /** Present if the source has files that the warehouse can read where they are. */
  protected final Optional<LoadSpec> inPlace(TablePlan plan, Consumer<String> notes) {
    FileList files = plan.reading().relation().files();
    if (files == null) {
      return Optional.empty();
    }
    Optional<String> problem = InPlaceFiles.problem(migration, fileReader(), files, plan.mapping());
    if (problem.isPresent()) {
      notes.accept("its files are not loaded in place, since " + problem.get() + ".");
      return Optional.empty();
    }
    WarehouseCredential credential = credential(sourceFiles(plan).store().access());
    return Optional.of(
        new LoadSpec(
            LoadMethod.CopyInto,
            "the warehouse reads the files in place, with " + credential,
            true,
            null,
            null,
            true,
            false));
  }

  /** Throws if the catalog proves that the user could not publish the table. */
  protected final void requireRights(TablePlan plan, boolean switches, Predicate<Right> lacks) {
    String missing =
        Right.toPublish(plan, ledgerSchema, switches, migration.spec().sync() != null).stream()
            .filter(lacks)
            .map(it -> "%s ON %s::%s".formatted(it.permission(), it.kind(), it.quotedName(dialect)))
            .collect(Collectors.joining(", "));
    if (!missing.isEmpty()) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "the target's user could not publish the table, since it lacks %s. Grant that to %s, and revoke any DENY of it."
              .formatted(missing, migration.target().describeLogin()));
    }
  }

  private FileSet sourceFiles(TablePlan plan) {
    InPlaceFiles files = InPlaceFiles.of(migration, fileReader(), plan, secrets);
    return new FileSet(
        files.store(),
        requireNonNull(plan.reading().relation().files()).entries().stream()
            .map(file -> file.name())
            .toList(),
        Ascii.toUpperCase(files.format().name()),
        files.landing().stream()
            .map(column -> LandingColumn.asItIs(dialect.quote(column.name()), column.declaration()))
            .toList());
  }

  /** The files that hold a copy's rows. */
  public final FileSet filesToLoad(TableCopy copy) {
    if (copy.plan().warehouseLoad().inPlace()) {
      return sourceFiles(copy.plan());
    }
    return new FileSet(
        store(),
        files(copy).claimedFiles().stream().map(StoredFile::name).toList(),
        "PARQUET",
        WarehouseFileStore.columns(this, copy.plan(), dialect::quote));
  }

  /** The columns of the table that replaces the live one, including columns that users added. */
  public final List<Column> columnsAfterSwap(TablePlan plan) {
    return alterationOf(plan)
        .orElseThrow()
        .appliedTo(describe(plan.target()).orElseThrow(Ledger::lostRace).columns());
  }

  /** Throws if replacing the live table would lose anything that was added to it since planning. */
  public final void requireSwappable(TablePlan plan, VerificationResult proof) {
    Alteration alteration = alterationOf(plan).orElseThrow();
    Set<String> made =
        catalog.attributes(Integer.parseInt(proof.tableId())).stream()
            .map(TSqlCatalog.Attribute::name)
            .collect(Collectors.toSet());
    if (made.isEmpty()) {
      throw Ledger.lostRace();
    }
    if (!idOf(plan.target()).equals(Optional.ofNullable(alteration.replaces()))
        || !columnsAfterSwap(plan).stream().map(Column::name).allMatch(made::contains)) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table was made again or altered after planning, and was left as it is. Retry to plan again.");
    }
    requireAlterable(plan, alteration);
  }

  @Override
  public List<String> statementsFor(TablePlan plan) {
    return plan.swaps() ? statementsToCreate(plan) : super.statementsFor(plan);
  }

  public final WorkTables workTables(TableCopy copy) {
    return new WorkTables(session, catalog, copy, ledgerSchema);
  }

  protected final boolean hasStaging() {
    return store != null;
  }

  protected final BlobStore store() {
    return requireNonNull(store).get();
  }

  protected final StagedFiles files(TableCopy copy) {
    return new StagedFiles(store(), copy.plan().nonce());
  }

  /**
   * The OPTION (LABEL = …) clause by which DBAs and later workers find this worker's statements.
   */
  public final String label() {
    return label;
  }

  @Override
  protected void tag(Session tagged, SessionTag newTag) {
    label = " OPTION (LABEL = " + Dialect.string(newTag.toString()) + ")";
  }

  protected abstract ApplierDialect applierDialect(Migration synced);

  @Override
  public Optional<ChangeApplier> changeApplier(Migration synced) {
    return Optional.of(new WarehouseApplier(this, applierDialect(synced), synced));
  }

  @Override
  public Optional<StagingCheck> stagingCheck() {
    return Optional.of(this::checkStaging);
  }

  private void checkStaging(boolean mayWrite) {
    if (hasStaging()) {
      StagedFiles.probe(store(), mayWrite);
      credential(
          store().access()); // This throws if the credential cannot be passed to the warehouse.
    }
  }

  @Override
  public Profile profile() {
    return new Profile("Parquet in Blob storage, then COPY INTO", Storage.COLUMNS);
  }

  @Override
  public TargetInventory inventory() {
    return new TSqlInventory(this, catalog, /* mayBeASource= */ false);
  }

  @Override
  public TableName canonical(TableName table) {
    return catalog.canonical(table);
  }

  @Override
  public Optional<String> idOf(TableName table) {
    return catalog.idOf(table);
  }

  @Override
  protected boolean schemaExists(String schema) {
    return catalog.schemaExists(schema);
  }

  @Override
  public boolean hasRows(TableName table) {
    return session.exists("SELECT TOP (1) 1 FROM " + dialect.quote(table) + label);
  }

  @Override
  public long count(TableName table) {
    return session.number("SELECT " + dialect.countAll() + " FROM " + dialect.quote(table) + label);
  }

  @Override
  public PartitionStore partitions(TableCopy copy) {
    return new WarehouseFileStore(this, copy);
  }

  /**
   * dbo is the best owner, and a member of an Entra group cannot be one. The catalog does not show
   * a group's rights, so only the server's answer tells whether this user may name dbo.
   */
  @Override
  protected final void createSchemaIfMissing(String schema) {
    if (schemaExists(schema)) {
      return;
    }
    String forDbo = createSchema(schema) + " AUTHORIZATION dbo";
    for (String ddl : List.of(forDbo, createSchema(schema))) {
      try {
        createUnless(() -> schemaExists(schema), () -> ddl);
        return;
      } catch (MigrationException e) {
        if (e.reason().isTransient()) {
          throw e;
        } else if (!ddl.equals(forDbo)) {
          throw new MigrationException(
              e.reason(),
              "%s If this user may not create schemas, or is only a member of an Entra group, have the database's owner run this, and grant CONTROL on the schema: %s"
                  .formatted(e.getMessage(), forDbo));
        }
      }
    }
  }

  public final void createWorkSchema(TableCopy copy) {
    createSchemaIfMissing(copy.workTable(ledgerSchema).schema());
  }

  /** Drops the work tables of all attempts to publish a finished copy. */
  public final void dropWorkTables(TableCopy copy) {
    WorkTables tables = workTables(copy);
    List<TableName> left = tables.all();
    if (!left.isEmpty()) {
      fenceFinished(copy);
      left.forEach(tables::drop);
    }
  }

  /** Ends the sessions that still work on a copy. Throws unless the copy is finished. */
  public final void fenceFinished(TableCopy copy) {
    // Check the state again: the caller may have read an uncommitted one that was rolled back.
    ledger.requireFinished(copy);
    fence(SessionTag.of(copy, SessionTag.Role.Discard, 0, 0));
  }

  /** Plan and copy steps never wait for another session's lock, so they end no sessions. */
  @Override
  public void fence(SessionTag tag) {
    if (tag.role() != SessionTag.Role.Plan && tag.role() != SessionTag.Role.Copy) {
      try {
        super.fence(tag);
      } catch (MigrationException e) {
        // This user may not list sessions. Ending one only frees its locks sooner.
        if (e.reason().isTransient()) {
          throw e;
        }
      }
    }
  }

  @Override
  public final void sendNotesTo(Consumer<String> newLog) {
    log = newLog;
  }

  @Override
  protected final void endSession(String id, String itsTag) {
    kill(id);
  }

  public final void kill(String sessionId) {
    try {
      session.execute("KILL " + Dialect.string(sessionId));
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      log.accept(
          "Could not end session %s of an earlier worker. If this step waits, ask an administrator to end it. The cause: %s"
              .formatted(sessionId, e.failure().message()));
    }
  }

  @Override
  public long largestRow(TableName table, List<Column> columns) {
    return ScanSlices.largestRow(session, table, columns, label);
  }

  @Override
  public List<Supplier<RowReader>> readBack(
      TableName workTable, List<Column> columns, int maxSlices) {
    return ScanSlices.of(session, session::sibling, workTable, columns, maxSlices, label);
  }

  @Override
  public Optional<TransformDescriber> transforms() {
    return Optional.of(this);
  }

  @Override
  public SourceTable describeTransform(String sql, List<Column> staged) {
    return new Transformer(session, label).describe(sql, staged);
  }
}
