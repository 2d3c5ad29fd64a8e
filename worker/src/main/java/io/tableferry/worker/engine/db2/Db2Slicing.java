package io.tableferry.worker.engine.db2;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.Slicing;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.DatabaseMetaData;
import java.util.ArrayList;
import java.util.List;

/** Estimates the size of Db2 tables, and splits them into slices for parallel reads. */
record Db2Slicing(Session session) implements Slicing {
  /**
   * Statistics with fewer rows are ignored, and the rows are counted. Either the statistics are
   * from before the table was filled, or the table is small and counting is cheap.
   */
  private static final long TRUSTED_ROWS = 200_000;

  /** Only Db2 for Linux, UNIX and Windows has TABLESAMPLE and the SYSCAT views. */
  private boolean isLuw() {
    return Db2Platform.of(session) == Db2Platform.LUW;
  }

  private boolean isTable(TableName table) {
    return Db2Source.metadata(
            session,
            catalog ->
                catalog.getTables(
                    null,
                    Db2Source.exactly(catalog, table.schema()),
                    Db2Source.exactly(catalog, table.name()),
                    null),
            Db2Source::isTable)
        .contains(true);
  }

  @Override
  public Statistics statistics(TableName table) {
    Statistics known =
        Db2Source.metadata(
                session,
                catalog -> catalog.getIndexInfo(null, table.schema(), table.name(), false, true),
                row ->
                    row.getShort("TYPE") == DatabaseMetaData.tableIndexStatistic
                        ? new Statistics(
                            row.getLong("CARDINALITY"), Math.max(0, row.getLong("PAGES")), 0)
                        : Statistics.NONE)
            .stream()
            .filter(each -> each.rows() >= TRUSTED_ROWS)
            .findFirst()
            .orElse(Statistics.NONE);
    return known.pages() == 0 || (isLuw() && isTable(table))
        ? known
        : new Statistics(known.rows(), 0, 0);
  }

  /** The partitioning key is listed first, because a range of it lets Db2 skip data partitions. */
  @Override
  public StorageLayout layout(SourceRelation relation, SourceTable shape, FromClause rows) {
    TableName table = relation.name();
    if (relation.query() != null || !isTable(table)) {
      return StorageLayout.ofView(false);
    }
    List<List<String>> keys = new ArrayList<>();
    if (isLuw()) {
      keys.add(
          session.strings(
              "SELECT CAST(DATAPARTITIONEXPRESSION AS VARCHAR(128)) FROM SYSCAT.DATAPARTITIONEXPRESSION WHERE TABSCHEMA = ? AND TABNAME = ? ORDER BY DATAPARTITIONKEYSEQ",
              table.schema(),
              table.name()));
    }
    shape.indexes().forEach(index -> keys.add(index.columns()));
    return new StorageLayout(true, keys, null, null);
  }

  /** Never splits by a GRAPHIC column: outside Unicode databases, literals lack some characters. */
  @Override
  public boolean canOrder(Column column) {
    return column.type().plain()
        && switch (column.type().family()) {
          case TEXT, BYTES ->
              column.type().bounded()
                  && !column.declaration().matches("(?i).*(GRAPHIC|LOB|LONG|ROWID).*");
          case INTEGER, DECIMAL, FLOAT, DATE, TIME, TIMESTAMP -> true;
          default -> false;
        };
  }

  @Override
  public String rowSample(long perMillion, String column) {
    return "RAND() * 1000000 < " + perMillion;
  }

  @Override
  public String literal(Column column, String text) {
    ColumnType type = column.type();
    String quoted = Dialect.string(text);
    return switch (type.family()) {
      case INTEGER -> new BigInteger(text).toString();
      case DECIMAL ->
          type.bounded()
              ? new BigDecimal(text).toPlainString()
              : "CAST(%s AS DECFLOAT(34))"
                  .formatted(
                      CharMatcher.inRange('0', '9').matchesAnyOf(text)
                          ? "'" + new BigDecimal(text).stripTrailingZeros() + "'"
                          : quoted);
      case FLOAT ->
          "CAST(%s AS %s)"
              .formatted(quoted, type.kind() == ColumnType.Kind.REAL ? "REAL" : "DOUBLE");
      case BYTES ->
          column.declaration().contains("BIT DATA")
              ? "X" + quoted
              : "CAST(X%s AS VARBINARY(%d))".formatted(quoted, type.length());
      case DATE -> "CAST(" + quoted + " AS DATE)";
      case TIME -> "CAST(" + quoted + " AS TIME)";
      case TIMESTAMP -> "CAST(" + quoted.replace('T', ' ') + " AS TIMESTAMP(9))";
      default -> quoted;
    };
  }

  @Override
  public String literal(Column column, KeyAxis axis, String text) {
    return session.dialect().literal(axis, text);
  }
}
