package io.tableferry.worker.support.tsql;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.google.common.base.Splitter;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.spi.TypeText;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.stream.Stream;
import microsoft.sql.Vector;

/**
 * Converts a vector to and from a JSON array. Vectors travel in the driver's binary form, because
 * the server's own text has only eight digits per number, and a float needs up to nine.
 */
final class VectorText {
  static final String TYPE = "vector";
  static final int MAX_DIMENSIONS = 1998;

  private static final int HEADER_BYTES = 8;

  private VectorText() {}

  static Column column(String name, boolean nullable, int dimensions) {
    String declaration = TYPE + "(" + dimensions + ")";
    return new Column(
        name, ColumnType.of(ColumnType.Kind.VARCHAR).own(declaration), nullable, declaration);
  }

  static boolean isVector(Column column) {
    return TSqlTypes.typeName(column).equals(TYPE);
  }

  /** The number of dimensions, from max_length in sys.columns. */
  static int dimensions(int maxLength) {
    return (maxLength - HEADER_BYTES) / Float.BYTES;
  }

  static int dimensions(Column column) {
    return TypeText.parse(column.declaration()).orElseThrow().size(0, 0);
  }

  /** The driver returns NULL as a Vector without data. */
  static void get(ResultSet row, int column, ColumnVector into) throws SQLException {
    Vector vector = row.getObject(column, Vector.class);
    if (vector == null || vector.getData() == null) {
      into.setNull();
    } else {
      into.setText(
          Stream.of(vector.getData())
              .map(number -> NumberOutput.toString((Float) number, true))
              .collect(joining(",", "[", "]")));
    }
  }

  static Vector at(ColumnVector values, int row) {
    String text = values.textAt(row);
    Float[] numbers =
        Splitter.on(',')
            .splitToStream(text.substring(1, text.length() - 1))
            .map(Float::valueOf)
            .toArray(Float[]::new);
    return new Vector(numbers.length, Vector.VectorDimensionType.FLOAT32, numbers);
  }
}
