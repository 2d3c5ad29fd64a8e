package io.tableferry.worker.support.jdbc.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** One migration's rows in the ledger's table syncs. One of them says who may write. */
public final class SyncEntries {
  /** Longer than the name of any entry. */
  private static final String WRITER = "(the worker that may write this sync)";

  /** Four parameters each stay within SQL Server's 2,100. */
  private static final int ENTRIES_PER_STATEMENT = 400;

  private final Session session;
  private final LedgerDdl tables;
  private final TableName name;
  private final String table;
  private final String owner;
  private final String token = UUID.randomUUID().toString();
  private long startedAt;

  public SyncEntries(Session session, LedgerDdl tables, String schema, String owner) {
    this.session = session;
    this.tables = tables;
    this.name = new TableName(schema, "syncs");
    this.table = session.dialect().quote(name);
    this.owner = owner;
  }

  public Map<String, String> read() {
    Map<String, String> entries = new TreeMap<>();
    if (tables.exists(name)) {
      session
          .query(
              "SELECT entry_name, entry_value FROM "
                  + table
                  + " WHERE owner_name = ? AND entry_name <> ?",
              row -> Map.entry(row.getString(1), row.getString(2)),
              owner,
              WRITER)
          .forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
    }
    return entries;
  }

  /** Takes the place of any writer that did not start later. */
  public void claim(long taskStartedAt) {
    startedAt = taskStartedAt;
    tables.createIfMissing(
        name,
        List.of(
            tables.ledgerColumn(
                "owner_name", ColumnType.sized(ColumnType.Kind.VARCHAR, 400), false),
            tables.ledgerColumn("entry_name", ColumnType.sized(ColumnType.Kind.VARCHAR, 40), false),
            tables.ledgerColumn("entry_value", ColumnType.of(ColumnType.Kind.VARCHAR), false),
            tables.ledgerColumn("started_at", ColumnType.of(ColumnType.Kind.BIGINT), false)),
        List.of("owner_name", "entry_name"));
    if (!hasWriter()) {
      try {
        session.execute(insert(1), owner, WRITER, token, startedAt);
      } catch (MigrationException e) {
        if (e.reason().isTransient() || !hasWriter()) {
          throw e;
        }
      }
    }
    requireOne(
        session.execute(
            "UPDATE "
                + table
                + " SET entry_value = ?, started_at = ? WHERE owner_name = ? AND entry_name = ? AND started_at <= ?",
            token,
            startedAt,
            owner,
            WRITER,
            startedAt));
  }

  /** Throws unless this is the writer, which it then stays until the open transaction ends. */
  public void fence() {
    requireOne(
        session.execute(
            "UPDATE "
                + table
                + " SET started_at = started_at WHERE owner_name = ? AND entry_name = ? AND entry_value = ?",
            owner,
            WRITER,
            token));
  }

  /** In the open transaction, behind the fence. */
  public void store(Map<String, String> entries) {
    for (List<String> names : Iterables.partition(entries.keySet(), ENTRIES_PER_STATEMENT)) {
      List<Object> parameters = new ArrayList<>(List.of(owner));
      parameters.addAll(names);
      names.forEach(
          entry ->
              parameters.addAll(
                  List.of(owner, entry, requireNonNull(entries.get(entry)), startedAt)));
      session.executeAll(
          "DELETE FROM %s WHERE owner_name = ? AND entry_name IN (%s); %s"
              .formatted(table, repeated("?", names.size()), insert(names.size())),
          parameters.toArray());
    }
  }

  private boolean hasWriter() {
    return session.number(
            "SELECT COUNT(*) FROM " + table + " WHERE owner_name = ? AND entry_name = ?",
            owner,
            WRITER)
        > 0;
  }

  private String insert(int rows) {
    return "INSERT INTO "
        + table
        + " (owner_name, entry_name, entry_value, started_at) VALUES "
        + repeated("(?, ?, ?, ?)", rows);
  }

  private static String repeated(String text, int times) {
    return String.join(", ", Collections.nCopies(times, text));
  }

  private void requireOne(long changed) {
    if (changed != 1) {
      throw superseded(owner);
    }
  }

  /** What a writer reports on finding that another has claimed the sync. */
  public static MigrationException superseded(String owner) {
    return new MigrationException(
        Reason.Superseded,
        "a worker that started later has taken over the sync of migration %s. Run it in one place only. If none is running, compare the workers' clocks, and retry."
            .formatted(owner));
  }
}
