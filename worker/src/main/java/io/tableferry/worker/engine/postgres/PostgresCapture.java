package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One migration's slot and publication, which have the same name. All but the stream is plain JDBC.
 */
public final class PostgresCapture implements ChangeCapture {
  private final Session session;
  private final Session replication;
  private final Function<TableName, List<Column>> describe;
  private final PostgresSlot slot;
  private final PostgresPublication publication;
  private final PostgresCdcPrerequisites prerequisites;
  private final OpenTransactions transactions;

  /**
   * @param describe a table's columns as they are now
   * @param patience how long {@link #prepare} waits for open transactions
   */
  public PostgresCapture(
      String name,
      ConnectionSpec connection,
      Secrets secrets,
      BiFunction<Session, TableName, List<Column>> describe,
      Duration patience) {
    if (!name.matches("[0-9a-f]{1,40}")) {
      throw new IllegalArgumentException("not hex digits: " + name);
    }
    session =
        new Session(connection, secrets, new ReplicationDialect(new PostgresDialect(false), false));
    replication =
        new Session(connection, secrets, new ReplicationDialect(new PostgresDialect(true), true));
    this.describe = table -> describe.apply(session, table);
    slot = new PostgresSlot(session, "tableferry_" + name);
    publication = new PostgresPublication(session, slot.name());
    prerequisites = new PostgresCdcPrerequisites(session, publication);
    transactions = new OpenTransactions(session, patience);
  }

  @Override
  public List<String> problems() {
    return prerequisites.ofDatabase();
  }

  @Override
  public List<String> problems(CapturedTable table) {
    return prerequisites.of(table, read(List.of(table.table())).get(table.table()));
  }

  /** Values that are stored out of line, which only those of no fixed size can be. */
  @Override
  public boolean leavesOutUnchanged(CapturedTable table) {
    return table.columns().stream()
        .map(column -> column.type().family())
        .anyMatch(Set.of(Family.TEXT, Family.BYTES, Family.DECIMAL)::contains);
  }

  @Override
  public List<String> warnings() {
    return prerequisites.warnings();
  }

  @Override
  public Map<TableName, StartOffset> prepare(List<CapturedTable> tables, Set<TableName> spared) {
    List<TableName> names = tables.stream().map(CapturedTable::table).toList();
    for (List<CapturedTable> batch :
        Lists.partition(tables, PostgresPublication.TABLES_PER_TRANSACTION)) {
      publish(batch);
    }
    Optional<PostgresPublication.State> state = publication.state();
    if (state.isPresent() && state.get().owned()) {
      publication.keepOnly(
          trees(read(Stream.concat(names.stream(), spared.stream()).toList())).stream()
              .map(CatalogTable.Heap::name)
              .collect(Collectors.toSet()));
    }
    if (tables.isEmpty()) {
      return Map.of();
    }
    // After the publication, without which the log cannot be decoded.
    ensureSlot();
    // What these wrote before the table was published is not sent, so they must end before the
    // mark,
    // and any partition that they made must be in the fingerprint.
    transactions.awaitWritersOf(trees(read(names)));
    Map<TableName, CatalogTable> stored = read(names);
    transactions.awaitWritersOf(trees(stored));
    LogPosition mark = head().position();
    // These may have logged their commit before the mark, and not be visible yet.
    transactions.awaitWritersOf(trees(read(names)));

    Map<TableName, StartOffset> bookmarks = new LinkedHashMap<>();
    for (CapturedTable table : tables) {
      CatalogTable now = stored.get(table.table());
      if (now == null
          || state.isEmpty()
          || !state.get().complete()
          || !now.heaps().stream().allMatch(CatalogTable.Heap::published)) {
        throw new MigrationException(
                Reason.ServerBusy,
                "the table or its publication was altered while CDC was being set up.")
            .about(table.table());
      }
      Set<String> columns = table.columns().stream().map(Column::name).collect(Collectors.toSet());
      bookmarks.put(
          table.table(),
          new StartOffset(
              mark, LedgerJson.write(CatalogFingerprint.of(state.get(), now, columns::contains))));
    }
    return bookmarks;
  }

