package io.tableferry.worker.engine.warehouse;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.engine.LiveTable;
import io.tableferry.worker.engine.jdbc.LiveWriter;
import io.tableferry.worker.engine.jdbc.StageLimits;
import io.tableferry.worker.plan.TableName;
import io.tableferry.worker.plan.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What a pool and a Fabric warehouse do differently in a sync. */
public interface ReplicaEngine {
  /** Each is a sentence. */
  List<String> obstacles();

  /** A table, with the obstacles to deleting and inserting its rows. */
  Optional<LiveTable> describe(TableName table);

  /** The columns of a table's keys, which the warehouse trusts without checking, by their names. */
  Map<String, List<String>> trustedKeys(TableName table);

  /** Knows how values are compared exactly. */
  LiveWriter writer();

  StageLimits stageLimits();

  /** What follows the columns in CREATE TABLE, for a table that rows only pass through. */
  String scratchOptions();

  /**
   * Fills an empty table that has the {@link Landing}s of these columns.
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
