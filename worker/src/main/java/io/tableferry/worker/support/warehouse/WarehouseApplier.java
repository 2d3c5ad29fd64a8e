package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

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
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import io.tableferry.worker.support.jdbc.write.ChangeRows;
import io.tableferry.worker.support.jdbc.write.SqlApplier;
import io.tableferry.worker.support.jdbc.write.StageLimits;
import io.tableferry.worker.support.staging.BatchFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A pool or a Fabric warehouse as a sync writes it. See docs/internals/cdc.md#synapse-and-fabric.
 */
final class WarehouseApplier extends SqlApplier {
  private static final int ENTRIES_PER_STATEMENT = 100;

  private final WarehouseTarget target;
  private final ApplierDialect engine;
  private final String ledgerSchema;
  private final WorkTables tables;
  private final StageLoader loader;

  /** This writer's tables that may still be there. */
  private final List<TableName> made = new ArrayList<>();

  private boolean uploaded;
  private @Nullable Term term;
  private long batch;

  /**
   * One claim. All that it makes has its writer in its name, so it can reach nothing of another's.
   */
  private record Term(String writer, String syncId) {}

  WarehouseApplier(WarehouseTarget target, ApplierDialect engine, Migration migration) {
    super(target, migration);
    this.target = target;
    this.engine = engine;
    this.ledgerSchema = migration.spec().target().ledgerSchema();
    this.tables =
        new WorkTables(
            session,
            target.catalog,
            ledgerSchema,
            ledgerSchema,
            TableCopy.WORK_TABLE_PREFIX + "sync_" + syncKey + "_");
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
    // Listed first, so that a claimer who is frozen afterwards removes nothing of its successor's.
    Remains remains = remains();
    Term claimed =
        new Term(SyncTable.randomId(), syncTable.id().orElseThrow(syncTable::superseded));
    engine.transact(List.of(syncTable.claiming(claimed.writer(), startedAt)));
    if (syncTable.lastBatchOf(claimed.writer()).isEmpty()) {
      throw syncTable.superseded();
    }
    term = claimed;
    batch = 0;
    remove(remains);
  }

  @Override
  public void commit(List<TableChanges> changes, Map<String, String> entries) {
    Term own = requireNonNull(term, "the sync was not claimed");

    batch++;
    try {
      sweep(own);
      if (!changes.isEmpty()) {
        engine.problems().stream()
            .findFirst()
            .ifPresent(
                problem -> {
                  throw new MigrationException(Reason.TargetIncompatible, problem);
                });
      }
      List<StageScript> staged = new ArrayList<>();
      for (TableChanges table : changes) {
        String name = own.writer() + "_" + batch + "_" + staged.size();
        staged.add(about(table, () -> stage(own, table, name)));
      }
      apply(own, staged, entries);
    } catch (MigrationException | TableFailure e) {
      // A successor ends this session and drops its tables, which shows as any error.
      throw isSuperseded(own) ? syncTable.superseded() : e;
    } finally {
      try {
        sweep(own);
      } catch (MigrationException e) {
        // That says nothing of this batch. The next one tries again first, and reports it.
      }
    }
  }

  private boolean isSuperseded(Term own) {
    session.close(); // it may be broken, or in the middle of a load
    try {
      return syncTable.lastBatchOf(own.writer()).isEmpty();
    } catch (MigrationException e) {
      return false; // the first error says more
    }
  }

  private StageScript stage(Term own, TableChanges changes, String name) {
    List<Column> copied = copiedColumns(changes, requireFit(changes));
    ChangeStagingTable stage =
        new ChangeStagingTable(
            changes,
            new TableName(ledgerSchema, tables.prefix() + name),
            copied,
            ChangeRows.columns(changes, copied, target));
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

  private void apply(Term own, List<StageScript> staged, Map<String, String> entries) {
    TransactionScript script = script(own, staged);
    store(script, entries);
    Optional<MigrationException> refusal = send(script);
    if (refusal.isPresent()) {
      throw blame(own, staged, refusal.get());
    }
    // The record decides, and not the driver's word that all went well.
    if (syncTable.lastBatchOf(own.writer()).orElseThrow(syncTable::superseded) != batch) {
      throw new MigrationException(
          Reason.ServerBusy,
          "the warehouse rolled a batch back without an error. It is sent again.");
    }
  }

  /** A script has no parameters, and a pool takes only one row in VALUES. */
  private void store(TransactionScript script, Map<String, String> entries) {
    String table = syncTable.quoted();
    for (List<Map.Entry<String, String>> some :
        Iterables.partition(entries.entrySet(), ENTRIES_PER_STATEMENT)) {
      script.add(
          some.stream()
              .map(entry -> "N" + Literals.string(entry.getKey()))
              .collect(joining(", ", "DELETE FROM " + table + " WHERE entry_name IN (", ")")));
      script.add(
          some.stream()
              .map(
                  entry ->
                      "SELECT CAST(N%s AS nvarchar(32)), CAST(N%s AS nvarchar(max))"
                          .formatted(
                              Literals.string(entry.getKey()), Literals.string(entry.getValue())))
              .collect(
                  joining(
                      " UNION ALL ", "INSERT INTO " + table + " (entry_name, entry_text) ", "")));
    }
  }

  private TransactionScript script(Term own, List<StageScript> staged) {
    TransactionScript script = new TransactionScript();
    // A claim that overlaps the batch waits for this update, or conflicts with it.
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

  /** Returns a permanent refusal by the server. Throws a failed check or a transient error. */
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

  /** An error does not say which statement of a request it ended, so each table is tried alone. */
  private RuntimeException blame(Term own, List<StageScript> staged, MigrationException refusal) {
    if (staged.size() == 1) {
      return new TableFailure(staged.get(0).changes(), refusal.failure());
    }
    for (StageScript table : staged) {
      TransactionScript trial = script(own, List.of(table));
      trial.stopIf("SELECT 1", TrialPassed::new);
      try {
        return new TableFailure(table.changes(), send(trial).orElseThrow().failure());
      } catch (TrialPassed e) {
        // Not this one.
      }
    }
    return refusal;
  }

  /** Ends a transaction that is only tried. */
  private static final class TrialPassed extends RuntimeException {}

  private void sweep(Term own) {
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
    Remains remains = remains();
    if (term != null && syncTable.lastBatchOf(term.writer()).isEmpty()) {
      sweep(term); // the rest is a successor's
    } else {
      target.fence(new SessionTag(syncKey, 0, SessionTag.Role.Discard, 0, 0));
      remove(remains);
    }
  }

  /** What this sync's writers have, at one moment. */
  private record Remains(List<TableName> tables, List<String> files) {}

  private Remains remains() {
    return new Remains(tables.all(), stagedFiles());
  }

  private List<String> stagedFiles() {
    return target.hasStaging()
        ? syncTable.id().map(id -> files(id).all()).orElse(List.of())
        : List.of();
  }

  private void remove(Remains remains) {
    for (TableName table : remains.tables()) {
      engine.endLoadsOf(table);
      tables.drop(table);
    }
    remains.files().forEach(file -> target.store().delete(file));
    made.clear();
    uploaded = false;
  }

  private BatchFiles files(String syncId) {
    return new BatchFiles(target.store(), syncId);
  }
}
