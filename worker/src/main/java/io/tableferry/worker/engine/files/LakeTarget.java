package io.tableferry.worker.engine.files;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.api.TableSelector;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Failure;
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
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TargetCatalog;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TargetPlanner;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Writes each table as a folder of Parquet files. docs/lake.md gives the protocol. */
public final class LakeTarget
    implements Target, TargetCatalog, TargetTypes, TargetPlanner, PartitionStore, Publisher {
  private final Migration migration;
  private final Secrets secrets;
  private final FileStore store;
  private final String ledgerSchema;
  private final String ledgerFolder;
  private final FileLedger ledger;
  private final FolderPublisher publisher;

  public LakeTarget(Migration migration, Secrets secrets) {
    LakeRules.requireNoSql(migration);
    this.migration = migration;
    this.secrets = secrets;
    this.store = FileStore.open(migration.target(), secrets);
    this.ledgerSchema = migration.spec().target().ledgerSchema();
    this.ledgerFolder = FolderNames.ofLedger(ledgerSchema);
    this.ledger = new FileLedger(store, ledgerFolder);
    this.publisher = new FolderPublisher(store, ledger);
  }

  @Override
  public TargetCatalog catalog() {
    return this;
  }

  @Override
  public TargetTypes types() {
    return this;
  }

  @Override
  public TargetPlanner planner() {
    return this;
  }

  @Override
  public PartitionStore partitions() {
    return this;
  }

  @Override
  public Publisher publisher() {
    return this;
  }

  @Override
  public Ledger ledger() {
    return ledger;
  }

  /** A publish that could not delete would stop with the table unreadable. */
  @Override
  public void checkStaging(boolean mayWrite) {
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
   * A folder has no ID, so it is the table that this migration last published while it has all of
   * that copy's files.
   */
  @Override
  public Optional<String> idOf(TableName table) {
    if (isWork(table)) {
      return Optional.empty();
    }
    Map<String, Long> sizes =
        filesOf(table).stream().collect(Collectors.toMap(StoredFile::name, StoredFile::size));
    return history(table).stream()
        .filter(
            copy ->
                copy.state() == TableCopy.State.Published
                    && copy.owner().equals(migration.qualifiedName()))
        .reduce((older, newer) -> newer)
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
          "its publish is under way or was cut short. Run the migration to finish it.");
    }
    WriteMode mode = migration.spec().target().mode();
    // Under a schedule Create may replace, and must not take files that are no part of the table.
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
  public Optional<Column> columnFor(Column source, TypeTable sourceTypes) {
    return Optional.of(LakeTypes.columnFor(source));
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return LakeTypes.declared(name, declaration);
  }

  @Override
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    return LakeRules.obstaclesIn(columns);
  }

  @Override
  public TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    if (migration.source().type().has(Trait.Files)) {
      LakeRules.requireApartFromSources(
          migration, FileStore.open(migration.source(), secrets), store, plan);
    }
    if (plan.intoLiveTable()) {
      // It gets new columns too.
      List<String> obstacles = problemsWithCreating(plan.target(), plan.targetColumns());
      if (!obstacles.isEmpty()) {
        throw new MigrationException(
            Reason.TargetIncompatible, "the target table " + obstacles.get(0) + ".");
      }
    }

    return plan;
  }

  @Override
  public TableCreator creator() {
    return new LakeCreator();
  }

  @Override
  public List<String> statementsFor(TablePlan plan) {
    return List.of();
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    return LakeTypes.limitsOf(column.type());
  }

  /** A frozen worker holds nothing here. */
  @Override
  public void fence(SessionTag tag) {}

  /** Folders come with their first file. */
  @Override
  public void prepare(TableCopy copy) {}

  @Override
  public boolean holdsRowsOf(TableCopy copy) {
    return staged(copy).intact();
  }

  @Override
  public Map<Integer, Receipt> receipts(TableCopy copy) {
    return staged(copy).receipts();
  }

  @Override
  public Optional<Receipt> receipt(TableCopy copy, int partition) {
    return staged(copy).receipt(partition);
  }

  @Override
  public Receipt load(TableCopy copy, int partition, RowReader rows, Supplier<Receipt> receipt) {
    requireCopying(copy);
    try {
      return staged(copy)
          .stage(partition, LakeTypes.fields(copy.plan().targetColumns()), rows, receipt);
    } finally {
      // Whatever became of the upload, it may have come after the folder was deleted.
      requireCopying(copy);
    }
  }

  private void requireCopying(TableCopy copy) {
    TableCopy current = ledger.reload(copy);
    if (current.state() != TableCopy.State.Copying) {
      if (!current.unfinished()) {
        staged(copy).delete();
      }
      throw Ledger.lostRace();
    }
  }

  /** A reader holds up to a row group. */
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
  public Optional<TableName> loadedTable(TableCopy copy) {
    return Optional.of(
        new TableName(ledgerSchema, TableCopy.WORK_TABLE_PREFIX + copy.plan().nonce()));
  }

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    return new Attempt() {
      @Override
      public TableName gather() {
        check.recheckLiveTable();
        return loadedTable(copy).orElseThrow();
      }

      @Override
      public VerificationResult prepare(VerificationResult verified) {
        return verified;
      }

      @Override
      public MigrationException failed(MigrationException e) {
        // A retry must not resume with a damaged file.
        if (e.reason() == Reason.UnreadableFile
            && e.failure().message().startsWith(staged(copy).folder())) {
          ledger.abandon(
              copy,
              new Failure(
                  Reason.VerificationFailed,
                  "a staged file is damaged, so it was not published. Retry to copy it again."));
        }
        // Another publisher may have taken the files away.
        return ledger.reload(copy).state() == TableCopy.State.Verified ? Ledger.lostRace() : e;
      }
    };
  }

  @Override
  public void publish(List<Verified> tables) {
    for (Verified table : tables) {
      TableCopy verified = table.copy().verified(table.proof());
      publisher.rollForward(verified, commit(verified, table.check()));
      if (ledger.reload(verified).state() != TableCopy.State.Published) {
        throw Ledger.lostRace();
      }
    }
  }

  private FolderSwap commit(TableCopy verified, LiveTableCheck check) {
    try {
      // Listed before the check, so that no file is deleted which that has not seen.
      List<StoredFile> present = filesOf(verified.plan().target());
      check.recheckLiveTable();
      StagedFiles staged = staged(verified);
      List<StoredFile> rows = staged.claimedFiles();
      // After the listing: claims are only ever deleted, so none was missing from it.
      if (staged.receipts().size() != verified.plan().partitions().count()) {
        throw Ledger.lostRace();
      }
      FolderSwap swap = publisher.prepare(verified, staged.folder(), rows, present);
      ledger.commit(verified, swap);
      return swap;
    } catch (MigrationException e) {
      requireCopying(verified);
      throw e.about(verified.plan().target());
    }
  }

  @Override
  public void recover(TableCopy copy) {
    publisher.rollForward(copy, ledger.swapOf(copy).orElseThrow());
  }

  @Override
  public void discard(TableCopy copy) {
    TableCopy current = ledger.reload(copy);
    if (current.unfinished()) {
      throw Ledger.lostRace();
    }
    staged(copy).delete();
    if (current.state() == TableCopy.State.Abandoned) {
      ledger.swapOf(copy).ifPresent(publisher::takeBack);
    }
  }

  @Override
  public List<String> leftovers(TableCopy copy) {
    StagedFiles staged = staged(copy);
    int files = store.list(staged.folder()).size();
    return files == 0
        ? List.of()
        : List.of(files + (files == 1 ? " file in " : " files in ") + store.url(staged.folder()));
  }

  @Override
  public void close() {}

  /** A copy's claimed files serve as its work table. */
  private boolean isWork(TableName table) {
    return table.schema().equals(ledgerSchema)
        && table.name().startsWith(TableCopy.WORK_TABLE_PREFIX);
  }

  private List<StoredFile> filesOf(TableName table) {
    return isWork(table)
        ? staged(table.name().substring(TableCopy.WORK_TABLE_PREFIX.length())).claimedFiles()
        : TableFolder.of(store, table).files();
  }

  private StagedFiles staged(TableCopy copy) {
    return staged(copy.plan().nonce());
  }

  private StagedFiles staged(String nonce) {
    return StagedFiles.toKeep(store, ledgerFolder + "staged/" + nonce);
  }
}
