package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import io.tableferry.worker.support.jdbc.write.ChangeRows;
import io.tableferry.worker.support.jdbc.write.SqlApplier;
import io.tableferry.worker.support.jdbc.write.StageLimits;
import io.tableferry.worker.support.staging.BatchFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Applies changes to Synapse or Fabric. See docs/internals/cdc.md#synapse-and-fabric. */
final class WarehouseApplier extends SqlApplier {
  private static final int ENTRIES_PER_STATEMENT = 100;

  private final WarehouseTarget target;
  private final ApplierDialect engine;

  private final WorkTables tables;
  private final StageLoader loader;

  /** The staging tables that this writer has created and not yet dropped. */
  private final List<TableName> made = new ArrayList<>();

  private boolean uploaded;
  private @Nullable Claim current;
  private long batch;

  /** One worker's turn to write the sync. Its tables and files are named after {@code writer}. */
  private record Claim(String writer, String syncId) {}

  WarehouseApplier(WarehouseTarget target, ApplierDialect engine, Migration migration) {
    super(target, migration);
    this.target = target;
    this.engine = engine;
    String schema = target.ledgerSchema();
    String prefix = TableCopy.WORK_TABLE_PREFIX + "sync_" + syncKey + "_";
    this.tables = new WorkTables(session, target.catalog, schema, schema, prefix);
    this.loader = new StageLoader(session, target, engine);
  }

  @Override
  public List<String> problems() {
    return engine.problems();
  }

  @Override
  protected Optional<LiveTable> describe(TableName table) {
    return engine.describe(table);
  }

  @Override
  protected StageLimits stageLimits() {
    return engine.stageLimits();
  }

  @Override
  public Map<String, String> entries() {
    return syncTable.entries();
  }

  @Override
  public void claim(long startedAt) {
    syncTable.createIfMissing();
    target.fence(tag(startedAt));
    // List first: if this worker froze and listed later, it would drop a later worker's tables.
    Leftovers left = listLeftovers();
    Claim claimed =
        new Claim(SyncTable.randomId(), syncTable.id().orElseThrow(syncTable::superseded));
    engine.transact(List.of(syncTable.claiming(claimed.writer(), startedAt)));
    if (syncTable.lastBatchOf(claimed.writer()).isEmpty()) {
      throw syncTable.superseded();
    }
    current = claimed;
    batch = 0;
    remove(left);
  }

  @Override
  public void commit(List<TableChanges> changes, Map<String, String> entries) {
    Claim own = requireNonNull(current, "the sync was not claimed");

    batch++;
    try {
      sweep(own);
      List<String> problems = changes.isEmpty() ? List.of() : engine.problems();
      if (!problems.isEmpty()) {
        throw new MigrationException(Reason.TargetIncompatible, problems.get(0));
      }
      List<StageScript> staged = new ArrayList<>();
      for (TableChanges table : changes) {
        String name = own.writer() + "_" + batch + "_" + staged.size();
        staged.add(about(table, () -> stage(own, table, name)));
      }
      apply(own, staged, entries);
    } catch (MigrationException | TableFailure e) {
      // A later worker ends this session and drops its tables, which can cause any kind of error.
      throw isSuperseded(own) ? syncTable.superseded() : e;
    } finally {
      try {
        sweep(own);
      } catch (MigrationException e) {
        // A failed cleanup does not affect this batch. The next batch retries and reports it.
      }
    }
  }

  private boolean isSuperseded(Claim own) {
    session.close(); // The session may be broken, or in the middle of a load.
    try {
      return syncTable.lastBatchOf(own.writer()).isEmpty();
    } catch (MigrationException e) {
      return false; // The caller's original error is more useful than this one.
    }
  }

  private StageScript stage(Claim own, TableChanges changes, String name) {
    List<Column> copied = copiedColumns(changes, requireFit(changes));
    TableName table = new TableName(target.ledgerSchema(), tables.prefix() + name);
    ChangeStagingTable stage =
        new ChangeStagingTable(changes, table, copied, ChangeRows.columns(changes, copied, target));
    List<Integer> kept = List.of();
    if (stage.hasRows()) {
      ChangeRows loaded =
          loader.load(
              stage,
              (fields, rows) -> {
                uploaded = true;
                return files(own.syncId()).write(name, fields, rows);
              },
              made::add);
      kept =
          IntStream.range(0, copied.size())
              .filter(place -> loaded.keptIn(place) > 0)
              .boxed()
              .toList();
    }
    return new StageScript(dialect, engine, target.label(), stage, kept);
  }

