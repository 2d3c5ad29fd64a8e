package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDialect;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * A target with transactional DDL and enforced keys: PostgreSQL or SQL Server. A partition commits
 * together with its receipt, and a publish together with its ledger record.
 */
public abstract class DirectTarget extends JdbcTarget {

  private final LiveWriter writer;

  protected DirectTarget(
      Session session, String ledgerSchema, Function<Session, LiveWriter> writer) {
    super(session, ledgerSchema, LedgerDialect.DIRECT);
    this.writer = writer.apply(session);
  }

  /** Streams all rows into a table, in the open transaction. */
  protected abstract void bulkLoad(TableName table, List<Column> columns, RowReader rows);

  /** Renames a table within its schema, in the open transaction. */
  protected abstract void rename(TableName table, String newName);

  @Override
  public PartitionStore partitions(TableCopy copy) {
    return new WorkTableStore(this, copy);
  }

  @Override
  public Publisher publisher() {
    return new DirectPublisher(this, writer);
  }

  protected abstract KeyDdl keyDdl();

  @Override
  protected List<String> statementsToCreate(TablePlan plan) {
    List<String> statements =
        new ArrayList<>(List.of(createTable(plan.target(), workColumns(plan), List.of())));
    statements.addAll(
        keyDdl().statements(plan.target(), requireNonNull(plan.creation()), plan.targetColumns()));
    return statements;
  }

  /** The work table's columns as CREATE TABLE declares them, with identity clauses. */
  protected final List<Column> workColumns(TablePlan plan) {
    CreateSpec creation = requireNonNullElse(plan.creation(), CreateSpec.BARE);
    return plan.targetColumns().stream().map(column -> keyDdl().defined(column, creation)).toList();
  }
}
