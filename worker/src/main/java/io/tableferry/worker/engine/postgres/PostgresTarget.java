package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.engine.postgres.PostgresCatalog.MAX_NAME_BYTES;

import com.google.common.base.Utf8;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.DirectTarget;
import io.tableferry.worker.support.jdbc.write.KeyDdl;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** PostgreSQL as a target. Rows are loaded with COPY, without staging files. */
public final class PostgresTarget extends DirectTarget {

  private static final int MIN_SLICE_PAGES = 2048;

  private final PostgresSums sums = new PostgresSums(session, this::slices, this::taggedSibling);

  public PostgresTarget(ConnectionSpec connection, Secrets secrets, String ledgerSchema) {
    super(
        new Session(connection, secrets, new PostgresDialect(false)),
        ledgerSchema,
        PostgresLiveWriter::new);
  }

  @Override
  public Profile profile() {
    return new Profile("COPY", Storage.ROWS);
  }

  @Override
  public TargetInventory inventory() {
    return new PostgresInventory(this);
  }

  @Override
  public TableName canonical(TableName table) {
    return table;
  }

  @Override
  public Optional<String> idOf(TableName table) {
    return PostgresCatalog.oid(session, table);
  }

  @Override
  protected boolean schemaExists(String schema) {
    return session.exists("SELECT nspname FROM pg_namespace WHERE nspname = ?::text", schema);
  }

  @Override
  public Optional<LiveTable> describe(TableName table) {
    return idOf(table)
        .map(oid -> new PostgresLiveTable(session, table).describe(Long.parseLong(oid)));
  }

  /** Excludes inheriting tables with ONLY. On a partitioned table, ONLY would exclude every row. */
  @Override
  protected String ownRows(TableName table) {
    boolean inherited =
        !table.name().startsWith(TableCopy.WORK_TABLE_PREFIX)
            && PostgresCatalog.isInherited(session, table);
    return (inherited ? "ONLY " : "") + dialect.quote(table);
  }

  @Override
  public boolean hasRows(TableName table) {
    return session.exists("SELECT 1 FROM " + ownRows(table) + " LIMIT 1");
  }

  @Override
  public TargetTypes types() {
    return new PostgresTypes(() -> PostgresCatalog.moneyScale(session));
  }

  @Override
  public Column ledgerColumn(String name, ColumnType type, boolean nullable) {
    return PostgresTypes.create(name, type, nullable);
  }

  @Override
  public Optional<ChangeApplier> changeApplier(Migration migration) {
    return Optional.of(new PostgresApplier(this, migration, new PostgresLiveWriter(session)));
  }

  @Override
  public Optional<TableAlterer> alterer() {
    return Optional.of(new PostgresAlterer(session));
  }

  @Override
  protected KeyDdl keyDdl() {
    return new PostgresKeys(session);
  }

  @Override
  public List<SchemaObject> schemaObjects(List<String> schemas) {
    return new PostgresDefinitions(session).schemaObjects(schemas);
  }

  @Override
  public TableCreator creator() {
    return new PostgresCreator(session, ledger);
  }

  @Override
  protected void prepareWorkTable(TableName table, TablePlan plan) {
    List<UserType> types = UserType.allOf(plan);
    if (!types.isEmpty() && !exists(table)) {
      for (UserType type : types) {
        createSchemaIfMissing(type.name().schema());
        PostgresUserTypes userTypes = new PostgresUserTypes(session, ledger);
        userTypes.create(type);
        if (type.domain() == null && TablePartition.of(plan).isPresent()) {
          // A bound may be a label that an enum from an earlier run lacks.
          userTypes.addLabels(userTypes.column("", true, type.sql()), type.labels());
        }
      }
    }
    super.prepareWorkTable(table, plan);
  }

  @Override
  protected void dropUnusedTypes(TablePlan plan) {
    new PostgresUserTypes(session, ledger).dropUnused(UserType.allOf(plan));
  }

