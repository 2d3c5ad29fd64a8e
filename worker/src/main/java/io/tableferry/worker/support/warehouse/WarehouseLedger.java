package io.tableferry.worker.support.warehouse;

import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDdl;
import io.tableferry.worker.support.jdbc.ledger.SqlLedger;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The ledger in a warehouse, where no transaction may wait for its client, who could be frozen. */
public class WarehouseLedger extends SqlLedger {
  private final Session session;
  private final String copies;
  private final String receipts;

  public WarehouseLedger(Session session, LedgerDdl tables, String schema) {
    super(session, tables, schema);
    this.session = session;
    this.copies = session.dialect().quote(new TableName(schema, "copies"));
    this.receipts = session.dialect().quote(new TableName(schema, "receipts"));
  }

  /** Each change takes the lock by itself, and checks its own conditions under it. */
  @Override
  protected <R> R locked(Supplier<R> work) {
    return work.get();
  }

  @Override
  protected long change(String sql, @Nullable Object... parameters) {
    List<Long> counts =
        session.executeAll("BEGIN TRANSACTION; " + lock() + "; " + sql + "; COMMIT", parameters);
    return counts.get(1); // the first is the lock's
  }

  /**
   * Sets a copy to Published in one transaction with the statements that write its rows. Each must
   * do nothing unless the condition that it is given holds.
   */
  public void publish(
      TableCopy copy, VerificationResult proof, Function<String, List<String>> writes) {
    String copying =
        "table_key = %s AND epoch = %d AND copy_state = 'Copying'"
            .formatted(Literals.string(copy.tableKey()), copy.epoch());
    List<String> statements = new ArrayList<>(List.of("BEGIN TRANSACTION", lock()));
    statements.addAll(writes.apply("EXISTS (SELECT 1 FROM " + copies + " WHERE " + copying + ")"));
    statements.add(
        "UPDATE "
            + copies
            + " SET copy_state = 'Published', proof = N"
            + Literals.string(LedgerJson.write(proof))
            + " WHERE "
            + copying);
    statements.add("COMMIT");
    List<Long> counts = session.executeAll(String.join("; ", statements));
    if (counts.get(counts.size() - 1) != 1) {
      throw Ledger.lostRace();
    }
  }

  /**
   * Records whose rows count for a partition. False if that is settled already, or the copy is no
   * longer Copying.
   */
  public boolean claim(TableCopy copy, int partition, Checksum checksum, String claim) {
    return change(
            "INSERT INTO "
                + receipts
                + " (table_key, epoch, partition_no, row_count, digest, receipt) SELECT table_key, epoch, ?, ?, ?, ? FROM "
                + copies
                + " c WHERE table_key = ? AND epoch = ? AND copy_state = 'Copying' AND NOT EXISTS (SELECT 1 FROM "
                + receipts
                + " r WHERE r.table_key = c.table_key AND r.epoch = c.epoch AND r.partition_no = ?)",
            partition,
            checksum.rows(),
            checksum.digest(),
            claim,
            copy.tableKey(),
            copy.epoch(),
            partition)
        == 1;
  }

  /** Of one partition, or of all in their order. */
  public List<String> claims(TableCopy copy, @Nullable Integer partition) {
    return session.strings(
        "SELECT receipt FROM "
            + receipts
            + " WHERE table_key = ? AND epoch = ?"
            + (partition == null ? " ORDER BY partition_no" : " AND partition_no = " + partition),
        copy.tableKey(),
        copy.epoch());
  }

  public void dropClaims(TableCopy copy) {
    change(
        "DELETE FROM " + receipts + " WHERE table_key = ? AND epoch = ?",
        copy.tableKey(),
        copy.epoch());
  }

  @Override
  protected boolean sharesTransactions() {
    return false;
  }
}
