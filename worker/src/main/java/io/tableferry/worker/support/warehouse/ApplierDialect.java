package io.tableferry.worker.support.warehouse;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import io.tableferry.worker.support.jdbc.write.StageLimits;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What a pool and a Fabric warehouse do differently in a sync. */
public interface ApplierDialect {
  /** One message for each prerequisite of a sync that the warehouse does not meet. */
  List<String> problems();

  /** A table, with any problems that prevent a sync from deleting and inserting its rows. */
  Optional<LiveTable> describe(TableName table);

  /** The columns of a table's keys, which the warehouse trusts without checking, by their names. */
  Map<String, List<String>> trustedKeys(TableName table);

  /** Knows how values are compared exactly. */
  LiveWriter writer();

  StageLimits stageLimits();

  /** What follows the columns in CREATE TABLE, for a table that rows only pass through. */
  String scratchOptions();

  /**
   * Fills an empty table that has the {@link LandingColumn}s of these columns.
   *
   * @param throughFiles does it by COPY INTO, once it has read all rows
   */
  void load(
      TablePlan plan,
      List<Column> columns,
      TableName table,
      Supplier<RowReader> rows,
      Consumer<RowReader> throughFiles);

  /** Sends a whole transaction as one request, so that it never waits for its client. */
  void transact(List<String> statements);

  /** Adds what the warehouse's own error may leave unsaid. */
  MigrationException explain(MigrationException refusal);

  /** Ends the sessions that keep a table from being dropped and have no label, if this user may. */
  void endLoadsOf(TableName table);
}