  @Override
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    return Stream.concat(
            Stream.of(table.schema(), table.name()), columns.stream().map(Column::name))
        .filter(name -> Utf8.encodedLength(name) > MAX_NAME_BYTES)
        .map(
            name ->
                "the target table would have the name %s cut to 63 bytes. Choose a shorter one with targetName, target.schema or a source view."
                    .formatted(name))
        .toList();
  }

  @Override
  protected void tag(Session tagged, SessionTag newTag) {
    PostgresTags.set(tagged, newTag);
  }

  @Override
  protected Map<String, String> taggedSessions() {
    return PostgresTags.others(session, latestTag());
  }

  @Override
  protected void endSession(String id, String itsTag) {
    PostgresTags.end(session, id, itsTag);
  }

  @Override
  protected void bulkLoad(TableName table, List<Column> columns, RowReader rows) {
    CopyInWriter.load(session, table, columns, rows);
  }

  @Override
  public long largestRow(TableName table, List<Column> columns) {
    return PostgresCatalog.largestRow(session, dialect.quote(table), columns);
  }

  @Override
  public List<Supplier<RowReader>> readBack(
      TableName workTable, List<Column> columns, int maxSlices) {
    List<String> slices = slices(workTable, maxSlices);
    boolean alone = slices.size() == 1;
    List<Supplier<RowReader>> readers = new ArrayList<>();
    for (String from : slices) {
      readers.add(
          () -> {
            Session reader = alone ? session : taggedSibling();
            return new CopyOutReader(reader, columns, from, alone ? () -> {} : reader::close);
          });
    }
    return readers;
  }

  @Override
  public Optional<TargetSums> sums() {
    return Optional.of(sums);
  }

  /** FROM clauses that together select each row once. Each ends in a condition. */
  private List<String> slices(TableName workTable, int maxSlices) {
    String table = dialect.quote(workTable);
    // Before version 14, reading a range of ctids scans the whole table, so one slice is used.
    // A slice of a partitioned table is the same range of pages in each partition.
    long[] sizes =
        maxSlices == 1
            ? new long[2]
            : session.one(
                """
        SELECT max(pages), sum(pages) FROM (%s) t (id), LATERAL (SELECT CASE WHEN current_setting('server_version_num')::int < 140000 THEN 0
          ELSE pg_relation_size(id) / current_setting('block_size')::int END) s (pages)"""
                    .formatted(PostgresCatalog.WITH_PARTITIONS),
                row -> new long[] {row.getLong(1), row.getLong(2)},
                table);
    long pages = sizes[0];
    int slices = (int) Math.max(1, Math.min(maxSlices, sizes[1] / MIN_SLICE_PAGES));
    String rows = ownRows(workTable);
    List<String> clauses = new ArrayList<>();
    for (int slice = 0; slice < slices; slice++) {
      clauses.add(
          rows
              + " WHERE true"
              + (slice == 0 ? "" : " AND ctid >= '(" + pages * slice / slices + ",0)'")
              + (slice == slices - 1
                  ? ""
                  : " AND ctid < '(" + pages * (slice + 1) / slices + ",0)'"));
    }
    return clauses;
  }

  @Override
  protected void rename(TableName table, String newName) {
    session.execute("ALTER TABLE " + dialect.quote(table) + " RENAME TO " + dialect.quote(newName));
  }

  /**
   * Autovacuum would come a minute or more later, and never to a partitioned table. If the table is
   * locked, or the login does not own it, the server skips it with a warning.
   */
  @Override
  protected void refreshStatistics(TableName table) {
    session.execute("ANALYZE (SKIP_LOCKED) " + dialect.quote(table));
  }

  /** The size of the server's lock table. If we fill it, other sessions may fail to get locks. */
  @Override
  public long lockBudget() {
    return PostgresCatalog.lockBudget(session);
  }
}
