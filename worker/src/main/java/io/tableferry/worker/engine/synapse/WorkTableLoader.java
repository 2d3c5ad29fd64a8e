package io.tableferry.worker.engine.synapse;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.math.LongMath;
import io.tableferry.api.LoadMethod;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.CopyInto;
import io.tableferry.worker.support.warehouse.FileSet;
import io.tableferry.worker.support.warehouse.LandingColumn;
import io.tableferry.worker.support.warehouse.WorkTables;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Creates a table and brings a copy's partitions together in it, by one of the load methods. */
final class WorkTableLoader {
  /** Microsoft's advice for one COPY. */
  private static final int MAX_FILES = 5000;

  private static final int MAX_UNITED_TABLES = 64;

  /** Text doubles in size as UTF-16, and the size is only an estimate. */
  private static final int HEADROOM = 4;

  private final Session session;
  private final Dialect dialect;
  private final String label;
  private final TablePlan plan;
  private final TableName table;
  private final TableShape shape;

  WorkTableLoader(
      Session session, String label, TablePlan plan, TableName table, TableShape shape) {
    this.session = session;
    this.dialect = session.dialect();
    this.label = label;
    this.plan = plan;

    this.table = table;
    this.shape = shape;
  }

  /**
   * Few statements take all rows, so that a columnstore gets full row groups however the partitions
   * were cut.
   */
  void fromTables(List<TableName> parts) {
    create();
    for (List<TableName> round : rounds(parts, MAX_UNITED_TABLES)) {
      insertFrom(
          LandingColumn.of(plan.targetColumns()),
          round.stream()
              .map(part -> "SELECT * FROM " + dialect.quote(part))
              .collect(joining(" UNION ALL ", "(", ") parts")));
    }
  }

  void byCopyInto(FileSet files, CopyInto statement, TableName landing, WorkTables tables) {
    create();
    for (List<String> round : rounds(files.names(), MAX_FILES)) {
      if (takesAsTheyAre(files.landings())) {
        statement.load(files.only(round), table);
      } else {
        session.execute(TableShape.createLanding(dialect.quote(landing), files.landings()));
        statement.load(files.only(round), landing);
        insertFrom(files.landings(), dialect.quote(landing));
        tables.drop(landing);
      }
    }
  }

  /** By PolyBase or Ctas. */
  void throughExternalTables(FileSet files, ExternalObjects objects) {
    if (files.names().isEmpty()) {
      create();
      return;
    }
    boolean ctas = plan.warehouseLoad().method() == LoadMethod.Ctas;
    if (!ctas) {
      create();
    }
    // CTAS is logged minimally, and so is under no cap.
    List<List<String>> rounds =
        ctas ? List.of(files.names()) : rounds(files.names(), Integer.MAX_VALUE);
    WarehouseCredential credential = WarehouseCredential.forPolyBase(files.store().access());
    try {
      objects.createSource(credential);
      for (int round = 0; round < rounds.size(); round++) {
        String folder =
            folderOf(
                files.only(rounds.get(round)), "claimed-" + rounds.get(0).size() + "-" + round);
        String external =
            objects.createTable(round, "/" + credential.path(folder), files.landings());
        if (ctas) {
          createFrom(files.landings(), external);
        } else {
          insertFrom(files.landings(), external);
        }
      }
    } catch (MigrationException e) {
      throw e.reason() != Reason.StatementFailed
          ? e
          : new MigrationException(
              e.reason(),
              "PolyBase failed. "
                  + e.failure().message()
                  + " Check that the pool's managed identity is a Storage Blob Data Contributor of the staging account, which must be ADLS Gen2; or set target.method to CopyInto.");
    } finally {
      objects.dropAll();
    }
  }

  /**
   * An external table reads a whole folder, and the copy's own also has the files of failed
   * attempts. So the storage service copies those that count into one below it.
   *
   * @param name of that folder; whoever uses the same name must give the same files
   * @return its name within the connection
   */
  private static String folderOf(FileSet files, String name) {
    String folder = "";
    for (String file : files.names()) {
      int slash = file.lastIndexOf('/');
      folder = file.substring(0, slash + 1) + name;
      if (!files.store().moveIfAbsent(file, folder + file.substring(slash))) {
        throw new MigrationException(
            Reason.TargetChanged, "staged files were deleted. Retry to copy the table again.");
      }
    }
    return folder + "/";
  }

  /** COPY would put a default in place of a NULL. */
  private boolean takesAsTheyAre(List<LandingColumn> landings) {
    List<Column> columns = plan.targetColumns();
    return shape.defaults().isEmpty()
        && shape.columns().equals(columns)
        && IntStream.range(0, columns.size())
            .allMatch(
                index ->
                    landings
                        .get(index)
                        .type()
                        .equals(columns.get(index).declaration().replaceFirst(" COLLATE .*", "")));
  }

  /** Each round is a transaction, which must stay under the pool's cap. */
  private <T> List<List<T>> rounds(List<T> parts, int mostParts) {
    long count =
        parts.size() < 2
            ? 1
            : Math.max(
                1,
                LongMath.divide(
                    HEADROOM * plan.reading().estimatedBytes(),
                    ServiceLevel.of(session).transactionBytes(),
                    RoundingMode.UP));
    return Lists.partition(parts, (int) Math.max(1, Math.min(mostParts, parts.size() / count)));
  }

  private void create() {
    session.execute(shape.create(dialect, table));
  }

  private void insertFrom(List<LandingColumn> landings, String from) {
    session.execute(
        "INSERT INTO %s (%s) SELECT %s FROM %s%s"
            .formatted(
                dialect.quote(table),
                dialect.columnList(plan.targetColumns()),
                landings.stream().map(LandingColumn::expression).collect(joining(", ")),
                from,
                label));
  }

  private void createFrom(List<LandingColumn> landings, String from) {
    Map<String, String> values = new HashMap<>();
    for (int index = 0; index < landings.size(); index++) {
      values.put(
          plan.targetColumns().get(index).name(), landings.get(index).field().type().getName());
    }
    session.execute(
        "CREATE TABLE %s %s AS SELECT %s FROM %s%s"
            .formatted(
                dialect.quote(table),
                shape.options(),
                shape.selectList(dialect, values),
                from,
                label));
  }
}
