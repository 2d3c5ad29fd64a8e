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
 * The tables that the attempts to publish one copy have created. No name is ever used twice, so a
 * frozen worker can only change the tables of its own attempt.
 *
 * @param prefix starts the names of all objects that any attempt creates
 */
public record WorkTables(
    Session session, TSqlCatalog catalog, String ledgerSchema, String workSchema, String prefix) {

  /** The table names of one attempt. Rows are loaded into {@code landing} first, then converted. */
  public record Attempt(TableName landing, TableName work) {
    /** The table for the verified rows, if a transform fills the work table. */
    public TableName staged() {
      return helper("staged");
    }

    /** Names another table of this attempt, in the ledger's schema. */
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

  public Attempt newAttempt() {
    String name = prefix + UUID.randomUUID().toString().replace("-", "");
    return new Attempt(
        new TableName(ledgerSchema, name + "_landing"), new TableName(workSchema, name));
  }

  public List<TableName> all() {
    return session.query(
        "SELECT s.name, o.name FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id WHERE o.type = 'U' AND s.name IN (?, ?) AND LEFT(o.name, "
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
   * Renames a work table, so that its attempt can no longer use it. The rename is sent without
   * checking first, because only the rename waits for a running statement.
   *
   * @return the table's new name; empty if it is gone
   */
  public Optional<TableName> fence(TableName work) {
    TableName fenced = new TableName(work.schema(), work.name() + "_fenced");
    unlessGone(work, () -> rename(work, fenced.name()));
    return catalog.find(fenced).map(found -> fenced);
  }

  /** The name that a replaced live table has until the cleanup drops it. */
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

  /** Ignores a missing table, because Synapse has no DROP TABLE IF EXISTS. */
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
