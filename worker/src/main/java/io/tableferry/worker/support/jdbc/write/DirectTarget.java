package io.tableferry.worker.support.jdbc.write;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.Receipt;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.SqlReceipts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The protocol of a target whose transactions cover DDL and whose keys are enforced: a partition
 * commits with its receipt, and a publish with its record.
 */
public abstract class DirectTarget extends JdbcTarget {

  private final LiveWriter writer;
  private final SqlReceipts receipts = new SqlReceipts(session, ledger);

  protected DirectTarget(
      Session session, String ledgerSchema, Function<Session, LiveWriter> writer) {
    super(session, ledgerSchema);
    this.writer = writer.apply(session);
  }

  /** Streams all rows into a table, in the open transaction. */
  protected abstract void bulkLoad(TableName table, List<Column> columns, RowReader rows);

  /** Renames a table within its schema, in the open transaction. */
  protected abstract void rename(TableName table, String newName);

  @Override
  public void recover(TableCopy copy) {
    // A direct copy is never Verified without being Published.
  }

  @Override
  public void prepare(TableCopy copy) {
    createIfMissing(copy.workTable(ledgerSchema), workColumns(copy.plan()), List.of());
  }

  @Override
  public List<String> leftovers(TableCopy copy) {
    TableName work = copy.workTable(ledgerSchema);
    return exists(work) ? List.of("table " + work) : List.of();
  }

  @Override
  public boolean holdsRowsOf(TableCopy copy) {
    return exists(copy.workTable(ledgerSchema)) || receipts(copy).isEmpty();
  }

  @Override
  public Map<Integer, Receipt> receipts(TableCopy copy) {
    return receipts.receipts(copy);
  }

  @Override
  public Optional<Receipt> receipt(TableCopy copy, int partition) {
    return receipts.receipt(copy, partition);
  }

  @Override
  public Receipt load(TableCopy copy, int partition, RowReader rows, Supplier<Receipt> receipt) {
    try {
      return session.inTransaction(
          () -> {
            bulkLoad(copy.workTable(ledgerSchema), copy.plan().targetColumns(), rows);
            Receipt loaded = receipt.get();
            receipts.addReceipt(copy, partition, loaded);
            return loaded;
          });
    } catch (MigrationException e) {
      // A duplicate may have won, or our own commit gone through unanswered.
      return receipt(copy, partition).orElseThrow(() -> e);
    }
  }

  @Override
  public Optional<TableName> loadedTable(TableCopy copy) {
    return Optional.of(copy.workTable(ledgerSchema));
  }

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    return new Attempt() {
      @Override
      public TableName gather() {
        return copy.workTable(ledgerSchema);
      }

      @Override
      public VerificationResult prepare(VerificationResult verified) {
        try {
          if (copy.plan().intoLiveTable()) {
            writer.requireUsableKeys(copy.plan(), verified);
          } else {
            buildKeys(copy);
          }
        } catch (MigrationException e) {
          ledger.abandonIfRowsAreAtFault(copy, e);
          throw e;
        }
        return verified;
      }
    };
  }

  @Override
  public void publish(List<Verified> tables) {
    new DirectPublish(this, session, writer, tables).run();
  }

  @Override
  public void discard(TableCopy copy) {
    session.execute("DROP TABLE IF EXISTS " + dialect.quote(copy.workTable(ledgerSchema)));
  }
}
