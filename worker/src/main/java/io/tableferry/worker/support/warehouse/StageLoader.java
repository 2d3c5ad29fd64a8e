package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.Verify;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.ChangeRows;
import io.tableferry.worker.support.parquet.ParquetField;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Creates and fills a {@link ChangeStagingTable}, and verifies that it holds what was sent. */
record StageLoader(Session session, WarehouseTarget target, ApplierDialect engine) {

  /** Writes rows to files, and returns their names. */
  interface Uploader {
    List<String> write(List<ParquetField> fields, RowReader rows);
  }

  /** Calls {@code creating} before each CREATE TABLE. Returns the reader whose rows were loaded. */
  ChangeRows load(ChangeStagingTable stage, Uploader uploader, Consumer<TableName> creating) {
    List<Column> sent = stage.columns();
    List<LandingColumn> landings = target.landings(sent);
    boolean direct = LandingColumn.convertNothing(landings, sent);
    TableName landing = direct ? stage.table() : stage.landing();
    creating.accept(stage.table());
    create(
        stage.table(),
        sent.stream().map(column -> column.name() + " " + column.declaration() + " NULL"));
    if (!direct) {
      creating.accept(landing);
      create(landing, landings.stream().map(LandingColumn::definition));
    }
    AtomicReference<ChangeRows> lastPass = new AtomicReference<>();
    engine.load(
        stage.changes().copy().plan(),
        sent,
        landing,
        () -> {
          ChangeRows pass = new ChangeRows(stage.changes(), stage.sent());
          lastPass.set(pass);
          return pass;
        },
        rows -> {
          List<String> files =
              uploader.write(landings.stream().map(LandingColumn::field).toList(), rows);
          if (!files.isEmpty()) {
            FileSet staged = new FileSet(target.store(), files, "PARQUET", landings);
            target.copyInto().load(staged, landing);
          }
        });
    if (!direct) {
      session.execute(
          "INSERT INTO %s (%s) SELECT %s FROM %s%s"
              .formatted(
                  session.dialect().quote(stage.table()),
                  session.dialect().columnList(sent),
                  landings.stream().map(LandingColumn::expression).collect(joining(", ")),
                  session.dialect().quote(landing),
                  target.label()));
    }
    ChangeRows loaded = requireNonNull(lastPass.get());
    compare(stage, loaded);
    return loaded;
  }

  private void create(TableName table, Stream<String> definitions) {
    session.execute(
        "CREATE TABLE %s (%s) %s"
            .formatted(
                session.dialect().quote(table),
                definitions.collect(joining(", ")),
                engine.scratchOptions()));
  }

  private void compare(ChangeStagingTable stage, ChangeRows sent) {
    if (stage.changes().copy().plan().verify() == Verify.Checksum) {
      sent.requireSame(target.readBack(stage.table(), stage.columns(), 1).get(0));
      return;
    }
    long arrived = target.count(stage.table());
    if (arrived != sent.writes() + sent.deletes()) {
      throw new MigrationException(
          Reason.VerificationFailed,
          "%d changed rows were sent and %d arrived, so none was applied. Check that nothing else writes the staging container; then retry."
              .formatted(sent.writes() + sent.deletes(), arrived));
    }
  }
}
