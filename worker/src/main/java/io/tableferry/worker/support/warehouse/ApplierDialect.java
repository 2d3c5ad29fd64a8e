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

/** The parts of applying changes that differ between Synapse and Fabric. */
public interface ApplierDialect {
  /** One message for each prerequisite of a sync that the warehouse does not meet. */
  List<String> problems();

  /** A table, with any problems that prevent a sync from deleting and inserting its rows. */
  Optional<LiveTable> describe(TableName table);

  /** The columns of each key, by key name. A warehouse trusts keys but does not enforce them. */
  Map<String, List<String>> trustedKeys(TableName table);

  /** The engine's writer, which knows how to compare values exactly. */
  LiveWriter writer();

  StageLimits stageLimits();

  /** The options that follow the columns in CREATE TABLE, for a staging table. */
  String scratchOptions();

  /**
   * Fills an empty table that has the {@link LandingColumn}s of these columns.
   *
   * @param throughFiles loads rows through files and COPY INTO; the engine may use it or not
   */
  void load(
      TablePlan plan,
      List<Column> columns,
      TableName table,
      Supplier<RowReader> rows,
      Consumer<RowReader> throughFiles);

  /** Sends a whole transaction as one request, so that it never waits for its client. */
  void transact(List<String> statements);

  /** Adds advice to an error whose text from the warehouse does not explain the cause. */
  MigrationException explain(MigrationException refusal);

  /** Ends bulk loads into the table, which would block a DROP. Fencing by label misses them. */
  void endLoadsOf(TableName table);
}
