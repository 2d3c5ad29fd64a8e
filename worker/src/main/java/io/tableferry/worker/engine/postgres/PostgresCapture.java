package io.tableferry.worker.engine.postgres;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ChangeStream;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.spi.cdc.SilentChanges;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One migration's CDC in PostgreSQL: a replication slot and a publication of the same name. */
final class PostgresCapture implements ChangeCapture {
  private final Session session;
  private final Session replication;
  private final PostgresSlot slot;
  private final PostgresPublication publication;
  private final PostgresCdcPrerequisites prerequisites;
  private final OpenTransactions transactions;
  private final PostgresGaps gaps;

  /**
   * @param timeout how long {@link #prepare} waits for open transactions
   */
  PostgresCapture(String name, ConnectionSpec connection, Secrets secrets, Duration timeout) {
    session = new Session(connection, secrets, ReplicationDialect.SQL);
    replication = new Session(connection, secrets, ReplicationDialect.STREAM);
    slot = new PostgresSlot(session, name);
    publication = new PostgresPublication(session, slot.name());
    prerequisites = new PostgresCdcPrerequisites(session, publication);
    transactions = new OpenTransactions(session, timeout);
    gaps = new PostgresGaps(session, slot, publication);
  }

  @Override
  public List<String> problems() {
    return prerequisites.ofDatabase();
  }

  @Override
  public List<String> problems(CapturedTable table) {
    return prerequisites.of(table, publication.read(List.of(table.table())).get(table.table()));
  }

  @Override
  public List<String> warnings() {
    return prerequisites.warnings();
  }

  @Override
  public Map<TableName, StartOffset> prepare(List<CapturedTable> tables, Set<TableName> spared) {
    return new PostgresCdcSetup(session, slot, publication, prerequisites, transactions)
        .prepare(tables, spared);
  }

  @Override
  public Map<TableName, String> gaps(Map<TableName, StartOffset> offsets) {
    return gaps.find(offsets);
  }

  @Override
  public Head head() {
    Instant now = Instant.now();
    return new Head(slot.writeMarker(), now);
  }

  @Override
  public List<OpenTransaction> openTransactions(List<TableName> tables) {
    return transactions.writing(CatalogTable.relations(publication.read(tables)));
  }

  @Override
  public ChangeStream open(List<CapturedTable> tables, LogPosition after) {
    Map<TableName, CatalogTable> catalog =
        publication.read(tables.stream().map(CapturedTable::table).toList());
    List<TableDecoder> decoders =
        tables.stream()
            .map(table -> new TableDecoder(table, catalog.get(table.table()), columnsOf(table)))
            .toList();
    PartitionAncestry ancestry =
        new PartitionAncestry(
            session,
            catalog.values().stream()
                .filter(CatalogTable::partitioned)
                .mapToLong(table -> table.root().oid())
                .toArray());
    slot.endStream();
    slot.requireChangesAfter(after);
    long startLsn = LogPositions.lsn(after);
    return new PostgresStream(
        new WalReader(replication.sibling(), slot, startLsn),
        new PgOutputDecoder(slot.name(), startLsn, ancestry, decoders));
  }

  private List<Column> columnsOf(CapturedTable table) {
    return PostgresCatalog.attributes(session, table.table()).stream()
        .flatMap(attribute -> attribute.column().stream())
        .toList();
  }

  @Override
  public Optional<SilentChanges> silentChanges() {
    return Optional.of(gaps);
  }

  @Override
  public void close() {
    session.close();
  }
}
