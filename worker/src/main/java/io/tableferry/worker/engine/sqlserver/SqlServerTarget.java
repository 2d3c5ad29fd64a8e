package io.tableferry.worker.engine.sqlserver;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.SpaceLimit;
import io.tableferry.worker.spi.TableAlterer;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.DirectTarget;
import io.tableferry.worker.support.jdbc.write.KeyDdl;
import io.tableferry.worker.support.tsql.BulkRows;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.ScanSlices;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlDialect;
import io.tableferry.worker.support.tsql.TSqlErrors;
import io.tableferry.worker.support.tsql.TSqlInventory;
import io.tableferry.worker.support.tsql.TSqlLiveWriter;
import io.tableferry.worker.support.tsql.TSqlSums;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** SQL Server or Azure SQL as a target. Rows are loaded by bulk copy, without staging. */
public final class SqlServerTarget extends DirectTarget {

  /** When a frozen worker's session is killed. Below the lock timeout, so that a retry kills it. */
  private static final Duration STALLED_AFTER = Duration.ofSeconds(45);

  private static final int LOCK_TIMEOUT = 1222;
  private static final int LOG_FULL = 9002;

  private final TSqlCatalog catalog = new TSqlCatalog(session);
  private final CodePages codePages = new CodePages(session);
  private final TargetSums sums = TSqlSums.ofDatabase(session, codePages);
  private String tag = "";

  private static final class TargetDialect extends TSqlDialect {
    @Override
    protected void setUp(Statement statement) throws SQLException {
      super.setUp(statement);
      TaggedSessions.endStalled(statement, STALLED_AFTER);
    }

    /**
     * Even with row versioning, a catalog query waits for uncommitted DDL. Another worker's index
     * build or publish can take hours, so a lock timeout must not use up the few quick retries.
     */
    @Override
    public Failure diagnose(SQLException error, @Nullable String statement) {
      return error.getErrorCode() == LOCK_TIMEOUT
          ? new Failure(
              Reason.Blocked,
              "another session holds a lock that is needed (error 1222). It may be a worker that builds an index or publishes a table. The work goes on when the lock is free")
          : super.diagnose(error, statement);
    }
  }

  public SqlServerTarget(ConnectionSpec connection, Secrets secrets, String ledgerSchema) {
    super(new Session(connection, secrets, new TargetDialect()), ledgerSchema, TSqlLiveWriter::new);
  }

  @Override
  public Profile profile() {
    return new Profile("bulk copy", Storage.ROWS);
  }

  @Override
  public TargetInventory inventory() {
    return new TSqlInventory(this, catalog, /* mayBeASource= */ true);
  }

  @Override
  public TableName canonical(TableName table) {
    return catalog.canonical(table);
  }

  @Override
  public Optional<String> idOf(TableName table) {
    return catalog.idOf(table);
  }

  @Override
  protected boolean schemaExists(String schema) {
    return catalog.schemaExists(schema);
  }

  @Override
  protected String createSchema(String schema) {
    return catalog.createSchema(schema);
  }

  @Override
  public Optional<LiveTable> describe(TableName table) {
    return catalog
        .find(table)
        .map(found -> new SqlServerLiveTable(session, catalog, table, found).describe());
  }

  @Override
  public boolean hasRows(TableName table) {
    return session.exists("SELECT TOP (1) 1 FROM " + dialect.quote(table));
  }

  @Override
  public TargetTypes types() {
    return new TSqlTypes(codePages);
  }

  @Override
  public Column ledgerColumn(String name, ColumnType type, boolean nullable) {
    return TSqlTypes.create(name, type, nullable);
  }

  @Override
  public Optional<ChangeApplier> changeApplier(Migration migration) {
    return Optional.of(new SqlServerApplier(this, migration, new TSqlLiveWriter(session)));
  }

  @Override
  public Optional<TableAlterer> alterer() {
    return Optional.of(new SqlServerAlterer(session));
  }

  @Override
  protected KeyDdl keyDdl() {
    return new SqlServerKeys(session, catalog);
  }

  @Override
  protected boolean isLogFull(SQLException error) {
    return TSqlErrors.fromServer(error)
        .filter(sent -> sent.getErrorNumber() == LOG_FULL)
        .isPresent();
  }

  @Override
  public Optional<SpaceLimit> spaceLimit() {
    return SqlServerSpace.of(session);
  }

  @Override
  public List<SchemaObject> schemaObjects(List<String> schemas) {
    return new SqlServerDefinitions(session, catalog).schemaObjects(schemas);
  }

  @Override
  public TableCreator creator() {
    return new SqlServerCreator(session, catalog, codePages);
  }

  @Override
  public List<String> problemsWithCreating(TableName table, List<Column> columns) {
    return catalog.problemsWithCreating(table, columns);
  }

  @Override
  protected void tag(Session tagged, SessionTag newTag) {
    tag = newTag.toString();
    tagged.execute(TaggedSessions.tagging(tag));
  }

  @Override
  protected Map<String, String> taggedSessions() {
    return withStatement(session.timed("listing sessions", TaggedSessions::others));
  }

  @Override
  protected void endSession(String id, String itsTag) {
    withStatement(
        session.timed(
            "KILL",
            statement -> {
              TaggedSessions.end(statement, id, itsTag);
              return true;
            }));
  }

  private <R> R withStatement(Session.Call<Statement, R> work) {
    return session.call(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            return work.apply(statement);
          }
        });
  }

  @Override
  protected void bulkLoad(TableName table, List<Column> columns, RowReader rows) {
    session.execute(TaggedSessions.tagging(tag + TaggedSessions.LOADING));
    BulkRows.load(session, dialect.quote(table), columns, rows);
    session.execute(TaggedSessions.tagging(tag));
  }

  @Override
  public long largestRow(TableName table, List<Column> columns) {
    return ScanSlices.largestRow(session, table, columns, "");
  }

  @Override
  public List<Supplier<RowReader>> readBack(
      TableName workTable, List<Column> columns, int maxSlices) {
    return ScanSlices.of(session, this::taggedSibling, workTable, columns, maxSlices, "");
  }

  @Override
  public Optional<TargetSums> sums() {
    return Optional.of(sums);
  }

  @Override
  protected void rename(TableName table, String newName) {
    session.execute("EXEC sp_rename ?, ?, 'OBJECT'", dialect.quote(table), newName);
    // sp_rename can fail without ending the transaction, and its error may be in a result set that
    // is never read. So check the outcome.
    if (!exists(new TableName(table.schema(), newName)) || exists(table)) {
      throw new MigrationException(
          Reason.StatementFailed,
          "sp_rename did not rename work table %s, so nothing was published. Look for a DDL trigger that forbids it."
              .formatted(table));
    }
  }
}
