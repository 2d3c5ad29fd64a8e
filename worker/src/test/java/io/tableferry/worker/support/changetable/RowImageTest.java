package io.tableferry.worker.support.changetable;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.engine.db2.Db2Values;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.support.jdbc.read.ResultSetReader;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import org.h2.tools.SimpleResultSet;
import org.junit.jupiter.api.Test;

/** Db2's values that its stand-in cannot hold, as the server spells them. */
class RowImageTest {
  @Test
  void whatNoJavaTypeHoldsPassesThrough() throws SQLException {
    ColumnType timestamp = ColumnType.temporal(ColumnType.Kind.TIMESTAMP, 12);
    ColumnType decfloat = ColumnType.of(ColumnType.Kind.DECIMAL);

    ColumnVector fine = passed(timestamp, "1970-01-01-00.00.01.123456789012");
    assertThat(List.of(fine.longAt(0), fine.nanosAt(0), fine.isCut(0)))
        .isEqualTo(List.of(1L, 123_456_789, true));
    ColumnVector hour24 = passed(timestamp, "1970-01-01-24.00.00.000000000000");
    assertThat(List.of(hour24.longAt(0), hour24.isCut(0))).isEqualTo(List.of(86_399L, true));
    assertThat(passed(ColumnType.temporal(ColumnType.Kind.TIME, 0), 86_400).longAt(0))
        .isEqualTo(86_400);
    assertThat(passed(decfloat, "-Infinity").textAt(0)).isEqualTo("-Infinity");
    assertThat(passed(decfloat, "sNaN").isUnreadable(0)).isTrue();
  }

  private static ColumnVector passed(ColumnType type, Object selected) throws SQLException {
    SimpleResultSet row = new SimpleResultSet();
    row.addColumn("v", Types.OTHER, 0, 0);
    row.addRow(selected);
    row.next();
    Batch read = Batch.ofOneRow(1);
    ResultSetReader.readRow(row, 1, List.of(Db2Values.selected(type, "v").getter()), read);
    return RowImage.of(read, 1).toBatch().column(0);
  }
}
