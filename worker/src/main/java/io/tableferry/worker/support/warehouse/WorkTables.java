package io.tableferry.worker.support.warehouse;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The tables that the attempts at publishing one copy have made. No name is ever used twice, so a
 * frozen attempt can reach no table but its own.
 */
public final class WorkTables {
  private final Session session;
  private final TSqlCatalog catalog;
  private final String ledgerSchema;
  private final String workSchema;
  private final String prefix;

  /**
   * The names of one attempt. The landing table is no user's business, so it is beside the ledger.
   */
  public record Attempt(TableName landing, TableName work) {
    /** Holds the verified rows, if a transform makes the work table's. */
    public TableName staged() {
      return helper("staged");
    }

    /** Any further table of this attempt, also beside the ledger. */
    public TableName helper(String role) {
      return new TableName(landing.schema(), work.name() + "_" + role);
    }
  }

  WorkTables(Session session, TSqlCatalog catalog, TableCopy copy, String ledgerSchema) {
    this(
        session,
        catalog,
        ledgerSchema,
        copy.workTable(ledgerSchema).schema(),
        copy.workTable(ledgerSchema).name() + "_" + copy.plan().nonce().substring(0, 8) + "_");
  }

  /** Those of the two schemas whose names start with a prefix. */
  WorkTables(
      Session session, TSqlCatalog catalog, String ledgerSchema, String workSchema, String prefix) {
    this.session = session;
    this.catalog = catalog;
    this.ledgerSchema = ledgerSchema;
    this.workSchema = workSchema;
    this.prefix = prefix;
  }

  /** Starts the name of everything that any attempt makes. */
  public String prefix() {
    return prefix;
  }

  public Attempt newAttempt() {
    String name = prefix + UUID.randomUUID().toString().replace("-", "");
    return new Attempt(
        new TableName(ledgerSchema, name + "_landing"), new TableName(workSchema, name));
  }

  public List<TableName> all() {
    return session.query(
        "SELECT s.name, o.name FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id"
            + " WHERE o.type = 'U' AND s.name IN (?, ?) AND LEFT(o.name, "
            + prefix.length()
            + ") = ?",
        row -> new TableName(row.getString(1), row.getString(2)),
        ledgerSchema,
        workSchema,
        prefix);
  }

  /** The tables that exist now, each as "table s.t". */
  public List<String> describe() {
    return all().stream().map(table -> "table " + table).toList();
  }

  /**
   * Takes a work table out of its attempt's reach. The rename is sent without looking first: unlike
   * a look, it waits for a statement that is running.
   *
   * @return where the table is now; empty if it is gone
   */
  public Optional<TableName> fence(TableName work) {
    TableName fenced = new TableName(work.schema(), work.name() + "_fenced");
    unlessGone(work, () -> rename(work, fenced.name()));
    return catalog.find(fenced).map(found -> fenced);
  }

  /**
   * Where a swap puts the table that this work table replaces, until all attempts' tables are
   * dropped.
   */
  public static TableName aside(TableName work) {
    return new TableName(work.schema(), work.name() + "_aside");
  }

  public void rename(TableName table, String newName) {
    session.execute(renaming(table, newName));
  }

  public String renaming(TableName table, String newName) {
    return "RENAME OBJECT "
        + session.dialect().quote(table)
        + " TO "
        + session.dialect().quote(newName);
  }

  /** A pool has no DROP TABLE IF EXISTS. */
  public void drop(TableName table) {
    unlessGone(table, () -> session.execute("DROP TABLE " + session.dialect().quote(table)));
  }

  private void unlessGone(TableName table, Runnable statement) {
    try {
      statement.run();
    } catch (MigrationException e) {
      if (e.reason().isTransient() || catalog.find(table).isPresent()) {
        throw e;
      }
    }
  }
}
