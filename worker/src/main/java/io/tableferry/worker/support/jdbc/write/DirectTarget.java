package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.PartitionStore;
import io.tableferry.worker.spi.Publisher;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDialect;
import java.sql.SQLException;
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

  /**
   * After a write has failed because a row fits no partition, adds a DEFAULT partition, if
   * Tableferry created the table. True if the write may succeed now.
   */
  final boolean addMissingDefault(TableName table) {
    return creator()
        .trees()
        .filter(
            trees ->
                trees.addMissingDefault(table, () -> TableTrees.creatorOf(this, table).isPresent()))
        .isPresent();
  }

  /** Whether the error says that the transaction log is full, and so is usually retried. */
  protected boolean isLogFull(SQLException error) {
    return false;
  }

  /** Whether the server has just refused a statement or its rows, as it would on every retry. */
  final boolean refused(MigrationException failure) {
    return CreatedParts.isRefusal(failure)
        && session.latestError().filter(error -> !isLogFull(error)).isPresent();
  }

  /**
   * Runs work that writes a whole table or index in one transaction. If that fills the log, the
   * failure is permanent: a retry would take hours to fill it again, and stop other writers again.
   */
  final void stopIfLogFills(Runnable work) {
    session.forgetError();
    try {
      work.run();
    } catch (MigrationException e) {
      if (session.latestError().filter(this::isLogFull).isEmpty()) {
        throw e;
      }
      throw new MigrationException(
          Reason.StatementFailed,
          e.getMessage()
              + " This is not tried again, because the log must hold a whole table or index at once. Make room in the log, and then retry. The finished partitions and indexes are kept.");
    }
  }

  @Override
  protected List<String> statementsToCreate(TablePlan plan) {
    TableParts parts = parts(plan);
    List<String> statements = new ArrayList<>();
    for (PartDdl.Prerequisite needed : parts.beforeTable()) {
      if (!session.exists(needed.exists())) {
        if (!needed.schema().equals(plan.target().schema()) && !schemaExists(needed.schema())) {
          statements.add(createSchema(needed.schema()));
        }
        statements.add(needed.ddl());
      }
    }
    statements.add(createWorkTable(plan.target(), plan));
    statements.addAll(parts.withTable(plan.target()));
    statements.addAll(
        keyDdl()
            .statements(
                plan.target(), requireNonNull(plan.creation()), plan.targetColumns(), parts));
    return statements.stream().distinct().toList();
  }

  final TableParts parts(TablePlan plan) {
    return new TableParts(keyDdl().parts(), plan);
  }

  /** Creates a work table and what it needs, unless another worker has done so. */
  protected void prepareWorkTable(TableName table, TablePlan plan) {
    TableParts parts = parts(plan);
    for (PartDdl.Prerequisite needed : parts.beforeTable()) {
      requireSchema(needed.schema());
      createUnless(() -> session.exists(needed.exists()), needed::ddl);
    }
    requireSchema(table.schema());
    String create = createWorkTable(table, plan);
    List<String> more = parts.withTable(table);
    runUnless(
        () -> exists(table),
        more.isEmpty()
            ? () -> session.execute(create)
            : () ->
                session.runInTransaction(
                    () -> {
                      session.execute(create);
                      more.forEach(session::execute);
                    }));
  }

  /** The DDL of a work table. It has the identity clauses and compression of a created table. */
  private String createWorkTable(TableName table, TablePlan plan) {
    CreateSpec creation = requireNonNullElse(plan.creation(), CreateSpec.BARE);
    KeyDdl ddl = keyDdl();
    TableParts parts = parts(plan);
    String columns =
        plan.targetColumns().stream()
            .map(
                column ->
                    dialect.quote(column.name())
                        + " "
                        + parts.define(ddl.defined(column, creation)))
            .collect(joining(", "));
    return "CREATE TABLE "
        + dialect.quote(table)
        + " ("
        + columns
        + ")"
        + parts.afterColumns()
        + ddl.tableOptions(creation);
  }

  /** Drops the types that were created for a work table, unless something else uses them. */
  protected void dropUnusedTypes(TablePlan plan) {}

  /** See {@link Publisher#refreshStatistics}. */
  protected void refreshStatistics(TableName table) {}
}
