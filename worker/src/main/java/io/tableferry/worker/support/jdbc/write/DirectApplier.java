package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to PostgreSQL or SQL Server. All rows are first loaded into temporary tables
 * (stages) and verified, so that the live tables are locked only briefly. See
 * docs/internals/cdc.md#applying-a-batch.
 */
public abstract class DirectApplier extends SqlApplier {
  private static final int MAX_INSPECTIONS = 3;

  private final DirectTarget target;
  private final LiveWriter writer;
  private final LegacySyncRows legacy;
  private final String action = dialect.quote(ChangeRows.ACTION);
  private final String writerId = SyncTable.randomId();
  private final Map<String, Inspected> inspected = new HashMap<>();
  private @Nullable SessionTag tag;
  private @Nullable Connection connection;
  private List<String> notes = List.of();
  private TempTables stages = new TempTables(this);

  /** A live table that passed {@link #requireFit}, and a fingerprint of its DDL before then. */
  private record Inspected(
      long epoch, List<String> definition, LiveTable live, List<Column> copied) {}

  /** A table's changes, loaded into a temporary table and ready to be applied. */
  private record Staged(
      TableChanges changes, Inspected table, TempTables.Stage stage, ChangeRows rows) {}

  /** Thrown when a live table was altered after {@link #requireFit} checked it. */
  private static final class Altered extends RuntimeException {}

  protected DirectApplier(DirectTarget target, Migration migration, LiveWriter writer) {
    super(target, migration);
    this.target = target;
    this.writer = writer;
    this.legacy = new LegacySyncRows(target, owner);
  }

  /** The name in SQL of a temporary table. */
  protected abstract String quoteStage(String name);

  /**
   * How much deleted data a temporary table may keep. Each TRUNCATE bloats PostgreSQL's catalog.
   */
  protected long maxDeadBytes() {
    return 1 << 20;
  }

  protected abstract void load(String stage, List<Column> columns, RowReader rows);

  protected abstract RowReader read(String stage, List<Column> columns);

  /** A fingerprint of all that {@link #requireFit} checks, read in one query. */
  protected abstract List<String> definition(TableName table);

  /** Locks the table against DDL, and against reads that would see only part of the batch. */
  protected abstract void lock(TableName table, LiveTable live);

  /** A DELETE of the live rows (alias l) that match a staged row (alias w). */
  protected abstract String delete(String live, String stage, long stagedRows, String condition);

  /** An UPDATE that copies a column from the live rows (alias l) to the staged rows (alias w). */
  protected abstract String fill(String live, String stage, String column, String condition);

  @Override
  public Map<String, String> entries() {
    // Read the table of earlier releases first, or entries that are being moved could be missed.
    Map<String, String> unmoved = legacy.entries();
    Map<String, String> entries = syncTable.entries();
    return entries.isEmpty() ? unmoved : entries;
  }

  @Override
  public void claim(long startedAt) {
    tag = tag(startedAt);
    connection = null;
    attach();
    syncTable.createIfMissing();
    if (!legacy.fence(startedAt) || session.execute(syncTable.claiming(writerId, startedAt)) != 1) {
      throw syncTable.superseded();
    }
    if (!legacy.isMoved()) {
      session.runInTransaction(this::moveLegacyEntries);
    }
  }

  private void moveLegacyEntries() {
    writer.begin();
    syncTable.fence(writerId);
    syncTable.store(entries());
    legacy.markMoved();
  }

  /** After a reconnect, ends the old session and forgets its temporary tables, which are gone. */
  private void attach() {
    Connection current = session.call(open -> open);
    if (!current.equals(connection)) {
      target.fence(requireNonNull(tag, "the sync has not been claimed"));
      connection = current;
      stages = new TempTables(this);
    }
  }

  @Override
  public void commit(List<TableChanges> tables, Map<String, String> newEntries) {
    CheckRemovals checks = new CheckRemovals(target);
    int inspections = 0;
    while (inspections < MAX_INSPECTIONS) {
      session.forgetError();
      try {
        if (tryCommit(tables, newEntries, checks)) {
          notes = checks.notes();
          return;
        }
        inspections++;
      } catch (TableFailure e) {
        if (!about(e.table(), () -> target.addMissingDefault(e.table().table()))
            && !checks.add(e.table().table(), session.latestError(), e)) {
          throw e;
        }
      }
    }
    throw new MigrationException(Reason.ServerBusy, "target tables keep being altered.");
  }

  @Override
  public List<String> notesOnLastCommit() {
    return notes;
  }

