package io.tableferry.worker.support.changetable;

import com.google.common.collect.Iterables;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.spi.cdc.KeyProbe;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * CDC from change tables, which a capture process on the server fills from the log. The database's
 * owner sets them up and the server removes old rows, so this class creates nothing in the source.
 */
public abstract class TableCapture implements ChangeCapture {
  /** Planning refuses a source whose capture process has made no progress for this long. */
  public static final Duration MAX_CAPTURE_DELAY = Duration.ofMinutes(15);

  protected final Session session;
  private final Map<TableName, StartOffset> checkedOffsets = new HashMap<>();

  /** A DDL statement that makes a table's later changes unusable, and the LSN of its commit. */
  public record Ddl(String lsn, Change.Broken broken) {}

  /** Finds gaps, using CDC catalog data that was read once for all tables. */
  protected interface GapFinder {
    /** Says why some of the table's changes after the offset are missing, if any are. */
    Optional<String> find(TableName table, StartOffset offset);
  }

  /**
   * How to find the transactions that are writing a table.
   *
   * @param lockShared takes a shared lock on the table and releases it. It must fail at once with
   *     ServerBusy, and never queue for the lock. SELECT permission is enough for it.
   * @param query gives the ID, user, application and age in seconds of each writer
   * @param parameters the query's parameters
   * @param idName what a DBA calls that ID, such as "session"
   * @param permission what the query needs. A sync also works without it.
   */
  public record Writers(
      Consumer<Session> lockShared,
      String query,
      List<String> parameters,
      String idName,
      String permission) {}

  /** {@link #close} closes the session. */
  protected TableCapture(Session session) {
    this.session = session;
  }

  /** Throws {@link #notCaptured} if the table has no usable change table. */
  protected abstract ChangeTable changeTable(CapturedTable table);

  /**
   * Reads the CDC catalog.
   *
   * @param only the one table that will be asked about, or null for any
   */
  protected abstract GapFinder gapFinder(@Nullable TableName only);

  /** The DDL statements in a range that changed rows or columns without writing change rows. */
  protected abstract List<Ddl> breakingDdl(List<ChangeTable> tables, String after, String upTo);

  protected abstract Writers writers(TableName table);

  @Override
  public final Map<TableName, StartOffset> prepare(
      List<CapturedTable> tables, Set<TableName> spared) {
    LogPosition head = head().position();
    Map<TableName, StartOffset> offsets = new LinkedHashMap<>();
    for (CapturedTable table : tables) {
      ChangeTable changes = changeTable(table);
      offsets.put(table.table(), new StartOffset(changes.notBeforeStart(head), changes.capture()));
    }
    return offsets;
  }

  @Override
  public final Map<TableName, String> gaps(Map<TableName, StartOffset> offsets) {
    checkedOffsets.putAll(offsets);
    return findGaps(offsets);
  }

  final Map<TableName, String> findGaps(Map<TableName, StartOffset> offsets) {
    GapFinder finder =
        gapFinder(offsets.size() == 1 ? Iterables.getOnlyElement(offsets.keySet()) : null);
    Map<TableName, String> gaps = new LinkedHashMap<>();
    offsets.forEach(
        (table, offset) -> finder.find(table, offset).ifPresent(why -> gaps.put(table, why)));
    return gaps;
  }

  /** Reports a gap if the LSN is beyond the end of the log, as after a restore of the source. */
  protected static Optional<String> gapAfterRestore(String lsn, String endOfLog) {
    return Lsns.isAfter(lsn, endOfLog)
        ? Optional.of(
            "the source's log ends before the last change that was applied, as it does after a restore.")
        : Optional.empty();
  }

  /**
   * The new stream rechecks the offsets from the last call of {@link #gaps}, because the server's
   * cleanup may have deleted changes since that call.
   */
  @Override
  public final ChangeStream open(List<CapturedTable> tables, LogPosition after) {
    List<ChangeTable> changeTables = tables.stream().map(this::changeTable).toList();
    Map<TableName, StartOffset> starts = new LinkedHashMap<>();
    for (ChangeTable table : changeTables) {
      StartOffset checked = checkedOffsets.get(table.name());
      starts.put(
          table.name(),
          new StartOffset(checked == null ? after : checked.position(), table.capture()));
    }
    return new TableStream(this, changeTables, starts, after);
  }

  /**
   * Finds writers by trying a shared lock on each table, which fails while a writer's transaction
   * is open. This needs a second connection, because it changes the lock timeout.
   */
  @Override
  public final List<OpenTransaction> openTransactions(List<TableName> tables) {
    try (Session locking = session.sibling()) {
      for (TableName table : tables) {
        try {
          writers(table).lockShared().accept(locking);
        } catch (MigrationException e) {
          if (e.reason() != Reason.ServerBusy) {
            throw e;
          }
          return identifyWriters(table);
        }
      }
    }
    return List.of();
  }

  private List<OpenTransaction> identifyWriters(TableName table) {
    Writers writers = writers(table);
    String unnamed = "a transaction on " + table;
    try {
      List<OpenTransaction> named =
          session.query(
              writers.query(),
              row ->
                  OpenTransaction.of(
                      writers.idName() + " " + row.getLong(1),
                      row.getString(2),
                      row.getString(3),
                      Duration.ofSeconds(row.getLong(4))),
              writers.parameters().toArray());
      return named.isEmpty() ? List.of(new OpenTransaction(unnamed, null)) : named;
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return List.of(
          new OpenTransaction(
              "%s (to see which one, grant %s)".formatted(unnamed, writers.permission()), null));
    }
  }

  @Override
  public final Optional<KeyProbe> probe(CapturedTable table) {
    return Optional.of(new TableProbe(this, changeTable(table)));
  }

  @Override
  public final void close() {
    session.close();
  }

  protected static MigrationException notCaptured(CapturedTable table, List<String> problems) {
    return new MigrationException(
        Reason.NotCaptured, table.table() + ": " + String.join(" ", problems));
  }
}
