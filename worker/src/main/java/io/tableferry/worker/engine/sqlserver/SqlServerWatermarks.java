package io.tableferry.worker.engine.sqlserver;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.support.jdbc.read.JdbcSource;
import io.tableferry.worker.support.jdbc.read.SqlWatermarks;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Optional;

/** Watermarks on SQL Server, which shows uncommitted writes only for rowversion columns. */
final class SqlServerWatermarks extends SqlWatermarks {
  private static final int ROWVERSION_TYPE_ID = 189;

  SqlServerWatermarks(JdbcSource source) {
    super(source, "SELECT GETDATE()");
  }

  /** Empty for a view, which may read another database, and on a replica, which sees no writers. */
  @Override
  public Optional<BigDecimal> leastActiveRowVersion(RowSelection rows, Column column) {
    boolean known =
        column.type().family() == ColumnType.Family.BYTES
            && rows.relation().query() == null
            && session.number(
                    """
            SELECT COUNT(*) FROM sys.columns c JOIN sys.tables t ON t.object_id = c.object_id
            JOIN sys.schemas s ON s.schema_id = t.schema_id
            WHERE s.name = ? AND t.name = ? AND c.name = ? AND c.system_type_id = ?""",
                    rows.table().schema(),
                    rows.table().name(),
                    column.name(),
                    ROWVERSION_TYPE_ID)
                == 1
            && session
                .strings(
                    "SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128))")
                .contains("READ_WRITE");
    return known
        ? session.first(
            "SELECT MIN_ACTIVE_ROWVERSION()",
            row -> new BigDecimal(new BigInteger(1, row.getBytes(1))))
        : Optional.empty();
  }
}