  /** Returns false, and changes nothing, if a table was altered and must be inspected again. */
  private boolean tryCommit(
      List<TableChanges> tables, Map<String, String> newEntries, CheckRemovals checks) {
    try {
      attach();
      stages.trim(tables.size());
      // All writers lock tables in the same order, so they wait for each other and do not deadlock.
      List<Staged> staged =
          tables.stream()
              .sorted(Comparator.comparing(changes -> changes.copy().tableKey()))
              .map(changes -> about(changes, () -> stage(changes)))
              .toList();
      Map<TableName, LockWaits.Mode> written = new HashMap<>();
      tables.forEach(changes -> written.put(changes.table(), LockWaits.Mode.ROW_EXCLUSIVE));
      checks.tables().forEach(table -> written.put(table, LockWaits.Mode.ACCESS_EXCLUSIVE));
      return session
          .lockWaits()
          .attempt(written, () -> session.inTransaction(() -> apply(staged, newEntries, checks)));
    } catch (RuntimeException e) {
      session.close(); // This also drops the temporary tables.
      if (e instanceof Altered) {
        inspected.clear();
        return false;
      }
      throw e;
    }
  }

  private boolean apply(List<Staged> staged, Map<String, String> newEntries, CheckRemovals checks) {
    writer.begin();
    syncTable.fence(writerId);
    if (!staged.isEmpty()) {
      // Locks only tables that lose a check: apply locks each other table in turn.
      session
          .lockWaits()
          .lock(Maps.toMap(checks.tables(), table -> LockWaits.Mode.ACCESS_EXCLUSIVE));
    }
    checks.drop();
    staged.forEach(table -> about(table.changes(), () -> apply(table)));
    checks.finish();
    syncTable.store(newEntries);
    return true;
  }

  private Staged stage(TableChanges changes) {
    Inspected table = inspect(changes);
    List<Column> columns = ChangeRows.columns(changes, table.copied(), target);
    TempTables.Stage stage = stages.of(changes, columns);
    ChangeRows rows = new ChangeRows(changes, columns);
    try (rows) {
      load(stage.name, columns, rows);
    }
    rows.requireSame(() -> read(stage.name, columns));
    return new Staged(changes, table, stage, rows);
  }

  private Inspected inspect(TableChanges changes) {
    TableCopy copy = changes.copy();
    Inspected table = inspected.get(copy.tableKey());
    if (table == null || table.epoch() != copy.epoch()) {
      requireLatest(changes);
      List<String> definition = definition(changes.table());
      LiveTable live = requireFit(changes);
      table = new Inspected(copy.epoch(), definition, live, copiedColumns(changes, live));
      inspected.put(copy.tableKey(), table);
    }
    return table;
  }

  private boolean apply(Staged staged) {
    TableChanges changes = staged.changes();
    ChangeRows rows = staged.rows();
    List<Column> copied = staged.table().copied();
    lock(changes.table(), staged.table().live());
    if (!definition(changes.table()).equals(staged.table().definition())) {
      throw new Altered();
    }
    requireLatest(changes);
    String live = staged.table().live().ownRows(dialect.quote(changes.table()));
    for (int column = 0; column < copied.size(); column++) {
      if (rows.keptIn(column) > 0) {
        keep(staged, live, column);
      }
    }
    String stage = staged.stage().quoted;
    String sameKey = sameKey(staged, part -> copied.get(changes.key().get(part)).name());
    long stagedRows = rows.writes() + rows.deletes();
    session.execute(
        changes.truncated() ? "DELETE FROM " + live : delete(live, stage, stagedRows, sameKey));
    MergeSpec replace = new MergeSpec(WriteMode.Replace, List.of(), List.of());
    long inserted =
        writer.insert(
            changes.table(),
            new LiveTableWrite(
                changes.table(), replace, copied, staged.table().live(), true, false),
            "SELECT %s FROM %s WHERE %s <> '%s'"
                .formatted(dialect.columnList(copied), stage, action, TableChanges.DELETE));
    if (inserted != rows.writes()) {
      throw new MigrationException(
          Reason.TargetIncompatible,
          "the target table took %d of %d changed rows, so it was left as it was. Look for an index that ignores duplicates."
              .formatted(inserted, rows.writes()));
    }
    session.execute(staged.stage().emptying(rows));
    return true;
  }

  /** Copies values that the source did not send from the live rows, before those are deleted. */
  private void keep(Staged staged, String live, int column) {
    String name = staged.table().copied().get(column).name();
    String condition =
        "%s AND SUBSTRING(w.%s, %d, 1) = '1'"
            .formatted(sameKey(staged, ChangeRows::oldKey), action, column + 2);
    String update = fill(live, staged.stage().quoted, dialect.quote(name), condition);
    long missing = staged.rows().keptIn(column) - session.execute(update);
    if (missing != 0) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table lacks %d rows whose column %s the source has left unchanged, and so does not send. Let nothing else write the table, and give it a new reload value."
              .formatted(missing, name));
    }
  }

  private String sameKey(Staged staged, IntFunction<String> stagedName) {
    List<String> conditions = new ArrayList<>();
    for (int position : staged.changes().key()) {
      Column column = staged.table().copied().get(position);
      String right = "w." + dialect.quote(stagedName.apply(conditions.size()));
      conditions.add(writer.sameValue(column, "l." + dialect.quote(column.name()), right));
    }
    return String.join(" AND ", conditions);
  }

  /** Temporary tables disappear with their connection, so nothing is left. */
  @Override
  public List<String> leftovers() {
    return List.of();
  }

  @Override
  public void discard() {
    session.close();
  }
}
