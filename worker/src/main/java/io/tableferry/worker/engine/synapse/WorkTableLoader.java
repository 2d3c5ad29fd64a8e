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

/** Creates a table and loads all of a copy's partitions into it, by one of the load methods. */
final class WorkTableLoader {
  /** The most files that Microsoft recommends for one COPY statement. */
  private static final int MAX_FILES = 5000;

  private static final int MAX_UNION_TABLES = 64;

  /** A factor on the estimated bytes: text doubles as UTF-16, and an estimate can be too low. */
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
   * Loads many partition tables with each INSERT, so that a columnstore gets full row groups even
   * from small partitions.
   */
  void fromTables(List<TableName> parts) {
    create();
    for (List<TableName> round : rounds(parts, MAX_UNION_TABLES)) {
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
      if (canLoadDirectly(files.landings())) {
        statement.load(files.only(round), table);
      } else {
        session.execute(TableShape.createLanding(dialect.quote(landing), files.landings()));
        statement.load(files.only(round), landing);
        insertFrom(files.landings(), dialect.quote(landing));
        tables.drop(landing);
      }
    }
  }

  /** CTAS creates no defaults, which a table needs if it is to replace the live one. */
  static boolean mayUseCtas(TablePlan plan, TableShape shape) {
    return !plan.swaps() || shape.defaults().isEmpty();
  }

  /** Creates the table from another one that has the same columns. */
  void asCopyOf(TableName other) {
    session.execute(
        "CREATE TABLE %s %s AS SELECT * FROM %s%s"
            .formatted(dialect.quote(table), shape.options(), dialect.quote(other), label));
  }

  /** Loads the files by PolyBase or Ctas. */
  void throughExternalTables(FileSet files, ExternalObjects objects) {
    if (files.names().isEmpty()) {
      create();
      return;
    }
    boolean ctas = plan.warehouseLoad().method() == LoadMethod.Ctas && mayUseCtas(plan, shape);
    if (!ctas) {
      create();
    }
    // CTAS is minimally logged, so the transaction size limit does not apply to it.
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
              "PolyBase failed. %s Check that the pool's managed identity is a Storage Blob Data Contributor of the staging account, which must be ADLS Gen2; or set target.method to CopyInto."
                  .formatted(e.failure().message()));
    } finally {
      objects.dropAll();
    }
  }

  /**
   * Has the storage service copy the given files into a subfolder. An external table reads a whole
   * folder, and the staging folder also holds the files of failed attempts.
   *
   * @param name the subfolder's name; all callers that use one name must pass the same files
   * @return the subfolder's path within the connection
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

  /**
   * Whether COPY can load the table directly, without a landing table. The types must match, and
   * the table must have no defaults, since COPY would replace a NULL with the default. Microsoft
   * says to load Parquet into a hashed table through a round-robin one.
   */
  private boolean canLoadDirectly(List<LandingColumn> landings) {
    List<Column> columns = plan.targetColumns();
    return shape.defaults().isEmpty()
        && !shape.isHashed()
        && shape.columns().equals(columns)
        && LandingColumn.convertNothing(landings, columns);
  }

  /** Splits files or tables into groups that each fit the pool's transaction size limit. */
  private <T> List<List<T>> rounds(List<T> parts, int maxParts) {
    long count = 1;
    if (parts.size() > 1) {
      long bytes = HEADROOM * plan.reading().estimatedBytes();
      long limit = ServiceLevel.of(session).transactionBytes();
      count = Math.max(1, LongMath.divide(bytes, limit, RoundingMode.UP));
    }
    return Lists.partition(parts, (int) Math.max(1, Math.min(maxParts, parts.size() / count)));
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
