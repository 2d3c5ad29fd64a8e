package io.tableferry.worker.capture.tables;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.changes.Capture;
import io.tableferry.worker.engine.changes.Captured;
import io.tableferry.worker.engine.changes.ChangeStream;
import io.tableferry.worker.engine.changes.KeyProbe;
import io.tableferry.worker.engine.changes.OpenWrite;
import io.tableferry.worker.engine.jdbc.Session;
import io.tableferry.worker.plan.Bookmark;
import io.tableferry.worker.plan.Position;
import io.tableferry.worker.plan.TableName;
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
public abstract class TableCapture implements Capture, ChangeLog {
  protected final Session session;
  private final Map<TableName, Bookmark> vouchedFor = new HashMap<>();

  /** It owns the session. */
  protected TableCapture(Session session) {
    this.session = session;
  }

  /** Throws if the table has none that suits. */
  protected abstract ChangeTable changeTable(Captured table);

  protected abstract TableProbe.Syntax probeSyntax();

  /**
   * Takes a shared lock on the whole table and lets it go, on a session that ends afterwards. It
   * must never queue for the lock, but throw ServerBusy. The right to read the table suffices.
   */
  protected abstract void lockShared(Session probing, TableName table);

  /** Those that hold a writer's lock on the table. It takes a right that is optional. */
  protected abstract List<OpenWrite> writersOf(TableName table);

  /** What lets {@link #writersOf} answer. */
  protected abstract String rightToSeeWriters();

  /** Debezium's classes are loaded from here on. */
  protected abstract TableFeed feed(List<ChangeTable> tables, String after);

  @Override
  public final Map<TableName, Bookmark> prepare(List<Captured> tables, Set<TableName> spared) {
    Position head = head().position();
    Map<TableName, Bookmark> bookmarks = new LinkedHashMap<>();
    tables.forEach(table -> bookmarks.put(table.table(), earliest(changeTable(table), head)));
    return bookmarks;
  }

  /** A change table that has just been made starts beyond what the capture process has read. */
  private Bookmark earliest(ChangeTable table, Position from) {
    return new Bookmark(
        Lsns.isAfter(table.keptAfter(), lsn(from)) ? position(table.keptAfter(), from) : from,
        table.capture());
  }

  @Override
  public final Map<TableName, String> gaps(Map<TableName, Bookmark> bookmarks) {
    vouchedFor.putAll(bookmarks);
    return losses(bookmarks);
  }

  /**
   * The stream goes on checking the bookmarks that {@link #gaps} was last given, so no clean-up
   * slips in between.
   */
  @Override
  public final ChangeStream open(List<Captured> tables, Position after) {
    List<ChangeTable> found = tables.stream().map(this::changeTable).toList();
    Map<TableName, Bookmark> starts = new LinkedHashMap<>();
    for (ChangeTable table : found) {
      Bookmark known = vouchedFor.get(table.name());
      starts.put(
          table.name(), new Bookmark(known == null ? after : known.position(), table.capture()));
    }
    Agenda agenda = new Agenda(this, found, starts, after);
    agenda.requireNoGap(after);
    return new TableStream(this, agenda, feed(found, lsn(after)).start(session), after);
  }

  /** Until it ends, a writer keeps a lock on its table that a shared one conflicts with. */
  @Override
  public final List<OpenWrite> openWrites(List<TableName> tables) {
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

  private List<OpenWrite> identify(TableName table) {
    String unnamed = "a transaction on " + table;
    try {
      List<OpenWrite> named = writersOf(table);
      return named.isEmpty() ? List.of(new OpenWrite(unnamed, null)) : named;
    } catch (MigrationException e) {
      if (e.reason().passing()) {
        throw e;
      }
      return List.of(
          new OpenWrite(unnamed + " (naming it takes " + rightToSeeWriters() + ")", null));
    }
  }

  @Override
  public final Optional<KeyProbe> probe(Captured table) {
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

  protected static MigrationException notCaptured(Captured table, List<String> obstacles) {
    return new MigrationException(
        Reason.NotCaptured, table.table() + ": " + String.join(" ", obstacles));
  }
}