  private void apply(Claim own, List<StageScript> staged, Map<String, String> entries) {
    TransactionScript script = script(own, staged);
    store(script, entries);
    Optional<MigrationException> refusal = send(script);
    if (refusal.isPresent()) {
      throw blame(own, staged, refusal.get());
    }
    // Trust the batch number in the table, and not the driver's report of success.
    if (syncTable.lastBatchOf(own.writer()).orElseThrow(syncTable::superseded) != batch) {
      throw new MigrationException(
          Reason.ServerBusy,
          "the warehouse rolled a batch back without an error. It is sent again.");
    }
  }

  /** Stores the sync's entries. A script has no parameters, and Synapse's VALUES takes one row. */
  private void store(TransactionScript script, Map<String, String> entries) {
    String table = syncTable.quoted();
    for (List<String> names : Iterables.partition(entries.keySet(), ENTRIES_PER_STATEMENT)) {
      StringJoiner delete =
          new StringJoiner(", ", "DELETE FROM " + table + " WHERE entry_name IN (", ")");
      StringJoiner rows = new StringJoiner(" UNION ALL ");
      for (String name : names) {
        delete.add("N" + Dialect.string(name));
        rows.add(
            "SELECT CAST(N%s AS nvarchar(32)), CAST(N%s AS nvarchar(max))"
                .formatted(
                    Dialect.string(name), Dialect.string(requireNonNull(entries.get(name)))));
      }
      script.add(delete.toString());
      script.add("INSERT INTO " + table + " (entry_name, entry_text) " + rows);
    }
  }

  private TransactionScript script(Claim own, List<StageScript> staged) {
    TransactionScript script = new TransactionScript();
    // A worker that tries to replace this one waits for this update, or conflicts with it.
    script.add(
        "UPDATE %s SET batch_no = %d WHERE writer_id = '%s'"
            .formatted(syncTable.quoted(), batch, own.writer()));
    script.stopIf(
        "SELECT 1 FROM (SELECT COUNT(*) AS total, COUNT(CASE WHEN writer_id = '%s' THEN 1 END) AS own FROM %s%s) heads WHERE own = 0 OR own <> total"
            .formatted(own.writer(), syncTable.quoted(), SyncTable.HEAD),
        syncTable::superseded);
    staged.forEach(table -> table.addTo(script));
    return script;
  }

  /** Returns a permanent error from the server. A failed check or a transient error is thrown. */
  private Optional<MigrationException> send(TransactionScript script) {
    try {
      engine.transact(script.statements());
      return Optional.empty();
    } catch (MigrationException e) {
      RuntimeException known = script.failedCheck(e).orElse(e.reason().isTransient() ? e : null);
      if (known != null) {
        throw known;
      }
      return Optional.of(engine.explain(e));
    }
  }

  /** The error names no table, so this finds it by trying each table alone and rolling back. */
  private RuntimeException blame(Claim own, List<StageScript> staged, MigrationException refusal) {
    if (staged.size() == 1) {
      return new TableFailure(staged.get(0).changes(), refusal.failure());
    }
    for (StageScript table : staged) {
      TransactionScript trial = script(own, List.of(table));
      trial.stopIf("SELECT 1", TrialPassed::new);
      try {
        return new TableFailure(table.changes(), send(trial).orElseThrow().failure());
      } catch (TrialPassed e) {
        // This table is not the cause.
      }
    }
    return refusal;
  }

  /** Means that a table's statements worked in {@link #blame}. Raising it rolls them back. */
  private static final class TrialPassed extends RuntimeException {}

  private void sweep(Claim own) {
    while (!made.isEmpty()) {
      tables.drop(made.get(0));
      made.remove(0);
    }
    if (uploaded) {
      files(own.syncId()).deleteAll(own.writer());
      uploaded = false;
    }
  }

  @Override
  public List<String> leftovers() {
    List<String> left = new ArrayList<>(tables.describe());
    stagedFiles().forEach(file -> left.add("staged file " + file));
    return left;
  }

  @Override
  public void discard() {
    Leftovers left = listLeftovers();
    if (current != null && syncTable.lastBatchOf(current.writer()).isEmpty()) {
      sweep(current); // All other tables and files belong to a later worker.
    } else {
      target.fence(new SessionTag(syncKey, 0, SessionTag.Role.Discard, 0, 0));
      remove(left);
    }
  }

  /** The staging tables and files of all writers of this sync, as listed at one time. */
  private record Leftovers(List<TableName> tables, List<String> files) {}

  private Leftovers listLeftovers() {
    return new Leftovers(tables.all(), stagedFiles());
  }

  private List<String> stagedFiles() {
    return target.hasStaging()
        ? syncTable.id().map(id -> files(id).all()).orElse(List.of())
        : List.of();
  }

  private void remove(Leftovers left) {
    for (TableName table : left.tables()) {
      engine.endLoadsOf(table);
      tables.drop(table);
    }
    left.files().forEach(file -> target.store().delete(file));
    made.clear();
    uploaded = false;
  }

  private BatchFiles files(String syncId) {
    return new BatchFiles(target.store(), syncId);
  }
}
