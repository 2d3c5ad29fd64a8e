package io.tableferry.testkit.tds.tsql;

import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import io.tableferry.testkit.tds.wire.Login;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The open sessions of one database. */
public final class Peers {
  static final SqlType CONTEXT_INFO = SqlType.of(Kind.VARBINARY, 128, 0);

  private record Peer(Login login, Session session, Runnable disconnect) {}

  private record Field(String name, SqlType type, Function<Peer, @Nullable Object> value) {}

  private static final List<Field> FIELDS =
      List.of(
          new Field("session_id", SqlType.INT, peer -> peer.session().id()),
          new Field("database_id", SqlType.INT, peer -> 5),
          new Field("program_name", SqlType.NAME, peer -> peer.login().application()),
          new Field("login_name", SqlType.NAME, peer -> peer.login().user()),
          new Field(
              "context_info", CONTEXT_INFO, peer -> peer.session().settings().contextInfo.value()),
          new Field(
              "status",
              SqlType.NAME,
              peer -> peer.session().idleSince() == null ? "running" : "sleeping"),
          new Field(
              "last_request_end_time",
              SqlType.of(Kind.DATETIME2),
              peer -> peer.session().idleSince()),
          new Field(
              "open_transaction_count",
              SqlType.INT,
              peer -> peer.session().inTransaction() ? 1 : 0));

  private final Map<Integer, Peer> peers = new ConcurrentHashMap<>();

  public void join(Session session, Login login, Runnable disconnect) {
    peers.put(session.id(), new Peer(login, session, disconnect));
  }

  public void leave(Session session) {
    peers.remove(session.id());
  }

  public void kill(int id) {
    Peer peer = peers.get(id);
    if (peer == null) {
      throw new SqlError(6106, "Process ID " + id + " is not an active process ID.");
    }
    peer.disconnect().run();
  }

  /** Ends the sessions that use a database. */
  void killUsersOf(String database) {
    peers.values().stream()
        .filter(peer -> peer.session().databaseName().equals(database))
        .forEach(peer -> peer.disconnect().run());
  }

  /** {@code sys.dm_exec_sessions}. */
  Table view() {
    List<Column> columns = new ArrayList<>();
    for (Field field : FIELDS) {
      columns.add(
          new Column(field.name(), field.type(), "column" + (columns.size() + 1), Set.of()));
    }
    String rows = peers.values().stream().map(Peers::row).collect(joining(", ", "(VALUES ", ")"));
    return new Table(0, "dm_exec_sessions", columns, rows, false);
  }

  /** {@code sys.dm_tran_locks}, with the locks on tables and on transactions. */
  Table locks() {
    String sessions =
        peers.values().stream()
            .map(peer -> "(%d, %d)".formatted(peer.session().backend().pid(), peer.session().id()))
            .collect(joining(", "));
    return new Table(
        0,
        "dm_tran_locks",
        List.of(
            new Column("request_session_id", SqlType.INT, "id", Set.of()),
            new Column("request_owner_id", SqlType.BIGINT, "owner", Set.of()),
            new Column("request_status", SqlType.NAME, "status", Set.of()),
            new Column("request_mode", SqlType.NAME, "mode", Set.of()),
            new Column("resource_type", SqlType.NAME, "kind", Set.of()),
            new Column("resource_database_id", SqlType.INT, "db", Set.of()),
            new Column("resource_associated_entity_id", SqlType.BIGINT, "entity", Set.of())),
        """
        (SELECT id, hashtext(virtualtransaction)::int8 AS owner, CASE WHEN granted THEN 'GRANT' ELSE 'WAIT' END AS status,
          CASE mode WHEN 'RowExclusiveLock' THEN 'IX' WHEN 'ShareLock' THEN 'S' WHEN 'ExclusiveLock' THEN 'X'
            WHEN 'AccessExclusiveLock' THEN 'Sch-M' ELSE 'IS' END AS mode,
          CASE WHEN relation IS NULL THEN 'XACT' ELSE 'OBJECT' END AS kind, 5 AS db,
          substring(relname FROM '^t(\\d+)$')::int8 AS entity
        FROM pg_locks JOIN (VALUES %s) peers (pid, id) USING (pid) LEFT JOIN pg_class c ON c.oid = relation)"""
            .formatted(sessions),
        false);
  }

  private static String row(Peer peer) {
    return FIELDS.stream()
        .map(field -> Storage.literal(field.value().apply(peer), field.type()))
        .collect(joining(", ", "(", ")"));
  }
}
