package io.tableferry.worker.support.warehouse;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDdl;
import io.tableferry.worker.support.jdbc.ledger.SyncEntries;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * One sync's entries, and a row without a name that says who may write. Each sync has a table of
 * its own: a pool locks by table and Fabric conflicts by table, so in a shared one a migration's
 * long batch would hold up all others, or never get through.
 */
public final class SyncTable {
  private static final String HEAD = " WHERE entry_name IS NULL";
  private static final int ENTRIES_PER_STATEMENT = 100;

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

  public boolean exists() {
    return tables.exists(name);
  }

  /** Two who do this at once may make two head rows. Every statement here allows for that. */
  void createIfMissing() {
    tables.createIfMissing(
        name,
        List.of(
            text("entry_name", ColumnType.sized(ColumnType.Kind.VARCHAR, 32)),
            text("entry_text", ColumnType.of(ColumnType.Kind.VARCHAR)),
            text("sync_id", ColumnType.sized(ColumnType.Kind.VARCHAR, 16)),
            text("writer_id", ColumnType.sized(ColumnType.Kind.VARCHAR, 16)),
            tables.ledgerColumn("started_at", ColumnType.of(ColumnType.Kind.BIGINT), true),
            tables.ledgerColumn("batch_no", ColumnType.of(ColumnType.Kind.BIGINT), true)),
        List.of());
    session.execute(
        "INSERT INTO %1$s (sync_id, started_at) SELECT '%2$s', 0 FROM (SELECT COUNT(*) AS total FROM %1$s%3$s) heads WHERE total = 0"
            .formatted(quoted, randomId(), HEAD));
  }

  private Column text(String column, ColumnType type) {
    return tables.ledgerColumn(column, type, true);
  }

  static String randomId() {
    return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
  }

  /** Tells this sync from those of other warehouses, which may share its container. */
  Optional<String> id() {
    return exists()
        ? session.strings("SELECT sync_id FROM " + quoted + HEAD + " ORDER BY sync_id").stream()
            .findFirst()
        : Optional.empty();
  }

  Map<String, String> entries() {
    return !exists()
        ? Map.of()
        : session
            .query(
                "SELECT entry_name, entry_text FROM " + quoted + " WHERE entry_name IS NOT NULL",
                row -> Map.entry(row.getString(1), row.getString(2)))
            .stream()
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** It does nothing if the writer's task started later. */
  String claiming(String writer, long startedAt) {
    return "UPDATE %1$s SET writer_id = '%2$s', started_at = %3$d, batch_no = 0%4$s AND started_at <= %3$d"
        .formatted(quoted, writer, startedAt, HEAD);
  }

  /** A statement that changes nothing of use, but that no batch's transaction can overlap. */
  public String interrupting() {
    return "UPDATE %s SET entry_text = '%s'%s".formatted(quoted, randomId(), HEAD);
  }

  /** Starts a batch. A claim that overlaps it waits for the update, or conflicts with it. */
  void fence(TransactionScript script, String writer, long batch) {
    script.add(
        "UPDATE %s SET batch_no = %d WHERE writer_id = '%s'".formatted(quoted, batch, writer));
    script.stopIf(
        "SELECT 1 FROM (SELECT COUNT(*) AS total, COUNT(CASE WHEN writer_id = '%s' THEN 1 END) AS own FROM %s%s) heads WHERE own = 0 OR own <> total"
            .formatted(writer, quoted, HEAD),
        this::superseded);
  }

  void store(TransactionScript script, Map<String, String> entries) {
    for (List<Map.Entry<String, String>> some :
        Iterables.partition(entries.entrySet(), ENTRIES_PER_STATEMENT)) {
      script.add(
          some.stream()
              .map(entry -> "N" + Literals.string(entry.getKey()))
              .collect(joining(", ", "DELETE FROM " + quoted + " WHERE entry_name IN (", ")")));
      // A pool takes one row in VALUES.
      script.add(
          some.stream()
              .map(
                  entry ->
                      "SELECT CAST(N%s AS nvarchar(32)), CAST(N%s AS nvarchar(max))"
                          .formatted(
                              Literals.string(entry.getKey()), Literals.string(entry.getValue())))
              .collect(
                  joining(
                      " UNION ALL ", "INSERT INTO " + quoted + " (entry_name, entry_text) ", "")));
    }
  }

  /** The number of a writer's last committed batch; empty if it is not the writer. */
  Optional<Long> lastBatchOf(String writer) {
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

  MigrationException superseded() {
    return SyncEntries.superseded(owner);
  }
}
