package io.tableferry.worker.support.jdbc.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The table with one sync's state: named entries, and a head row that names the only worker that
 * may write (the writer). Each sync has its own table, because Synapse locks by table and Fabric
 * detects conflicts by table. In a shared table, one migration's long batch would block all others.
 */
public final class SyncTable {
  /** Selects the head row by sync_id, because its name is NULL in tables of earlier releases. */
  public static final String HEAD = " WHERE sync_id IS NOT NULL";

  private static final String HEAD_NAME = "(writer)";

  /** Each entry takes three parameters, and SQL Server allows 2,100 in a statement. */
  private static final int ENTRIES_PER_STATEMENT = 400;

  private final Session session;
  private final LedgerDdl tables;
  private final TableName name;
  private final String quoted;
  private final String owner;

  /** The owner is a migration, as namespace/name. */
  public SyncTable(Session session, LedgerDdl tables, String ledgerSchema, String owner) {
    this.session = session;
    this.tables = tables;
    this.owner = owner;
    this.name =
        new TableName(ledgerSchema, "sync_" + LedgerKeys.hash(List.of(owner)).substring(0, 16));
    this.quoted = session.dialect().quote(name);
  }

  public String quoted() {
    return quoted;
  }

  public boolean exists() {
    return tables.exists(name);
  }

  /**
   * Creates the table and its head row. A warehouse enforces no keys, so two workers may each add a
   * head row; all statements tolerate that. The table has a primary key because PostgreSQL needs
   * one to update a table that is in a publication.
   */
  public void createIfMissing() {
    tables.createIfMissing(
        name,
        List.of(
            tables.ledgerColumn("entry_name", ColumnType.sized(ColumnType.Kind.VARCHAR, 32), false),
            optional("entry_text", ColumnType.of(ColumnType.Kind.VARCHAR)),
            optional("sync_id", ColumnType.sized(ColumnType.Kind.VARCHAR, 16)),
            optional("writer_id", ColumnType.sized(ColumnType.Kind.VARCHAR, 16)),
            optional("started_at", ColumnType.of(ColumnType.Kind.BIGINT)),
            optional("batch_no", ColumnType.of(ColumnType.Kind.BIGINT))),
        List.of("entry_name"));
    try {
      session.execute(
          "INSERT INTO %1$s (entry_name, sync_id, started_at) SELECT '%2$s', '%3$s', 0 FROM (SELECT COUNT(*) AS total FROM %1$s%4$s) heads WHERE total = 0"
              .formatted(quoted, HEAD_NAME, randomId(), HEAD));
    } catch (MigrationException e) {
      // Another worker may have added the row at the same time.
      if (e.reason().isTransient() || id().isEmpty()) {
        throw e;
      }
    }
  }

  private Column optional(String column, ColumnType type) {
    return tables.ledgerColumn(column, type, true);
  }

  public static String randomId() {
    return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
  }

  /** A random ID that separates this sync's files from others' in a shared staging container. */
  public Optional<String> id() {
    String sql = "SELECT sync_id FROM " + quoted + HEAD + " ORDER BY sync_id";
    return exists() ? session.first(sql, row -> row.getString(1)) : Optional.empty();
  }

  public Map<String, String> entries() {
    if (!exists()) {
      return Map.of();
    }
    String sql = "SELECT entry_name, entry_text FROM " + quoted + " WHERE sync_id IS NULL";
    return session.query(sql, row -> Map.entry(row.getString(1), row.getString(2))).stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** The UPDATE that makes this worker the writer, unless the current writer started later. */
  public String claiming(String writer, long startedAt) {
    return "UPDATE %1$s SET writer_id = '%2$s', started_at = %3$d, batch_no = 0%4$s AND started_at <= %3$d"
        .formatted(quoted, writer, startedAt, HEAD);
  }

  /** A harmless UPDATE of the head row, which waits for or conflicts with any running batch. */
  public String interrupting() {
    return "UPDATE %s SET entry_text = '%s'%s".formatted(quoted, randomId(), HEAD);
  }

  /** Throws unless {@code writer} may still write. No worker can replace it until the commit. */
  public void fence(String writer) {
    String sql = "UPDATE %s SET started_at = started_at WHERE entry_name = ? AND writer_id = ?";
    if (session.execute(sql.formatted(quoted), HEAD_NAME, writer) != 1) {
      throw superseded();
    }
  }

  /** Stores entries in the open transaction, after {@link #fence}. */
  public void store(Map<String, String> entries) {
    for (List<String> names : Iterables.partition(entries.keySet(), ENTRIES_PER_STATEMENT)) {
      List<Object> parameters = new ArrayList<>(names);
      names.forEach(entry -> parameters.addAll(List.of(entry, requireNonNull(entries.get(entry)))));
      session.executeAll(
          "DELETE FROM %1$s WHERE entry_name IN (%2$s); INSERT INTO %1$s (entry_name, entry_text) VALUES %3$s"
              .formatted(
                  quoted,
                  String.join(", ", Collections.nCopies(names.size(), "?")),
                  String.join(", ", Collections.nCopies(names.size(), "(?, ?)"))),
          parameters.toArray());
    }
  }

  /** The number of the writer's last batch in a warehouse. Empty if another worker replaced it. */
  public Optional<Long> lastBatchOf(String writer) {
    List<Optional<Long>> heads =
        session.query(
            "SELECT writer_id, batch_no FROM " + quoted + HEAD,
            row ->
                writer.equals(row.getString(1))
                    ? Optional.of(row.getLong(2))
                    : Optional.<Long>empty());
    return heads.isEmpty() || heads.stream().anyMatch(Optional::isEmpty)
        ? Optional.empty()
        : heads.get(0);
  }

  /** The error for a worker that finds that another worker now runs the sync. */
  public MigrationException superseded() {
    return new MigrationException(
        Reason.Superseded,
        "a worker that started later has claimed the sync of migration %s. Run it in one place only. If none is running, compare the workers' clocks, and retry."
            .formatted(owner));
  }
}
