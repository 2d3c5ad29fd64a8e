package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDdl;
import io.tableferry.worker.support.warehouse.Literals;
import io.tableferry.worker.support.warehouse.WarehouseLedger;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ledger in a warehouse, which has no row locks and enforces no keys. Every change also updates
 * the table {@code ledger}, so of two that overlap only the first commits, and the other checks its
 * conditions again.
 */
final class FabricLedger extends WarehouseLedger {
  private final Session session;
  private final LedgerDdl tables;

  /** Only ever inserted into, which conflicts with nothing, however long a publish takes. */
  private final TableName publishes;

  FabricLedger(Session session, LedgerDdl tables, String schema) {
    super(session, tables, schema);
    this.session = session;
    this.tables = tables;
    this.publishes = new TableName(schema, "publishes");
  }

  @Override
  public void createIfMissing() {
    tables.createIfMissing(
        publishes,
        List.of(
            tables.ledgerColumn("table_key", ColumnType.sized(Kind.VARCHAR, 16), false),
            tables.ledgerColumn("epoch", ColumnType.of(Kind.BIGINT), false),
            tables.ledgerColumn("work_table", ColumnType.sized(Kind.VARCHAR, 128), false)),
        List.of());
    super.createIfMissing();
  }

  @Override
  protected long change(String sql, @Nullable Object... parameters) {
    return Transactions.retryingConflicts(
            () -> Transactions.send(session, List.of(lock(), sql), parameters))
        .get(1); // the first count is the lock's
  }

  @Override
  protected List<String> tablesByCopy() {
    return Stream.concat(Stream.of(publishes.name()), super.tablesByCopy().stream()).toList();
  }

  /** The statement that records a publish, for the transaction that makes it. */
  String recording(TableCopy copy, VerificationResult proof) {
    return "INSERT INTO %s (table_key, epoch, work_table) VALUES (%s, %d, %s)"
        .formatted(
            session.dialect().quote(publishes),
            Literals.string(copy.tableKey()),
            copy.epoch(),
            Literals.string(proof.workTable().name()));
  }

  /** Whether the attempt that made this proof has committed its publish. */
  boolean records(VerificationResult proof) {
    return session.number(
            "SELECT COUNT(*) FROM " + session.dialect().quote(publishes) + " WHERE work_table = ?",
            proof.workTable().name())
        > 0;
  }
}
