package io.tableferry.worker.spi.cdc;

import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import java.util.Collection;
import java.util.Set;

/** For a source whose CDC omits unchanged values, and does not report DDL that changes rows. */
public interface SilentChanges {
  /** Whether an update of the table can have {@link Change.Row#unchanged} columns. */
  boolean omitsUnchangedValues(CapturedTable table);

  /**
   * Throws ChangesLost if one of the streamed enum labels has been renamed, or one of the written
   * partitions has left the table. It also starts to track new partitions, written or not.
   *
   * @param written the earliest event of each partition
   * @return the new {@link StartOffset#capture}, with which {@link ChangeCapture#gaps} detects a
   *     later rename or removal. It must be stored together with the changes that were confirmed.
   */
  String confirm(
      TableName table,
      StartOffset offset,
      Set<Change.Label> labels,
      Collection<Change.Partition> written);
}
