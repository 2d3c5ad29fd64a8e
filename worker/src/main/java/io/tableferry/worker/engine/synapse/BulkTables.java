package io.tableferry.worker.engine.synapse;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.SqlLedger;
import io.tableferry.worker.support.tsql.BulkRows;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.Literals;
import io.tableferry.worker.support.warehouse.WarehouseTarget;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The partitions of a copy by BulkInsert. Each attempt loads a table of its own, and a row of the
 * ledger says whose counts. See docs/internals/publish-protocols.md.
 */
final class BulkTables implements PartitionStore {
  /** A full row group, and far below any pool's cap on a transaction unless rows are large. */
  private static final int ROW_GROUP_ROWS = 1_048_576;

  private static final long MAX_BATCH_BYTES = 4_000_000_000L;

  private final Session session;
  private final SynapseTarget target;
  private final SqlLedger ledger;
  private final WorkTables tables;
  private final TableCopy copy;

  /** What the ledger holds for a finished partition. */
  record Claim(int partition, TableName table, Receipt receipt) {}

  BulkTables(SynapseTarget target, TableCopy copy) {
    this.target = target;
    this.session = target.session();
    this.ledger = target.ledger();
    this.tables = target.workTables(copy);
    this.copy = copy;
  }

  @Override
  public void prepare() {
    target.createWorkSchema(copy);
  }

  @Override
  public Map<Integer, Receipt> receipts() {
    return claims(null).stream().collect(Collectors.toMap(Claim::partition, Claim::receipt));
  }

  @Override
  public Optional<Receipt> receipt(int partition) {
    return claims(partition).stream().map(Claim::receipt).findFirst();
  }

  /** The tables that count, with the columns of {@link LandingColumn}. */
  List<TableName> claimed() {
    return claims(null).stream().map(Claim::table).toList();
  }

  @Override
  public boolean intact() {
    return tables.all().stream()
        .map(TableName::name)
        .collect(Collectors.toSet())
        .containsAll(claimed().stream().map(TableName::name).toList());
  }

  @Override
  public Receipt load(int partition, RowReader rows, Supplier<Receipt> receipt) {
    TableName table = tables.newAttempt().helper("rows" + partition);
    Claim own = new Claim(partition, table, send(table, rows, receipt));
    // After an error here the claim may stand, so the table stays until the copy is discarded.
    if (record(own)) {
      return own.receipt();
    }
    tables.drop(table);
    return receipt(partition).orElseThrow(Ledger::lostRace);
  }

  /** False if the partition has a claim already, or the copy is no longer Copying. */
  private boolean record(Claim claim) {
    return ledger.change(
            ("INSERT INTO %1$s (table_key, epoch, partition_no, row_count, digest, receipt) SELECT table_key, epoch, ?, ?, ?, ? FROM %2$s c"
                    + " WHERE table_key = ? AND epoch = ? AND copy_state = 'Copying'"
                    + " AND NOT EXISTS (SELECT 1 FROM %1$s r WHERE r.table_key = c.table_key AND r.epoch = c.epoch AND r.partition_no = ?)")
                .formatted(ledger.table("receipts"), ledger.table("copies")),
            claim.partition(),
            claim.receipt().checksum().rows(),
            claim.receipt().checksum().digest(),
            LedgerJson.write(claim),
            copy.tableKey(),
            copy.epoch(),
            claim.partition())
        == 1;
  }

  private Receipt send(TableName table, RowReader rows, Supplier<Receipt> receipt) {
    List<Column> columns = copy.plan().targetColumns();
    String quoted = session.dialect().quote(table);
    session.execute(TableShape.createLanding(quoted, LandingColumn.of(columns)));
    try {
      session.call(
          open -> {
            BulkRows.loadLanding(open, quoted, columns, rows, batchRows());
            return true;
          });
      return receipt.get();
    } catch (MigrationException e) {
      session.close(); // it may be in the middle of a batch
      tables.drop(table);
      throw ledger.reload(copy).unfinished() ? e : Ledger.lostRace();
    }
  }

  private int batchRows() {
    SizeEstimate size = copy.plan().reading().size();
    long rowBytes = Math.max(1, size.bytes() / Math.max(1, size.rows()));
    return (int) Math.max(1, Math.min(ROW_GROUP_ROWS, MAX_BATCH_BYTES / rowBytes));
  }

  /**
   * Ends the sessions that are in the middle of a batch, and so keep a table whose name starts so
   * from being dropped.
   */
  static void endLoaders(Session session, String tablePrefix) {
    WarehouseTarget.ifAllowed(
        () ->
            loaders(session, tablePrefix)
                .forEach(
                    id ->
                        WarehouseTarget.ifAllowed(
                            () -> session.execute("KILL " + Literals.string(id)))));
  }

  /** Such a statement takes no label. */
  private static List<String> loaders(Session session, String tablePrefix) {
    return session.strings(
        "SELECT session_id FROM sys.dm_pdw_exec_requests WHERE status IN ('Running', 'Suspended') AND LOWER(command) LIKE 'insert bulk%' AND command LIKE "
            + Literals.string("%" + tablePrefix + "%"));
  }

  /** The claim of one partition, or all claims in the order of their partitions. */
  private List<Claim> claims(@Nullable Integer partition) {
    return session.query(
        "SELECT receipt FROM "
            + ledger.table("receipts")
            + " WHERE table_key = ? AND epoch = ?"
            + (partition == null ? " ORDER BY partition_no" : " AND partition_no = " + partition),
        row -> LedgerJson.read(row.getString(1), Claim.class),
        copy.tableKey(),
        copy.epoch());
  }

  @Override
  public List<String> leftovers() {
    return tables.describe();
  }

  @Override
  public void discard() {
    ledger.requireFinished(copy);
    endLoaders(session, tables.prefix());
    ledger.change(
        "DELETE FROM " + ledger.table("receipts") + " WHERE table_key = ? AND epoch = ?",
        copy.tableKey(),
        copy.epoch());
    target.dropWorkTables(copy);
  }
}
