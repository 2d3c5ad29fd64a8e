package io.tableferry.worker.support.tsql;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Supplier;

/** Writes the T-SQL that inserts and updates the rows of a live table. */
public class TSqlLiveWriter extends LiveWriter {
  /** For fewer rows, a bulk insert saves less than the query that decides on it costs. */
  private static final int MIN_BULK_ROWS = 10_000;

  private final Supplier<String> label;

  public TSqlLiveWriter(Session session) {
    this(session, () -> "");
  }

  public TSqlLiveWriter(Session session, Supplier<String> label) {
    super(session);
    this.label = label;
  }

  @Override
  protected String ending() {
    return label.get();
  }

  @Override
  protected boolean disablingNeedsEarlyLocks() {
    return false;
  }

  /** Blocks writes and DDL on the table until the transaction ends. */
  public void lockAgainstWriters(TableName table) {
    session.strings(TSqlLockWaits.lockingStatement(session, table));
  }

  @Override
  protected long insert(TableName into, LiveTableWrite write, String query) {
    return insert(into, "", write, query);
  }

  /**
   * TABLOCK allows minimal logging, but such an insert also blocks readers of row versions. So it
   * is used only in a database without them, where readers wait for the publish anyway.
   */
  @Override
  protected long fill(TableName into, LiveTableWrite write, String query, long rows) {
    boolean bulk =
        rows >= MIN_BULK_ROWS
            && session.exists(
                "SELECT name FROM sys.databases WHERE name = DB_NAME() AND is_read_committed_snapshot_on = 0 AND snapshot_isolation_state = 0");
    return insert(into, bulk ? " WITH (TABLOCK)" : "", write, query);
  }

  /** No reseed is needed afterwards: the server advances an identity past the inserted values. */
  private long insert(TableName into, String hint, LiveTableWrite write, String query) {
    boolean identity =
        write.columns().stream()
            .anyMatch(column -> write.live().rules().insertOnly().contains(column.name()));
    String table = dialect.quote(into);
    if (identity) {
      session.execute("SET IDENTITY_INSERT " + table + " ON");
    }
    long inserted =
        session.execute(
            "INSERT INTO %s%s (%s) %s"
                .formatted(table, hint, dialect.columnList(write.columns()), query));
    if (identity) {
      session.execute("SET IDENTITY_INSERT " + table + " OFF");
    }
    return inserted;
  }

  @Override
  protected String update(String live, String assignments, TableName work, String joinCondition) {
    return "UPDATE l SET %s FROM %s l JOIN %s w ON %s"
        .formatted(assignments, live, dialect.quote(work), joinCondition);
  }

  @Override
  protected boolean isDuplicateKey(SQLException error) {
    return error.getErrorCode() == 2601 || error.getErrorCode() == 2627;
  }

  @Override
  protected String dropIndex(TableName table, String name) {
    return "DROP INDEX IF EXISTS " + dialect.quote(name) + " ON " + dialect.quote(table);
  }

  /**
   * Appends a character or byte, because even binary comparisons ignore trailing spaces or zeros.
   */
  @Override
  public Optional<String> exactly(Column column, String reference) {
    return switch (column.type().family()) {
      case TEXT ->
          Optional.of(
              "(CAST(" + reference + " AS nvarchar(max)) + N'.') COLLATE Latin1_General_BIN2");
      case BYTES -> Optional.of("(CAST(" + reference + " AS varbinary(max)) + 0x01)");
      case TIMESTAMP_TZ -> Optional.of("DATEPART(TZOFFSET, " + reference + ")");
      default -> Optional.empty();
    };
  }
}
