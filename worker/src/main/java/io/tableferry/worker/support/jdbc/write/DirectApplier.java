package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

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
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import java.sql.Connection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to a {@link DirectTarget}. All rows are staged and verified first, so that the
 * transaction which locks the live tables never waits for one. See
 * docs/internals/cdc.md#applying-a-batch.
 */
public abstract class DirectApplier extends SqlApplier {
  private static final int MAX_INSPECTIONS = 3;

  private final DirectTarget target;
  private final LiveWriter writer;
  private final LegacySyncRows legacy;
  private final String writerId = SyncTable.randomId();
  private final Map<String, Inspected> inspected = new HashMap<>();
  private @Nullable SessionTag tag;
  private @Nullable Connection connection;
  private TempTables stages = new TempTables(this);

  /** A table that was found fit, and what its definition was just before. */
  private record Inspected(
      long epoch, List<String> definition, LiveTable live, List<Column> copied) {}

  /** A table's rows, ready to be applied. */
  private record Staged(
      TableChanges changes, Inspected table, TempTables.Stage stage, ChangeRows rows) {}

  /** A table is no longer as it was inspected. */
  private static final class Altered extends RuntimeException {}

  protected DirectApplier(DirectTarget target, Migration migration, LiveWriter writer) {
    super(target, migration);
    this.target = target;
    this.writer = writer;
    this.legacy = new LegacySyncRows(target, owner);
  }

  /** The name in SQL of a temporary table. */
  protected abstract String quoteStage(String name);

  protected abstract void load(String stage, List<Column> columns, RowReader rows);

  protected abstract RowReader read(String stage, List<Column> columns);

  /** In one query, texts that change whenever {@link #requireFit} might come to another end. */
  protected abstract List<String> definition(TableName table);

  /**
   * Until the transaction ends, keeps the table's definition as it is, and its readers from seeing
   * a part of the changes.
   */
  protected abstract void lock(TableName table, LiveTable live);

  /**
   * Deletes the rows of the live table, called l, that meet any of so many staged ones, called w.
   */
  protected abstract String delete(String live, String stage, long stagedRows, String condition);

  /** Sets a column of the staged rows, called w, to that of the live rows, called l. */
  protected abstract String fill(String live, String stage, String column, String condition);

  @Override
  public Map<String, String> entries() {
    // In this order, so that entries which another worker moves meanwhile are not missed.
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
    if (!legacy.entries().isEmpty()) {
      session.inTransaction(this::moveLegacyEntries);
    }
  }

  private boolean moveLegacyEntries() {
    writer.begin();
    syncTable.fence(writerId);
    syncTable.store(entries());
    legacy.deleteEntries();
    return true;
  }

  /** A new connection has no tag and no stages, and the server may not have missed the old one. */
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
    for (int tries = 1; !tryCommit(tables, newEntries); tries++) {
      if (tries == MAX_INSPECTIONS) {
        throw new MigrationException(Reason.ServerBusy, "target tables keep being altered.");
      }
    }
  }

  /** False, with nothing changed, if the tables must be inspected again. */
  private boolean tryCommit(List<TableChanges> tables, Map<String, String> newEntries) {
    try {
      attach();
      stages.trim(tables.size());
      // In one order, so that two migrations or a publish wait for each other and do not deadlock.
      List<Staged> staged =
          tables.stream()
              .sorted(Comparator.comparing(changes -> changes.copy().tableKey()))
              .map(changes -> about(changes, () -> stage(changes)))
              .toList();
      Map<TableName, LockWaits.Mode> written = new HashMap<>();
      tables.forEach(changes -> written.put(changes.table(), LockWaits.Mode.ROW_EXCLUSIVE));
      return session
          .lockWaits()
          .attempt(written, () -> session.inTransaction(() -> apply(staged, newEntries)));
    } catch (RuntimeException e) {
      session.close(); // and with it the staged rows
      if (e instanceof Altered) {
        inspected.clear();
        return false;
      }
      throw e;
    }
  }

  private boolean apply(List<Staged> staged, Map<String, String> newEntries) {
    writer.begin();
    syncTable.fence(writerId);
    if (!staged.isEmpty()) {
      session.lockWaits().lock(Map.of()); // each table is locked as its turn comes
    }
    staged.forEach(table -> about(table.changes(), () -> apply(table)));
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
    for (int column = 0; column < copied.size(); column++) {
      if (rows.keptIn(column) > 0) {
        keep(staged, column);
      }
    }
    String live = staged.table().live().ownRows(dialect.quote(changes.table()));
    String stage = staged.stage().quoted;
    session.execute(
        changes.truncated()
            ? "DELETE FROM " + live
            : delete(
                live,
                stage,
                rows.writes() + rows.deletes(),
                sameKey(staged, place -> copied.get(changes.key().get(place)).name())));
    long inserted =
        writer.insert(
            changes.table(),
            new LiveTableWrite(
                changes.table(),
                new MergeSpec(WriteMode.Replace, List.of(), List.of()),
                copied,
                staged.table().live(),
                true),
            "SELECT %s FROM %s WHERE %s <> '%s'"
                .formatted(
                    dialect.columnList(copied),
                    stage,
                    dialect.quote(ChangeRows.ACTION),
                    TableChanges.DELETE));
    if (inserted != rows.writes()) {
      throw new MigrationException(
          Reason.TargetIncompatible,
          "the target table took %d of %d changed rows, so it was left as it was. Look for an index that ignores duplicates."
              .formatted(inserted, rows.writes()));
    }
    session.execute(staged.stage().emptying(rows));
    return true;
  }

  /** Fetches the values of a column that the source has not sent, before their rows are deleted. */
  private void keep(Staged staged, int column) {
    String name = staged.table().copied().get(column).name();
    long missing =
        staged.rows().keptIn(column)
            - session.execute(
                fill(
                    staged.table().live().ownRows(dialect.quote(staged.changes().table())),
                    staged.stage().quoted,
                    dialect.quote(name),
                    "%s AND SUBSTRING(w.%s, %d, 1) = '1'"
                        .formatted(
                            sameKey(staged, ChangeRows::oldKey),
                            dialect.quote(ChangeRows.ACTION),
                            column + 2)));
    if (missing != 0) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the target table lacks %d rows whose column %s the source has left unchanged, and so does not send. Let nothing else write the table, and give it a new reload value."
              .formatted(missing, name));
    }
  }

  private String sameKey(Staged staged, IntFunction<String> stagedName) {
    List<Integer> key = staged.changes().key();
    return IntStream.range(0, key.size())
        .mapToObj(
            place -> {
              Column column = staged.table().copied().get(key.get(place));
              return sameKey(
                  writer,
                  column,
                  "l." + dialect.quote(column.name()),
                  "w." + dialect.quote(stagedName.apply(place)));
            })
        .collect(joining(" AND "));
  }

  /** Stages go with their connection. */
  @Override
  public List<String> leftovers() {
    return List.of();
  }

  @Override
  public void discard() {
    session.close();
  }
}
