package io.tableferry.worker.support.changetable;

import io.tableferry.contract.Failure;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import java.util.List;
import java.util.Map;

/** One engine's change tables, as a stream asks about them. */
public interface ChangeLog {
  ChangeCapture.Head head();

  /** What {@link ChangeCapture#gaps} answers. */
  Map<TableName, String> losses(Map<TableName, StartOffset> bookmarks);

  /** The LSN of a position. */
  String lsn(LogPosition position);

  /** The position of a commit that comes after an earlier position. */
  LogPosition position(String lsn, LogPosition earlier);

  /** How many rows a change table has for each of its first so many transactions in a range. */
  List<Count> counts(ChangeTable table, String after, String upTo, int most);

  record Count(String lsn, long rows) {}

  /** Statements in a range that have changed rows or columns without leaving change rows. */
  List<Alteration> alterations(List<ChangeTable> tables, String after, String upTo);

  record Alteration(String lsn, TableName table, Failure why) {}
}
