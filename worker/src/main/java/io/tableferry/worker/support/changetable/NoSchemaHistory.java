package io.tableferry.worker.support.changetable;

import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.util.function.Consumer;

/**
 * A history that exists and stays empty. The connectors then start at the given offset with no
 * snapshot, and look up each table as it is now. Whether that suits its earlier changes is for the
 * {@link ChangeLog} to say.
 */
public final class NoSchemaHistory extends AbstractSchemaHistory {
  @Override
  protected void storeRecord(HistoryRecord record) {}

  @Override
  protected void recoverRecords(Consumer<HistoryRecord> records) {}

  @Override
  public boolean storageExists() {
    return true;
  }

  @Override
  public boolean exists() {
    return true;
  }
}
