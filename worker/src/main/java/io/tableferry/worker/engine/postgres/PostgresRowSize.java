package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.write.StageLimits;
import java.util.List;

/** Computes the least space that a row needs on one of PostgreSQL's 8 KiB pages. */
final class PostgresRowSize {
  static final StageLimits LIMITS = new StageLimits(1600, 8160, PostgresRowSize::bytes);

  private static final int HEADER_BYTES = 23;

  private PostgresRowSize() {}

  private static int bytes(List<Column> columns, boolean nullable) {
    int bytes = aligned(HEADER_BYTES + (nullable ? (columns.size() + 7) / 8 : 0), 8);
    for (Column column : columns) {
      bytes =
          switch (column.type().kind()) {
            case BOOLEAN -> bytes + 1;
            case TINYINT, SMALLINT -> aligned(bytes, 2) + 2;
            case INTEGER, REAL, DATE -> aligned(bytes, 4) + 4;
            case BIGINT, DOUBLE, TIME, TIMESTAMP, TIMESTAMP_TZ -> aligned(bytes, 8) + 8;
            case UUID -> bytes + 16;
            case DECIMAL -> bytes + 3;
            case CHAR, VARCHAR, JSON, XML, BINARY, VARBINARY -> bytes + 2;
          };
    }
    return bytes;
  }

  private static int aligned(int offset, int to) {
    return (offset + to - 1) / to * to;
  }
}
