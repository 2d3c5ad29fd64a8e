package io.tableferry.worker.support.jdbc;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Sequence;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;

/** SQL for sequences that is the same on every engine. */
public final class SequenceSql {
  private SequenceSql() {}

  public static String create(Dialect dialect, Sequence sequence) {
    return "CREATE SEQUENCE %s AS bigint START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s %s"
        .formatted(
            dialect.quote(sequence.name()),
            requireNonNull(sequence.next()),
            sequence.step(),
            sequence.range().min(),
            sequence.range().max(),
            sequence.range().cycles() ? "CYCLE" : "NO CYCLE");
  }

  /**
   * The column's highest value, or its lowest for a descending sequence. Values outside the
   * sequence's range are ignored, because it can never generate them.
   */
  public static Optional<BigInteger> furthest(
      Session session, TableName table, String column, Sequence sequence) {
    String name = session.dialect().quote(column);
    String within =
        sequence.range().equals(Sequence.Range.ANY)
            ? ""
            : " WHERE %s BETWEEN %s AND %s"
                .formatted(name, sequence.range().min(), sequence.range().max());
    return session
        .one(
            "SELECT %s(%s) FROM %s%s"
                .formatted(
                    sequence.ascending() ? "MAX" : "MIN",
                    name,
                    session.dialect().quote(table),
                    within),
            row -> Optional.<BigDecimal>ofNullable(row.getBigDecimal(1)))
        .map(value -> value.setScale(0, RoundingMode.HALF_UP).toBigInteger());
  }

  public static BigInteger integer(ResultSet row, int column) throws SQLException {
    return row.getBigDecimal(column).toBigInteger();
  }
}
