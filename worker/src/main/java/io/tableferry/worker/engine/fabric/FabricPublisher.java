package io.tableferry.worker.engine.fabric;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import io.tableferry.worker.support.warehouse.FileSet;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.WarehousePublisher;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Publishes tables in one transaction, which also adds a row to the ledger table {@code publishes}.
 */
final class FabricPublisher extends WarehousePublisher {
  private final FabricTarget target;

  FabricPublisher(FabricTarget target) {
    super(target);
    this.target = target;
  }

  @Override
  public Attempt attempt(TableCopy copy, LiveTableCheck check) {
    return new FabricLoad(copy, check);
  }

  private final class FabricLoad extends Load {
    FabricLoad(TableCopy copy, LiveTableCheck check) {
      super(copy, check);
    }

    @Override
    protected void fill() {
      List<Column> columns = plan.swaps() ? target.columnsAfterSwap(plan) : plan.targetColumns();
      create(loaded, columns);
      FileSet files = target.filesToLoad(copy);
      if (files.names().isEmpty()) {
        return;
      }
      if (canLoadDirectly(files.landings(), columns)) {
        copyInto(files, loaded);
      } else {
        loadThroughLanding(files);
        tables.drop(names.landing());
      }
    }

    /** The names must match too, because COPY INTO fills a column without a field with NULL. */
    private boolean canLoadDirectly(List<LandingColumn> landings, List<Column> columns) {
      return LandingColumn.convertNothing(landings, columns)
          && Lists.transform(landings, LandingColumn::expression)
              .equals(Lists.transform(columns, column -> session.dialect().quote(column.name())));
    }

    private void copyInto(FileSet files, TableName table) {
      try {
        target.copyInto().load(files, table);
      } catch (MigrationException e) {
        throw e.reason().isTransient() ? e : target.explainCopy(e);
      }
    }

    private void loadThroughLanding(FileSet files) {
      Dialect dialect = session.dialect();
      String landing = dialect.quote(names.landing());
      session.execute(
          files.landings().stream()
              .map(LandingColumn::definition)
              .collect(joining(", ", "CREATE TABLE " + landing + " (", ")")));
      copyInto(files, names.landing());
      session.execute(
          "INSERT INTO %s (%s) SELECT %s FROM %s%s"
              .formatted(
                  dialect.quote(loaded),
                  dialect.columnList(plan.targetColumns()),
                  files.landings().stream().map(LandingColumn::expression).collect(joining(", ")),
                  landing,
                  target.label()));
    }

    @Override
    protected void createWorkTable() {
      create(names.work(), plan.published().targetColumns());
    }

    private void create(TableName table, List<Column> columns) {
      session.execute(target.createTable(table, columns, List.of()));
    }

    @Override
    protected String scratchOptions() {
      return "";
    }

    @Override
    protected Stream<TableName> toDrop(boolean keepLoaded) {
      return Stream.of(loaded, names.work()).filter(table -> !(keepLoaded && table.equals(loaded)));
    }
  }

  @Override
  public void publish(List<Verified> tables) {
    publishTogether(tables);
  }

  /**
   * Interrupts any sync that writes the table. In Fabric, inserts never conflict, so a running
   * batch could add rows that the publish does not delete. After this call, that batch has either
   * committed, or will restart and see that the copy is Verified.
   */
  @Override
  protected void beforeSending(TableCopy copy) {
    if (!copy.plan().intoLiveTable()) {
      return;
    }
    ledger.history(copy.tableKey()).stream()
        .filter(earlier -> earlier.state() == TableCopy.State.Published)
        .map(TableCopy::owner)
        .distinct()
        .map(owner -> new SyncTable(session, target, target.ledgerSchema(), owner))
        .filter(SyncTable::exists)
        .forEach(
            sync ->
                Transactions.retryingConflicts(
                    () -> Transactions.send(session, List.of(sync.interrupting()))));
  }

  @Override
  protected void send(List<Verified> tables) {
    Transactions.retryingConflicts(() -> Transactions.send(session, script(tables)));
  }

  /** DDL comes last, since it blocks readers of the catalog until the commit. */
  private List<String> script(List<Verified> tables) {
    List<String> first = new ArrayList<>();
    List<String> writes = new ArrayList<>();
    List<String> last = new ArrayList<>();
    for (Verified table : tables) {
      TablePlan plan = table.copy().plan();
      try {
        table.check().recheckLiveTable();
        makeRoomFor(plan); // a T-SQL batch cannot use a column that it adds itself
        PublishScript script = new PublishScript(target, plan, table.proof());
        first.add(script.lockWorkTable());
        writes.addAll(script.write());
        writes.add(recording(table));
        last.addAll(script.consumeWorkTable());
      } catch (MigrationException e) {
        throw e.about(plan.target());
      }
    }
    return Stream.of(first, writes, last).flatMap(List::stream).toList();
  }

  private String recording(Verified table) {
    return "INSERT INTO %s (table_key, epoch, work_table) VALUES (%s, %d, %s)"
        .formatted(
            ledger.table("publishes"),
            Dialect.string(table.copy().tableKey()),
            table.copy().epoch(),
            Dialect.string(table.proof().workTable().name()));
  }

  /** Whether the attempt that made this work table has committed its publish. */
  private boolean isRecorded(TableName workTable) {
    String count = "SELECT COUNT(*) FROM " + ledger.table("publishes") + " WHERE work_table = ?";
    return session.number(count, workTable.name()) > 0;
  }

  @Override
  protected void confirm(List<Verified> tables) {
    if (!isRecorded(tables.get(0).proof().workTable())) {
      throw Ledger.lostRace();
    }
  }

  @Override
  protected void explain(Verified table, MigrationException refusal) {
    if (refusal.failure().message().contains(table.copy().plan().target().toString())) {
      ledger.abandonIfRowsAreAtFault(table.copy(), refusal);
    }
    if (refusal.reason() == Reason.StatementFailed) {
      table.check().recheckLiveTable();
    }
  }

  /** Drops the work table as a fence: the publish has then either committed, or never will. */
  @Override
  public void recover(TableCopy copy) {
    TableName work = requireNonNull(copy.proof()).workTable();
    Transactions.retryingConflicts(
        () -> {
          target.workTables(copy).drop(work);
          return true;
        });
    ledger.recordOutcome(copy, isRecorded(work));
  }
}