  /**
   * A second plan of the migration may be at work too, so a slot that was absent is not dropped.
   */
  private void ensureSlot() {
    if (slot.state().filter(PostgresSlot.State::lost).isPresent()) {
      slot.drop();
    }
    if (slot.state().filter(state -> state.confirmed() > 0).isPresent()) {
      return;
    }
    transactions.awaitAllWriters(); // as the server would, but naming the one in the way
    try {
      slot.create();
    } catch (MigrationException e) {
      if (slot.state().isEmpty()) {
        throw e;
      }
      throw new MigrationException(
          Reason.ServerBusy,
          "another run of this migration is creating replication slot " + slot.name() + ".");
    }
  }

  private void publish(List<CapturedTable> tables) {
    List<TableName> names = tables.stream().map(CapturedTable::table).toList();
    List<TableName> unpublished =
        read(names).entrySet().stream()
            .filter(
                table -> !table.getValue().heaps().stream().allMatch(CatalogTable.Heap::published))
            .map(Map.Entry::getKey)
            .toList();
    publication.withLocksOn(unpublished, () -> addToPublication(tables, names));
  }

  private void addToPublication(List<CapturedTable> tables, List<TableName> names) {
    Optional<PostgresPublication.State> state = publication.state();
    if (state.isEmpty()) {
      session.execute(publication.createSql());
    } else if (!state.get().complete()) {
      session.execute(publication.completeSql());
    }
    boolean ours = state.map(PostgresPublication.State::owned).orElse(true);
    publication
        .addSql(
            read(names).values().stream()
                .flatMap(
                    table ->
                        (ours && table.root().owned() ? table.publishable() : table.heaps())
                            .stream())
                .toList())
        .forEach(session::execute);
    // Under the locks that adding took. Publishing a table that has no replica identity would stop
    // its updates.
    Map<TableName, CatalogTable> stored = read(names);
    for (CapturedTable table : tables) {
      List<String> obstacles = prerequisites.of(table, stored.get(table.table()));
      if (!obstacles.isEmpty()) {
        throw new MigrationException(Reason.NotCaptured, obstacles.get(0)).about(table.table());
      }
    }
  }

  @Override
  public Map<TableName, String> gaps(Map<TableName, StartOffset> bookmarks) {
    Function<LogPosition, Optional<String>> inLog = slot.gaps();
    Optional<PostgresPublication.State> state = publication.state();
    Map<TableName, CatalogTable> stored = read(bookmarks.keySet());
    Map<TableName, String> gaps = new LinkedHashMap<>();
    // A table's own cause first, since the slot moves on once that has stalled the table.
    bookmarks.forEach(
        (table, bookmark) -> {
          Optional<String> own =
              inCatalog(fingerprint(bookmark, stored.get(table)), state, stored.get(table));
          Optional<String> shared = inLog.apply(bookmark.position());
          (state.isPresent() ? own.or(() -> shared) : shared.or(() -> own))
              .ifPresent(cause -> gaps.put(table, cause));
        });
    return gaps;
  }

  /** The catalog cannot tell a label that was only added from one that was renamed since. */
  @Override
  public String confirm(
      TableName table,
      StartOffset bookmark,
      Set<Change.Label> labels,
      Collection<Change.Partition> written) {
    if (labels.isEmpty()
        && written.isEmpty()
        && LedgerJson.read(bookmark.capture(), CatalogFingerprint.class).partitions() == null) {
      return bookmark.capture();
    }
    Optional<PostgresPublication.State> state = publication.state();
    CatalogTable stored = read(List.of(table)).get(table);
    CatalogFingerprint renewed = fingerprint(bookmark, stored);
    Optional<String> gap =
        inCatalog(renewed, state, stored)
            .or(() -> renamed(labels, requireNonNull(stored)))
            .or(() -> strayed(written, renewed.partitions(), requireNonNull(stored)));
    if (gap.isPresent()) {
      throw new MigrationException(
          Reason.ChangesLost, "there is a gap in its changes: " + gap.get() + ".");
    }
    return LedgerJson.write(
        labels.isEmpty()
            ? renewed
            : renewed.withLabelsOf(state.orElseThrow(), requireNonNull(stored)));
  }

  private CatalogFingerprint fingerprint(StartOffset bookmark, @Nullable CatalogTable table) {
    CatalogFingerprint stored = LedgerJson.read(bookmark.capture(), CatalogFingerprint.class);
    return table == null ? stored : stored.withPartitionsOf(table, this::emptySince);
  }

  /** Never before version 15, where a sender may go on taking an attached table for unpublished. */
  private OptionalLong emptySince(CatalogTable.Heap heap) {
    long end = session.number("SELECT pg_current_wal_insert_lsn() - '0/0'");
    return session.number(
                "SELECT count(*) WHERE pg_relation_size(?::int8::oid) = 0 AND current_setting('server_version_num')::int >= 150000",
                heap.oid())
            == 1
        ? OptionalLong.of(end)
        : OptionalLong.empty();
  }

