package io.tableferry.worker.support.jdbc.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Reject;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LedgerErrors;
import io.tableferry.worker.spi.RunOnceLog;
import io.tableferry.worker.spi.StoredUnit;
import io.tableferry.worker.spi.StoredUnit.CopyRef;
import io.tableferry.worker.spi.UnitStore;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ledger as tables, in SQL that all targets accept. It does not rely on enforced keys. */
public final class SqlLedger implements Ledger {

  private static final String COPY_COLUMNS =
      "table_key, epoch, copy_state, owner_name, run_id, copy_id, table_plan, proof, failure";

  private static final int COPIES_PER_QUERY = 50;

  private final Session session;
  private final LedgerDdl tables;
  private final String schema;
  private final LedgerDialect dialect;

  /** Each attempt at a step checks the ledger and its format once. No step drops a ledger. */
  private boolean seen;

  public SqlLedger(Session session, LedgerDdl tables, String schema, LedgerDialect dialect) {
    this.session = session;
    this.tables = tables;
    this.schema = schema;
    this.dialect = dialect;
  }

  @Override
  public boolean exists() {
    if (seen || !tables.exists(new TableName(schema, "ledger"))) {
      return seen;
    }
    List<Integer> versions =
        session.query("SELECT format_version FROM " + table("ledger"), row -> row.getInt(1));
    LedgerErrors.requireKnownFormat("schema " + schema, versions);
    seen = !versions.isEmpty();
    return seen;
  }

  @Override
  public void createIfMissing() {
    if (exists()) {
      return;
    }
    new LedgerTables(tables, schema).createIfMissing(dialect);
    try {
      session.execute(
          "INSERT INTO " + table("ledger") + " (format_version) VALUES (" + FORMAT_VERSION + ")");
      seen = true;
    } catch (MigrationException e) {
      if (!exists()) {
        throw e;
      }
    }
  }

  @Override
  public List<TableCopy> history(String tableKey) {
    return copies("table_key = ? ORDER BY epoch", tableKey);
  }

  @Override
  public List<TableCopy> copiesOf(String owner) {
    return copies("owner_name = ? ORDER BY table_key, epoch", owner);
  }

  @Override
  public TableCopy reload(TableCopy copy) {
    return copies("table_key = ? AND epoch = ?", copy.tableKey(), copy.epoch()).stream()
        .findFirst()
        .orElseThrow(this::lost);
  }

  @Override
  public boolean begin(TableCopy copy, List<TableCopy> decidedOn) {
    Failure superseded = LedgerErrors.supersededBy(copy);
    return locked(
        () -> {
          if (!history(copy.tableKey()).equals(decidedOn)) {
            return false;
          }
          for (TableCopy earlier : decidedOn) {
            // A publish does not take the ledger's lock, so one may have committed just now.
            if (earlier.unfinished() && !tryAbandon(earlier, superseded)) {
              return false;
            }
          }
          // The INSERT repeats the checks, because a warehouse locks for one statement at a time.
          return change(
                  "INSERT INTO %1$s (table_key, epoch, copy_state, owner_name, run_id, copy_id, table_plan) SELECT ?, ?, ?, ?, ?, ?, ? FROM (SELECT COUNT(*) AS total, COUNT(CASE WHEN copy_state IN ('Copying', 'Verified') OR epoch >= ? THEN 1 END) AS unfinished FROM %1$s WHERE table_key = ?) earlier WHERE total = ? AND unfinished = 0"
                      .formatted(table("copies")),
                  copy.tableKey(),
                  copy.epoch(),
                  copy.state().name(),
                  copy.owner(),
                  copy.runId(),
                  copy.identity(),
                  LedgerJson.writeEscaped(copy.plan()),
                  copy.epoch(),
                  copy.tableKey(),
                  decidedOn.size())
              == 1;
        });
  }

  @Override
  public void move(
      TableCopy copy,
      TableCopy.State from,
      TableCopy.State to,
      @Nullable VerificationResult proof) {
    if (!changeState(copy, from, to, "proof", proof)) {
      throw Ledger.lostRace();
    }
  }

