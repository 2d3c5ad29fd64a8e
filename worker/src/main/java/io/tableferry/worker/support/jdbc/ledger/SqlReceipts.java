package io.tableferry.worker.support.jdbc.ledger;

import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The receipts of direct copies, as rows of the ledger. */
public record SqlReceipts(Session session, SqlLedger ledger) {

  public Map<Integer, Receipt> receipts(TableCopy copy) {
    return receipts("", copy.tableKey(), copy.epoch());
  }

  public Optional<Receipt> receipt(TableCopy copy, int partition) {
    return receipts(" AND partition_no = ?", copy.tableKey(), copy.epoch(), partition)
        .values()
        .stream()
        .findFirst();
  }

  /** Fails if the partition has a receipt, or the copy is no longer Copying. */
  public void addReceipt(TableCopy copy, int partition, Receipt receipt) {
    long added =
        session.execute(
            "INSERT INTO "
                + ledger.table("receipts")
                + " (table_key, epoch, partition_no, receipt, row_count, digest) SELECT table_key, epoch, ?, ?, ?, ? FROM "
                + ledger.table("copies")
                + " WHERE table_key = ? AND epoch = ? AND copy_state = ?",
            partition,
            LedgerJson.write(receipt),
            receipt.checksum().rows(),
            receipt.checksum().digest(),
            copy.tableKey(),
            copy.epoch(),
            TableCopy.State.Copying.name());
    if (added != 1) {
      throw Ledger.lostRace();
    }
  }

  private Map<Integer, Receipt> receipts(String condition, Object... parameters) {
    return session
        .query(
            "SELECT partition_no, receipt FROM "
                + ledger.table("receipts")
                + " WHERE table_key = ? AND epoch = ?"
                + condition,
            row -> Map.entry(row.getInt(1), LedgerJson.read(row.getString(2), Receipt.class)),
            parameters)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
