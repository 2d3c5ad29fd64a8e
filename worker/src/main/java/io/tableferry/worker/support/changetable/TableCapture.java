package io.tableferry.worker.support.changetable;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.spi.cdc.KeyProbe;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.support.jdbc.Session;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Capture from change tables, which the database's owner sets up and the server cleans. It makes
 * and holds nothing.
 */
public abstract class TableCapture implements ChangeCapture, ChangeLog {
  protected final Session session;
  private final Map<TableName, StartOffset> vouchedFor = new HashMap<>();

  /** It owns the session. */
  protected TableCapture(Session session) {
    this.session = session;
  }

  /** Throws if the table has none that suits. */
  protected abstract ChangeTable changeTable(CapturedTable table);

  protected abstract TableProbe.Syntax probeSyntax();

  /**
   * Takes a shared lock on the whole table and lets it go, on a session that ends afterwards. It
   * must never queue for the lock, but throw ServerBusy. The right to read the table suffices.
   */
  protected abstract void lockShared(Session probing, TableName table);

  /** Those that hold a writer's lock on the table. It takes a right that is optional. */
  protected abstract List<OpenTransaction> writersOf(TableName table);

  /** What lets {@link #writersOf} answer. */
  protected abstract String rightToSeeWriters();

  /** Debezium's classes are loaded from here on. */
  protected abstract TableFeed feed(List<ChangeTable> tables, String after);

  @Override
  public final Map<TableName, StartOffset> prepare(
      List<CapturedTable> tables, Set<TableName> spared) {
    LogPosition head = head().position();
    Map<TableName, StartOffset> bookmarks = new LinkedHashMap<>();
    tables.forEach(table -> bookmarks.put(table.table(), earliest(changeTable(table), head)));
    return bookmarks;
  }

  /** A change table that has just been made starts beyond what the capture process has read. */
  private StartOffset earliest(ChangeTable table, LogPosition from) {
    return new StartOffset(
        Lsns.isAfter(table.keptAfter(), lsn(from)) ? position(table.keptAfter(), from) : from,
        table.capture());
  }

  @Override
  public final Map<TableName, String> gaps(Map<TableName, StartOffset> bookmarks) {
    vouchedFor.putAll(bookmarks);
    return losses(bookmarks);
  }

  /**
   * The stream goes on checking the bookmarks that {@link #gaps} was last given, so no clean-up
   * slips in between.
   */
  @Override
  public final ChangeStream open(List<CapturedTable> tables, LogPosition after) {
    List<ChangeTable> found = tables.stream().map(this::changeTable).toList();
    Map<TableName, StartOffset> starts = new LinkedHashMap<>();
    for (ChangeTable table : found) {
      StartOffset known = vouchedFor.get(table.name());
      starts.put(
          table.name(), new StartOffset(known == null ? after : known.position(), table.capture()));
    }
    PendingTransactions agenda = new PendingTransactions(this, found, starts, after);
    agenda.requireNoGap(after);
    return new TableStream(this, agenda, feed(found, lsn(after)).start(session), after);
  }

  /** Until it ends, a writer keeps a lock on its table that a shared one conflicts with. */
  @Override
  public final List<OpenTransaction> openTransactions(List<TableName> tables) {
    try (Session probing = session.sibling()) {
      for (TableName table : tables) {
        try {
          lockShared(probing, table);
        } catch (MigrationException e) {
          if (e.reason() != Reason.ServerBusy) {
            throw e;
          }
          return identify(table);
        }
      }
    }
    return List.of();
  }

  private List<OpenTransaction> identify(TableName table) {
    String unnamed = "a transaction on " + table;
    try {
      List<OpenTransaction> named = writersOf(table);
      return named.isEmpty() ? List.of(new OpenTransaction(unnamed, null)) : named;
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return List.of(
          new OpenTransaction(unnamed + " (naming it takes " + rightToSeeWriters() + ")", null));
    }
  }

  @Override
  public final Optional<KeyProbe> probe(CapturedTable table) {
    return Optional.of(new TableProbe(session, this, changeTable(table), probeSyntax()));
  }

  @Override
  public final List<String> holdings() {
    return List.of();
  }

  @Override
  public final void release() {}

  @Override
  public final void close() {
    session.close();
  }

  protected static MigrationException notCaptured(CapturedTable table, List<String> obstacles) {
    return new MigrationException(
        Reason.NotCaptured, table.table() + ": " + String.join(" ", obstacles));
  }
}