  @Override
  public boolean abandon(TableCopy copy, Failure why) {
    if (copy.state() == TableCopy.State.Verified) {
      return changeState(copy, TableCopy.State.Verified, TableCopy.State.Abandoned, "failure", why);
    }
    try {
      return tryAbandon(copy, why);
    } catch (MigrationException e) {
      if (e.reason() != Reason.TargetFull || reload(copy).state() != TableCopy.State.Copying) {
        throw e;
      }
      // The target is full, so drop the work table to make room. The copy cannot be published
      // without it, and the next plan starts a new one.
      TableName work = copy.workTable(schema);
      if (tables.exists(work)) {
        session.execute("DROP TABLE " + session.dialect().quote(work));
      }
      return tryAbandon(copy, why);
    }
  }

  /** Abandons a copy with bad rows, so that a retry reads the fixed source and does not resume. */
  public void abandonIfRowsAreAtFault(TableCopy copy, MigrationException failure) {
    if (failure.reason() == Reason.ValueDoesNotFit) {
      abandon(copy, failure.failure());
    }
  }

  /** Moves a Verified copy to Published, or back to Copying so that the publish can be retried. */
  public void recordOutcome(TableCopy verified, boolean published) {
    move(
        verified,
        TableCopy.State.Verified,
        published ? TableCopy.State.Published : TableCopy.State.Copying,
        published ? verified.proof() : null);
  }

  @Override
  public void forget(List<TableCopy> copies, List<String> runOnceScopes) {
    new SqlUnitStore(session, this).forgetPlansOf(copies);
    deleteAll(
        "chores",
        "scope_id",
        Stream.concat(runOnceScopes.stream(), copies.stream().map(TableCopy::runOnceScope))
            .toList());
    String epochs =
        copies.stream().map(copy -> String.valueOf(copy.epoch())).collect(Collectors.joining(", "));
    for (String name : tablesByCopy()) {
      change(
          "DELETE FROM " + table(name) + " WHERE table_key = ? AND epoch IN (" + epochs + ")",
          copies.get(0).tableKey());
    }
  }

  /** The tables with rows per copy. {@code copies} is last, so a failed cleanup can resume. */
  private List<String> tablesByCopy() {
    return dialect.recordsPublishes()
        ? List.of("publishes", "receipts", "rejects", "copies")
        : List.of("receipts", "rejects", "copies");
  }

  void deleteAll(String name, String column, List<String> values) {
    for (List<String> some : Lists.partition(values, 200)) {
      String marks = String.join(", ", Collections.nCopies(some.size(), "?"));
      change(
          "DELETE FROM %s WHERE %s IN (%s)".formatted(table(name), column, marks), some.toArray());
    }
  }

  @Override
  public UnitStore units() {
    return new SqlUnitStore(session, this);
  }

  @Override
  public RunOnceLog runOnceLog() {
    return new SqlRunOnceLog(session, this);
  }

  @Override
  public void addRejects(TableCopy copy, List<Reject> rejects) {
    String sql =
        "INSERT INTO %1$s (table_key, epoch, reject_no, target_table, column_name, reason, row_values) SELECT ?, ?, ?, ?, ?, ?, ? FROM (SELECT COUNT(*) AS total FROM %1$s WHERE table_key = ? AND epoch = ? AND reject_no = ?) earlier WHERE total = 0"
            .formatted(table("rejects"));
    locked(
        () -> {
          for (int index = 0; index < rejects.size(); index++) {
            Reject reject = rejects.get(index);
            change(
                sql,
                copy.tableKey(),
                copy.epoch(),
                index + 1,
                copy.plan().target().toString(),
                reject.column(),
                reject.reason(),
                LedgerJson.write(reject.values()),
                copy.tableKey(),
                copy.epoch(),
                index + 1);
          }
          return true;
        });
  }

