package io.tableferry.worker.engine.sqlserver;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.SessionSnapshot;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Provides consistent reads: snapshot isolation for one session, and a database snapshot for
 * several.
 */
final class SqlServerSnapshots
    implements Snapshots, Snapshots.Transactions, Snapshots.Sharing, Snapshots.Stored {
  /** Table hints that make a query read outside the transaction's snapshot. */
  private static final Pattern HINT =
      Pattern.compile(
          "\\b(NOLOCK|READUNCOMMITTED|READCOMMITTED(LOCK)?|UPDLOCK|XLOCK|HOLDLOCK|SERIALIZABLE|REPEATABLEREAD)\\b",
          Pattern.CASE_INSENSITIVE);

  private final ConnectionSpec connection;
  private final Session session;
  private final TSqlCatalog catalog;
  private final SnapshotPrerequisites prerequisites;
  private final Supplier<Versioning> versioning = Suppliers.memoize(this::readVersioning);
  private final Supplier<Boolean> isReplica = Suppliers.memoize(() -> now().lag() != null);
  private final Supplier<Boolean> modulesHaveHints = Suppliers.memoize(this::readModulesHaveHints);
  private final Map<RowSelection, Boolean> isolated = new HashMap<>();

  private record Versioning(boolean transactions, boolean statements) {}

  SqlServerSnapshots(Session session, TSqlCatalog catalog) {
    this.connection = session.spec();
    this.session = session;
    this.catalog = catalog;
    this.prerequisites = new SnapshotPrerequisites(session, catalog);
  }

  @Override
  public Optional<Transactions> transactions() {
    return Optional.of(this);
  }

  @Override
  public Optional<Sharing> sharing() {
    return Optional.of(this);
  }

  @Override
  public Optional<Stored> stored() {
    return Optional.of(this);
  }

  @Override
  public SourceTime now() {
    return SqlServerClock.read(session).sourceTime();
  }

  private Versioning readVersioning() {
    return session.one(
        "SELECT snapshot_isolation_state, is_read_committed_snapshot_on FROM sys.databases WHERE name = DB_NAME()",
        row -> new Versioning(row.getInt(1) == 1, row.getBoolean(2)));
  }

  /**
   * Whether any view or function in the database has a {@link #HINT}. All are checked, because one
   * may use another. SQL text that is hidden from this user counts as having a hint.
   */
  private boolean readModulesHaveHints() {
    return session
        .query(
            "SELECT m.definition FROM sys.sql_modules m JOIN sys.objects o ON o.object_id = m.object_id WHERE o.type IN ('V', 'IF', 'TF', 'FN') AND o.is_ms_shipped = 0",
            row -> HINT.matcher(requireNonNullElse(row.getString(1), "NOLOCK")).find())
        .contains(true);
  }

  private static Optional<Integer> tableId(Optional<TSqlCatalog.Found> object) {
    return object.filter(found -> found.type().equals("U")).map(TSqlCatalog.Found::id);
  }

  @Override
  public boolean canIsolate(RowSelection rows) {
    return isolated.computeIfAbsent(rows, this::staysInSnapshot);
  }

  private boolean staysInSnapshot(RowSelection rows) {
    String usersSql =
        rows.relation().query() + " " + rows.where() + " " + rows.relation().expressions().values();
    if (!versioning.get().transactions() || HINT.matcher(usersSql).find()) {
      return false;
    }
    QueryDependencies used = new QueryDependencies(session, rows);
    return !used.leavesDatabase()
        && !(used.usesModules() && modulesHaveHints.get())
        && !hasAny(used, "tables", "is_memory_optimized");
  }

  /** Whether any table that the selection reads has this flag set in the catalog view. */
  private boolean hasAny(QueryDependencies used, String view, String flag) {
    return Stream.concat(tableId(used.own).stream(), used.tables.stream())
        .anyMatch(id -> catalog.flagged(view, id, flag));
  }

  /** The snapshot is taken at the first read. DDL after that fails the read, with error 3961. */
  @Override
  public Open begin(List<RowSelection> rows) {
    SourceTime takenAt = now();
    session.execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION");
    return new SessionSnapshot(
        session,
        null,
        takenAt,
        () -> session.number("SELECT @@TRANCOUNT") > 0,
        "IF @@TRANCOUNT > 0 ROLLBACK; SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  /**
   * Whether the selection can be read from a database snapshot. SQL that names a database would
   * bypass the snapshot. A snapshot of a replica does not tell which time of the primary it shows.
   */
  @Override
  public boolean canShare(RowSelection rows) {
    if (!connection.allowsDatabaseSnapshots()
        || !prerequisites.supported()
        || !prerequisites.missingGrants().isEmpty()
        || isReplica.get()
        || tableId(catalog.find(rows)).isEmpty()) {
      return false;
    }
    QueryDependencies used = new QueryDependencies(session, rows);
    return !used.leavesDatabase()
        && !hasAny(used, "tables", "is_memory_optimized")
        && !hasAny(used, "columns", "is_filestream");
  }

  @Override
  public Held hold(String prefix, List<RowSelection> rows) {
    if (!prerequisites.hasRoom()) {
      drop(prefix);
      throw new MigrationException(
          Reason.StatementFailed,
          "A volume of the source's data files is nearly full, and a database snapshot would fill it. Free some space there.");
    }
    // All workers of a run choose the same name, so only one of them can create the snapshot.
    String name = prefix + "run";
    SharedSnapshot snapshot = find(name).orElseGet(() -> create(name));
    return new Held() {
      @Override
      public SharedSnapshot snapshot() {
        return snapshot;
      }

      @Override
      public boolean worthKeeping() {
        return stillExists(snapshot) && prerequisites.hasRoom();
      }

      @Override
      public void close() {
        // A database snapshot exists without a session, so there is nothing to release.
      }
    };
  }

  /** Finds a database snapshot. Its creation time tells it from a later one with the same name. */
  private Optional<SharedSnapshot> find(String name) {
    SqlServerClock clock = SqlServerClock.read(session);
    return session.first(
        "SELECT create_date FROM sys.databases WHERE name = ?",
        row -> {
          String created = row.getString(1);
          return new SharedSnapshot(
              name + " " + created, name, created, SourceTime.of(clock.instant(row, 1)));
        },
        name);
  }

  private boolean stillExists(SharedSnapshot snapshot) {
    return session
        .strings("SELECT create_date FROM sys.databases WHERE name = ?", snapshot.handle())
        .contains(snapshot.fingerprint());
  }

  /** Each sparse file goes beside its data file, where the server is known to be able to write. */
  private SharedSnapshot create(String name) {
    List<String> files =
        session.query(
            "SELECT name, physical_name FROM sys.database_files WHERE type = 0",
            row ->
                "(NAME = %s, FILENAME = N%s)"
                    .formatted(
                        quote(row.getString(1)),
                        Dialect.string(row.getString(2) + "." + name + ".ss")));
    try {
      session.execute(
          "CREATE DATABASE %s ON %s AS SNAPSHOT OF %s"
              .formatted(quote(name), String.join(", ", files), quote(catalog.database())));
    } catch (MigrationException e) {
      session.close();
      return find(name).orElseThrow(() -> e); // another worker may have created it first
    }
    return find(name)
        .orElseThrow(
            () ->
                new MigrationException(
                    Reason.ServerBusy,
                    "the database snapshot was dropped as soon as it was made."));
  }

  @Override
  public Optional<Open> join(SharedSnapshot snapshot, RowSelection rows) {
    String live = catalog.database();
    try {
      session.execute("USE " + quote(snapshot.handle()));
    } catch (MigrationException e) {
      session.close();
      return Optional.empty();
    }
    if (!stillExists(snapshot)) {
      session.close();
      return Optional.empty();
    }
    return Optional.of(
        new SessionSnapshot(
            session,
            snapshot,
            snapshot.time(),
            () -> catalog.database().equals(snapshot.handle()),
            "USE " + quote(live)));
  }

  @Override
  public List<String> named(String prefix) {
    return prerequisites.mayCreate()
        ? existing().stream().filter(name -> name.startsWith(prefix)).toList()
        : List.of();
  }

  @Override
  public void drop(String prefix) {
    for (String name : named(prefix)) {
      try {
        session.execute("DROP DATABASE " + quote(name));
      } catch (MigrationException e) {
        session.close();
        if (existing().contains(name)) {
          throw new MigrationException(
              Reason.ServerBusy,
              "A database snapshot could not be dropped. To do it yourself, run DROP DATABASE %s. The cause: %s"
                  .formatted(quote(name), e.failure().message()));
        }
      }
    }
  }

  private List<String> existing() {
    return session.strings("SELECT name FROM sys.databases WHERE source_database_id = DB_ID()");
  }

  @Override
  public OptionalLong writes(RowSelection rows) {
    return usage(rows, "SUM(user_updates)").map(OptionalLong::of).orElse(OptionalLong.empty());
  }

  @Override
  public Optional<Duration> sinceLastWrite(RowSelection rows) {
    return usage(rows, "ISNULL(DATEDIFF(second, MAX(last_user_update), GETDATE()), -1)")
        .filter(seconds -> seconds >= 0)
        .map(Duration::ofSeconds);
  }

  /** A figure of a table's use since the server started. Empty if this user may not see it. */
  private Optional<Long> usage(RowSelection rows, String figure) {
    String query =
        "SELECT %s FROM sys.dm_db_index_usage_stats WHERE database_id = DB_ID() AND object_id = ?"
            .formatted(figure);
    return tableId(catalog.find(rows))
        .flatMap(id -> Session.ifAvailable(() -> session.number(query, id)));
  }

  @Override
  public List<String> waysToSnapshots() {
    List<String> ways = new ArrayList<>();
    statementToIsolate().ifPresent(statement -> ways.add("run " + statement));
    if (!ways.isEmpty() && prerequisites.supported() && !isReplica.get()) {
      if (!connection.allowsDatabaseSnapshots()) {
        ways.add("set databaseSnapshots: true on connection " + connection.name());
      } else if (!prerequisites.missingGrants().isEmpty()) {
        ways.add(
            "grant %s to %s"
                .formatted(
                    String.join(" and ", prerequisites.missingGrants()),
                    connection.describeLogin()));
      }
    }
    return ways;
  }

  private Optional<String> statementToIsolate() {
    return versioning.get().transactions()
        ? Optional.empty()
        : Optional.of(
            "ALTER DATABASE %s SET ALLOW_SNAPSHOT_ISOLATION ON (tempdb then needs room for every row that changes while a table is read)"
                .formatted(quote(catalog.database())));
  }

  @Override
  public Optional<String> wayToUnblockWriters() {
    return plainReadsBlockWriters()
        ? statementToIsolate().map(statement -> "run " + statement)
        : Optional.empty();
  }

  @Override
  public boolean plainReadsBlockWriters() {
    return !versioning.get().statements();
  }

  private String quote(String name) {
    return session.dialect().quote(name);
  }
}
