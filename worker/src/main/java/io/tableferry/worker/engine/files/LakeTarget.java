package io.tableferry.worker.engine.files;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.api.TableSelector;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TargetCatalog;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TargetPlanner;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Writes each table as a folder of Parquet files. See
 * docs/internals/publish-protocols.md#file-publish.
 */
public final class LakeTarget implements Target, TargetCatalog, TargetPlanner {
  private final Migration migration;
  private final Secrets secrets;
  private final FileStore store;
  private final String ledgerSchema;
  private final String ledgerFolder;
  private final FileLedger ledger;

  public LakeTarget(Migration migration, Secrets secrets) {
    LakeRules.requireNoSql(migration);
    this.migration = migration;
    this.secrets = secrets;
    this.store = FileStore.open(migration.target(), secrets);
    this.ledgerSchema = migration.spec().target().ledgerSchema();
    this.ledgerFolder = FolderNames.ofLedger(ledgerSchema);
    this.ledger = new FileLedger(store, ledgerFolder);
  }

  @Override
  public TargetCatalog catalog() {
    return this;
  }

  @Override
  public TargetPlanner planner() {
    return this;
  }

  @Override
  public LakeFileStore partitions(TableCopy copy) {
    return new LakeFileStore(store, ledger, ledgerSchema, copy);
  }

  @Override
  public Publisher publisher() {
    return new LakePublisher(this, store, ledger);
  }

  @Override
  public Ledger ledger() {
    return ledger;
  }

  @Override
  public Optional<StagingCheck> stagingCheck() {
    return Optional.of(this::checkStaging);
  }

  /**
   * Tests deleting as well as writing: a publish that cannot delete leaves the table unreadable.
   */
  private void checkStaging(boolean mayWrite) {
    if (mayWrite) {
      String name = "_tableferry-probe-" + UUID.randomUUID();
      store.delete(name);
      store.upload(name).commit();
      store.delete(name);
    }
  }

  @Override
  public Profile profile() {
    return new Profile("Parquet files", Storage.IMMUTABLE);
  }

  @Override
  public TargetInventory inventory() {
    return new LakeInventory(store, ledgerFolder);
  }

  @Override
  public TableName canonical(TableName table) {
    return FolderNames.canonical(table);
  }

  @Override
  public boolean exists(TableName table) {
    return !filesOf(table).isEmpty();
  }

  /**
   * A folder has no object ID, so this returns the ID that this migration's last publish recorded.
   * Empty if any file of that publish is gone or has another size.
   */
  @Override
  public Optional<String> idOf(TableName table) {
    if (isWork(table)) {
      return Optional.empty();
    }
    Map<String, Long> sizes =
        filesOf(table).stream().collect(Collectors.toMap(StoredFile::name, StoredFile::size));
    List<TableCopy> own =
        history(table).stream()
            .filter(copy -> copy.owner().equals(migration.qualifiedName()))
            .toList();
    return TableCopy.lastPublished(own)
        .filter(
            copy ->
                ledger.swapOf(copy).orElseThrow().files().stream()
                    .allMatch(file -> sizes.getOrDefault(file.to(), -1L) == file.size()))
        .map(copy -> requireNonNull(copy.proof()).tableId());
  }

  @Override
  public Optional<LiveTable> describe(TableName table) {
    TableFolder folder = TableFolder.of(store, table);
    if (folder.files().stream().anyMatch(FolderPublisher::isMarker)
        && history(table).stream().anyMatch(copy -> copy.state() == TableCopy.State.Verified)) {
      throw new MigrationException(
          Reason.ServerBusy,
          "its publish is under way or was interrupted. Run the migration to finish it.");
    }
    WriteMode mode = migration.spec().target().mode();
    // On a schedule, Create may replace the table, so it must refuse non-Parquet files too.
    boolean mayReplace = mode == WriteMode.Create && migration.scheduledAt() != null;
    return folder.files().isEmpty()
        ? Optional.empty()
        : Optional.of(folder.describe(mayReplace ? WriteMode.Replace : mode));
  }

  private List<TableCopy> history(TableName table) {
    return ledger.history(LedgerKeys.ofTable(canonical(table)));
  }

  @Override
  public boolean hasRows(TableName table) {
    return TableFolder.of(store, table).hasRows();
  }

  @Override
  public TargetTypes types() {
    return new LakeTypes();
  }

  @Override
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    return LakeRules.problemsWith(columns);
  }

  @Override
  public TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    if (migration.source().type().has(Trait.Files)) {
      LakeRules.requireApartFromSources(
          migration, FileStore.open(migration.source(), secrets), store, plan);
    }
    if (plan.intoLiveTable()) {
      // An existing table may get new columns, so check their names as for a new table.
      List<String> problems = problemsWithCreating(plan.target(), plan.targetColumns());
      if (!problems.isEmpty()) {
        throw new MigrationException(Reason.TargetIncompatible, problems.get(0));
      }
    }

    return plan;
  }

  /** Checks nothing: files have no keys, and a missing permission shows only when it is needed. */
  @Override
  public TableCreator creator() {
    return new TableCreator() {};
  }

  @Override
  public List<String> statementsFor(TablePlan plan) {
    return List.of();
  }

  /** There is nothing to fence, since a frozen worker holds no lock on files. */
  @Override
  public void fence(SessionTag tag) {}

  /** Returns the size of the largest row group, since a reader keeps a whole one in memory. */
  @Override
  public long largestRow(TableName table, List<Column> columns) {
    return filesOf(table).stream()
        .flatMap(file -> TableFolder.open(store, file).rowGroups().stream())
        .mapToLong(group -> group.getTotalByteSize())
        .max()
        .orElse(0);
  }

  @Override
  public List<Supplier<RowReader>> readBack(TableName table, List<Column> columns, int maxSlices) {
    return filesOf(table).stream()
        .<Supplier<RowReader>>map(
            file ->
                () ->
                    TableFolder.open(store, file).read(columns.stream().map(Column::name).toList()))
        .toList();
  }

  @Override
  public long count(TableName table) {
    return filesOf(table).stream()
        .mapToLong(file -> TableFolder.open(store, file).rowCount())
        .sum();
  }

  @Override
  public void close() {}

  /** Whether the name is a work table's. Here that means the files of a copy's partitions. */
  private boolean isWork(TableName table) {
    return table.schema().equals(ledgerSchema)
        && table.name().startsWith(TableCopy.WORK_TABLE_PREFIX);
  }

  List<StoredFile> filesOf(TableName table) {
    return isWork(table)
        ? ledger
            .stagedFiles(table.name().substring(TableCopy.WORK_TABLE_PREFIX.length()))
            .claimedFiles()
        : TableFolder.of(store, table).files();
  }
}
