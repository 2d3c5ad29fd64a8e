package io.tableferry.worker.support.jdbc.write;

import io.tableferry.api.Verify;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.Digest;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.support.jdbc.ledger.LedgerDdl;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a table's changes once, and counts them so that the applied result can be checked. */
public final class ChangeRows implements RowReader {
  /** The staging table's column that says whether a row is written or deleted. */
  public static final String ACTION = TableCopy.WORK_TABLE_PREFIX + "action";

  private static final byte DELETE = (byte) TableChanges.DELETE.charAt(0);

  private final TableChanges changes;
  private final List<Column> staged;
  private @Nullable RowReader rows;
  private final Digest digest;
  private final long[] kept;
  private long writes;
  private long deletes;
  private long weight;

  /** {@code staged} is the result of {@link #columns}. */
  public ChangeRows(TableChanges changes, List<Column> staged) {
    this.changes = changes;
    this.staged = staged;
    this.digest = new Digest(staged);
    this.kept = new long[changes.columns().size()];
    this.rows = changes.rows().get();
  }

  /** Names a column for the row's key before the update, by which unsent values are looked up. */
  public static String oldKey(int position) {
    return TableCopy.WORK_TABLE_PREFIX + "key" + position;
  }

  /**
   * The columns of the staging table: the copied columns, the action, and the old key if needed.
   */
  public static List<Column> columns(TableChanges changes, List<Column> copied, LedgerDdl tables) {
    return columns(copied, changes.keeps() ? changes.key() : List.of(), tables);
  }

  /** {@code oldKey} has the key columns' positions, or is empty if the source sent all values. */
  static List<Column> columns(List<Column> copied, List<Integer> oldKey, LedgerDdl tables) {
    List<Column> staged = new ArrayList<>();
    for (Column column : copied) {
      staged.add(new Column(column.name(), column.type(), true, column.declaration()));
    }
    staged.add(
        tables.ledgerColumn(
            ACTION, ColumnType.sized(ColumnType.Kind.VARCHAR, copied.size() + 1), true));
    for (int position = 0; position < oldKey.size(); position++) {
      staged.add(staged.get(oldKey.get(position)).renamed(oldKey(position)));
    }
    return staged;
  }

  @Override
  public boolean read(Batch batch) {
    if (rows == null || !rows.read(batch)) {
      return false;
    }
    ColumnVector actions = batch.column(kept.length);
    for (int row = 0; row < batch.size(); row++) {
      if (actions.bytes()[actions.start(row)] == DELETE) {
        deletes++;
      } else {
        writes++;
      }
      for (int column = 0; column < actions.length(row) - 1; column++) {
        kept[column] += keeps(actions, row, column) ? 1 : 0;
      }
      for (int column : changes.key()) {
        // A later DELETE could never find a row whose key is NULL.
        if (batch.column(column).isNull(row) && !keeps(actions, row, column)) {
          throw new MigrationException(
              Reason.ValueDoesNotFit,
              "key column %s is NULL in a changed row, so the row cannot be identified. Fix the row, and reload the table."
                  .formatted(staged.get(column).name()));
        }
      }
    }
    if (checksummed()) {
      digest.add(batch);
    }
    weight += batch.weight();
    return true;
  }

  private static boolean keeps(ColumnVector actions, int row, int column) {
    return column + 1 < actions.length(row)
        && actions.bytes()[actions.start(row) + column + 1] == '1';
  }

  /** How many rows are to be inserted. */
  public long writes() {
    return writes;
  }

  /** How many rows are only to be deleted. */
  public long deletes() {
    return deletes;
  }

  /** How many rows keep the live table's value in this column, as the source did not send it. */
  public long keptIn(int column) {
    return kept[column];
  }

  /** About how many bytes the rows take. */
  long weight() {
    return weight;
  }

  /** Under verify: Checksum, throws unless the staged rows read back as they were sent. */
  public void requireSame(Supplier<RowReader> readBack) {
    if (!checksummed()) {
      return;
    }
    Digest found = new Digest(staged);
    Batch batch = new Batch(staged.size());
    try (RowReader back = readBack.get()) {
      while (back.read(batch)) {
        found.add(batch);
      }
    }
    if (!found.checksum().equals(digest.checksum())) {
      throw new MigrationException(
          Reason.VerificationFailed,
          "changed rows read back from the target differently than they were sent, so they were not applied. Look for a column whose type rewrites its values, give it another type, and reload the table.");
    }
  }

  private boolean checksummed() {
    return changes.copy().plan().verify() == Verify.Checksum;
  }

  @Override
  public void close() {
    if (rows != null) {
      rows.close();
      rows = null; // Free its buffers now, not after all tables have committed.
    }
  }
}