  private static Optional<String> strayed(
      Collection<Change.Partition> written,
      @Nullable PublishedPartitions partitions,
      CatalogTable table) {
    Set<Long> heaps =
        table.heaps().stream().map(CatalogTable.Heap::oid).collect(Collectors.toSet());
    return written.stream()
        .filter(
            partition ->
                !heaps.contains(partition.id())
                    || (partitions != null
                        && partitions.predates(
                            partition.id(), LogPositions.lsn(partition.commit()))))
        .findAny()
        .map(partition -> "a new partition was written, and then removed or emptied");
  }

  private static Optional<String> renamed(Set<Change.Label> labels, CatalogTable table) {
    return table.attributes().stream()
        .filter(
            column ->
                !column
                    .labelTexts()
                    .containsAll(
                        labels.stream()
                            .filter(label -> label.column().equals(column.name()))
                            .map(Change.Label::text)
                            .toList()))
        .findFirst()
        .map(column -> "a label of column " + column.name() + " was renamed after rows got it");
  }

  private Optional<String> inCatalog(
      CatalogFingerprint fingerprint,
      Optional<PostgresPublication.State> state,
      @Nullable CatalogTable table) {
    if (state.isEmpty()) {
      return Optional.of("publication " + publication.name() + " is gone");
    } else if (table == null) {
      return Optional.of("the table was dropped or renamed");
    }
    return fingerprint.gap(state.get(), table);
  }

  /**
   * Logs a message in a transaction of its own, whose commit every stream of this database then
   * comes to.
   */
  @Override
  public Head head() {
    Instant now = Instant.now();
    // Flushed, so that no crash takes the position back, but not waiting for a standby.
    long end =
        session.number(
            "SELECT pg_logical_emit_message(true, ?, '') - '0/0', set_config('synchronous_commit', 'local', true)",
            slot.name());
    return new Head(LogPositions.marker(end), now);
  }

  @Override
  public List<OpenTransaction> openTransactions(List<TableName> tables) {
    return transactions.writing(trees(read(tables)));
  }

  @Override
  public ChangeStream open(List<CapturedTable> tables, LogPosition after) {
    Map<TableName, CatalogTable> stored = read(tables.stream().map(CapturedTable::table).toList());
    List<TableDecoder> decoders = new ArrayList<>();
    for (CapturedTable table : tables) {
      decoders.add(
          new TableDecoder(table, stored.get(table.table()), describe.apply(table.table())));
    }
    slot.endStream();
    slot.requireChangesAfter(after);
    long startLsn = LogPositions.lsn(after);
    PartitionAncestry ancestry =
        new PartitionAncestry(
            session,
            stored.values().stream()
                .filter(CatalogTable::partitioned)
                .mapToLong(table -> table.root().oid())
                .toArray());
    return new PostgresStream(
        new WalReader(replication.sibling(), slot, startLsn),
        new PgOutputDecoder(slot.name(), startLsn, ancestry, decoders));
  }

  @Override
  public List<String> unblockWriters() {
    return new KeylessTables(session).unpublish();
  }

  @Override
  public List<String> holdings() {
    return Stream.concat(
            slot.state().map(state -> "replication slot " + slot.name()).stream(),
            publication
                .state()
                .filter(PostgresPublication.State::owned)
                .map(state -> "publication " + publication.name())
                .stream())
        .toList();
  }

  @Override
  public void release() {
    try {
      slot.drop();
      if (publication.state().filter(PostgresPublication.State::owned).isPresent()) {
        session.execute(publication.dropSql());
      }
    } catch (MigrationException e) {
      throw new MigrationException(
          e.reason(),
          "%s The source keeps its log until someone runs SELECT pg_drop_replication_slot('%s'); %s;"
              .formatted(e.getMessage(), slot.name(), publication.dropSql()));
    }
  }

  private Map<TableName, CatalogTable> read(Collection<TableName> tables) {
    return CatalogTable.read(session, tables, publication.name());
  }

  private static List<CatalogTable.Heap> trees(Map<TableName, CatalogTable> tables) {
    return tables.values().stream()
        .flatMap(table -> table.tree().stream())
        .map(CatalogTable.Node::heap)
        .toList();
  }

  @Override
  public void close() {
    session.close();
  }
}
