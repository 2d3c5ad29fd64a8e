package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * SQL Server Enterprise with a new database's settings: database snapshots, and no snapshot
 * isolation. Unlike on a real server, readers take no locks, and each statement sees one moment of
 * the data.
 */
public final class OnPremises implements Personality {
  private static final String FILE = "/var/opt/mssql/data/it's.mdf";

  private final Map<String, Snapshot> snapshots = new ConcurrentHashMap<>();

  /** A database snapshot: an open PostgreSQL transaction, and the ID of its exported snapshot. */
  private record Snapshot(Backend keeper, String exported) {}

  @Override
  public String connectionType() {
    return "SqlServer";
  }

  @Override
  public boolean hasTemporaryTables() {
    return true;
  }

  @Override
  public int engineEdition() {
    return 3;
  }

  @Override
  public String catalogScript() {
    return """
        UPDATE sys.databases SET snapshot_isolation_state = 0, is_read_committed_snapshot_on = 0;
        INSERT INTO sys.database_files VALUES ('data', %s, 0, 1), ('log', '/var/opt/mssql/data/log.ldf', 1, 2);
        CREATE TABLE sys.dm_os_volume_stats AS SELECT 5e11::int8 AS available_bytes, 1e12::int8 AS total_bytes;
        """
        .formatted(Catalog.literal(FILE));
  }

  @Override
  public Map<String, Handler> handlers() {
    return Map.of("CREATE DATABASE", this::create, "DROP DATABASE", this::drop, "USE", this::use);
  }

  @Override
  public void admit(String statement, Session session) {
    if (statement.endsWith(" DATABASE") && session.inTransaction()) {
      throw new SqlError(
          226, statement + " statement not allowed within multi-statement transaction.");
    } else if (statement.equals("SELECT") && session.settings().snapshot) {
      throw new SqlError(3952, "Snapshot isolation is not allowed in this database.");
    } else if (snapshots.containsKey(session.databaseName())
        && !Set.of("SELECT", "SET", "USE", "BEGIN TRANSACTION").contains(statement)) {
      throw new SqlError(3906, "Failed to update database because the database is read-only.");
    }
  }

  @Override
  public void transactionBegins(Session session) {
    Snapshot snapshot = snapshots.get(session.databaseName());
    if (snapshot != null) {
      session
          .backend()
          .execute(
              "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '"
                  + snapshot.exported()
                  + "'");
    }
  }

  @Override
  public void tableCreated(Table table, Tokens options, Session session) {
    Partitioning.ofTable(table, options, session);
    DataCompression.ofTable(table, options, session);
  }

  private synchronized long create(Tokens tokens, Session session) {
    String name = tokens.name();
    tokens.expect("ON");
    List<String> files = tokens.list(() -> tokens.inParentheses(() -> file(tokens)));
    tokens.expect("AS SNAPSHOT OF");
    if (!tokens.name().equals(session.database().name())) {
      throw SqlError.unknown("snapshots of another database");
    } else if (!files.equals(List.of("data"))) {
      throw new SqlError(5127, "All files must be specified for database snapshot creation.");
    } else if (session
        .backend()
        .first("SELECT 1 FROM sys.filegroups WHERE type = 'FX'")
        .isPresent()) {
      throw SqlError.unknown("snapshots with a memory-optimized filegroup, like SQL Server 2016");
    } else if (snapshots.containsKey(name)) {
      throw new SqlError(1801, "Database '" + name + "' already exists.");
    }
    Backend keeper = new Backend(session.database().postgres());
    // Commit this row first, so that sys.databases lists the snapshot inside the snapshot too.
    keeper.execute(
        "INSERT INTO sys.databases (name, source_database_id, create_date) VALUES ("
            + Catalog.literal(name)
            + ", 5, to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.MS'))");
    keeper.end(true);
    snapshots.put(
        name, new Snapshot(keeper, keeper.first("SELECT pg_export_snapshot()").orElseThrow()));
    return Handler.NO_COUNT;
  }

  private static String file(Tokens tokens) {
    tokens.expect("NAME =");
    String name = tokens.name();
    tokens.expect(", FILENAME =");
    if (tokens.string().equals(FILE)) {
      throw new SqlError(5170, "Cannot create file because it already exists.");
    }
    return name;
  }

  private long drop(Tokens tokens, Session session) {
    String name = tokens.name();
    if (!snapshots.containsKey(name)) {
      throw new SqlError(
          3701,
          "Cannot drop the database '"
              + name
              + "', because it does not exist or you do not have permission.");
    }
    session.peers().killUsersOf(name);
    session.backend().execute("DELETE FROM sys.databases WHERE name = " + Catalog.literal(name));
    Optional.ofNullable(snapshots.remove(name)).ifPresent(snapshot -> snapshot.keeper().close());
    return Handler.NO_COUNT;
  }

  private synchronized long use(Tokens tokens, Session session) {
    String name = tokens.name();
    if (!snapshots.containsKey(name) && !name.equals(session.database().name())) {
      throw new SqlError(911, "Database '" + name + "' does not exist.");
    }
    session.use(name);
    return Handler.NO_COUNT;
  }
}