  private boolean tryAbandon(TableCopy copy, Failure why) {
    return changeState(copy, TableCopy.State.Copying, TableCopy.State.Abandoned, "failure", why);
  }

  private boolean changeState(
      TableCopy copy,
      TableCopy.State from,
      TableCopy.State to,
      String column,
      @Nullable Object value) {
    String sql =
        "UPDATE %s SET copy_state = ?, %s = ? WHERE table_key = ? AND epoch = ? AND copy_state = ?"
            .formatted(table("copies"), column);
    String json = value == null ? null : LedgerJson.write(value);
    if (from != TableCopy.State.Verified) {
      return change(sql, to.name(), json, copy.tableKey(), copy.epoch(), from.name()) == 1;
    }
    // Several attempts may have marked a copy Verified. The column proof tells them apart.
    String proof = LedgerJson.write(requireNonNull(copy.proof()));
    sql += " AND proof = ?";
    return change(sql, to.name(), json, copy.tableKey(), copy.epoch(), from.name(), proof) == 1;
  }

  /** Throws unless the copy is Published or Abandoned. It uses UPDATE to avoid a dirty read. */
  public void requireFinished(TableCopy copy) {
    String sql =
        "UPDATE %s SET epoch = epoch WHERE table_key = ? AND epoch = ? AND copy_state IN ('Published', 'Abandoned')";
    if (change(sql.formatted(table("copies")), copy.tableKey(), copy.epoch()) != 1) {
      throw Ledger.lostRace();
    }
  }

  /**
   * Runs a conditional statement on a table of the ledger, and returns how many rows it changed.
   */
  public long change(String sql, @Nullable Object... parameters) {
    return dialect.change(session, lock(), sql, parameters);
  }

  /**
   * Runs the work in a transaction that holds the ledger's lock. In a warehouse each {@link
   * #change} takes the lock by itself, and must check its own conditions.
   */
  <R> R locked(Supplier<R> work) {
    if (!sharesTransactions()) {
      return work.get();
    }
    return session.inTransaction(
        () -> {
          session.execute(lock());
          return work.get();
        });
  }

  boolean sharesTransactions() {
    return dialect.sharesTransactions();
  }

  /** The statement that takes the ledger's lock. */
  public String lock() {
    return "UPDATE " + table("ledger") + " SET format_version = format_version";
  }

  /** Reads a unit's copies, many in each query. */
  UnitPacker.Pack load(StoredUnit unit) {
    Map<CopyRef, TableCopy> found = new HashMap<>();
    for (List<CopyRef> some : Lists.partition(unit.copies(), COPIES_PER_QUERY)) {
      String condition =
          String.join(" OR ", Collections.nCopies(some.size(), "(table_key = ? AND epoch = ?)"));
      Object[] keys =
          some.stream().flatMap(ref -> Stream.<Object>of(ref.tableKey(), ref.epoch())).toArray();
      copies(condition, keys).forEach(copy -> found.put(CopyRef.of(copy), copy));
    }
    return unit.load(
        this,
        (key, epoch) ->
            Optional.ofNullable(found.get(new CopyRef(key, epoch))).orElseThrow(this::lost));
  }

  private List<TableCopy> copies(String condition, Object... parameters) {
    return session.query(
        "SELECT " + COPY_COLUMNS + " FROM " + table("copies") + " WHERE " + condition,
        SqlLedger::copyOf,
        parameters);
  }

  private static TableCopy copyOf(ResultSet row) throws SQLException {
    return new TableCopy(
        row.getString(1),
        row.getLong(2),
        TableCopy.State.valueOf(row.getString(3)),
        row.getString(4),
        row.getString(5),
        row.getString(6),
        LedgerJson.read(row.getString(7), TablePlan.class),
        LedgerJson.readOrNull(row.getString(8), VerificationResult.class),
        LedgerJson.readOrNull(row.getString(9), Failure.class));
  }

  MigrationException lost() {
    return LedgerErrors.planLost("schema " + schema);
  }

  public String table(String name) {
    return session.dialect().quote(new TableName(schema, name));
  }
}
