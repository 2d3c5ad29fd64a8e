package io.tableferry.worker.support.jdbc.write;

import com.google.common.collect.ImmutableSortedMap;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.rows.SomeColumns;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Loads partitions into one work table. Each commits in one transaction with its receipt. */
record WorkTableStore(DirectTarget target, TableCopy copy) implements PartitionStore {

  @Override
  public void prepare() {
    target.prepareWorkTable(table(), copy.plan());
  }

  @Override
  public boolean intact() {
    return target.exists(table()) || receipts().isEmpty();
  }

  @Override
  public Map<Integer, Receipt> receipts() {
    return read("", copy.tableKey(), copy.epoch());
  }

  @Override
  public Optional<Receipt> receipt(int partition) {
    return Optional.ofNullable(
        read(" AND partition_no = ?", copy.tableKey(), copy.epoch(), partition).get(partition));
  }

  private Map<Integer, Receipt> read(String condition, Object... parameters) {
    String sql =
        "SELECT partition_no, receipt FROM %s WHERE table_key = ? AND epoch = ?%s"
            .formatted(target.ledger.table("receipts"), condition);
    Session.Call<ResultSet, Map.Entry<Integer, Receipt>> entry =
        row -> Map.entry(row.getInt(1), LedgerJson.read(row.getString(2), Receipt.class));
    return ImmutableSortedMap.copyOf(target.session.query(sql, entry, parameters));
  }

  @Override
  public Receipt load(int partition, RowReader rows, Supplier<Receipt> receipt) {
    target.session.forgetError();
    try {
      return target.session.inTransaction(
          () -> {
            Runnable load = () -> bulkLoad(rows);
            if (copy.plan().readsAgain()) {
              target.stopIfLogFills(load); // the one partition is the whole table
            } else {
              load.run();
            }
            Receipt loaded = receipt.get();
            addReceipt(partition, loaded);
            return loaded;
          });
    } catch (MigrationException e) {
      boolean partMayHaveFailed =
          target.refused(e) && (!copy.plan().formulas().isEmpty() || brokeDomain());
      // Another worker may have finished first, or the reply to our own commit was lost.
      // Without this receipt, the publish step copies the table again with ordinary columns.
      return receipt(partition)
          .or(
              () ->
                  partMayHaveFailed ? Optional.of(Receipt.exact(Checksum.EMPTY)) : Optional.empty())
          .orElseThrow(() -> e);
    }
  }

  private boolean brokeDomain() {
    return !copy.plan().domainColumns().isEmpty()
        && target.creator().userTypes().orElseThrow().latestErrorIsOfDomain();
  }

  /** Computed columns are not sent. They count in the receipt, so the read-back proves them. */
  private void bulkLoad(RowReader rows) {
    List<String> computed = copy.plan().formulas().stream().map(TablePart::name).toList();
    List<Column> all = copy.plan().targetColumns();
    List<Column> sent = all.stream().filter(column -> !computed.contains(column.name())).toList();
    target.bulkLoad(table(), sent, computed.isEmpty() ? rows : new SomeColumns(rows, all, sent));
  }

  /** Throws if the partition already has a receipt, or the copy is no longer Copying. */
  private void addReceipt(int partition, Receipt receipt) {
    long added =
        target.session.execute(
            "INSERT INTO %s (table_key, epoch, partition_no, receipt, row_count, digest) SELECT table_key, epoch, ?, ?, ?, ? FROM %s WHERE table_key = ? AND epoch = ? AND copy_state = ?"
                .formatted(target.ledger.table("receipts"), target.ledger.table("copies")),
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

  @Override
  public Optional<TableName> loadedTable() {
    return Optional.of(table());
  }

  @Override
  public List<String> leftovers() {
    return target.exists(table()) ? List.of("table " + table()) : List.of();
  }

  @Override
  public void discard() {
    target.session.execute("DROP TABLE IF EXISTS " + target.dialect.quote(table()));
    if (!copy.published()) {
      target.dropUnusedTypes(copy.plan());
    }
  }

  private TableName table() {
    return copy.workTable(target.ledgerSchema);
  }
}
