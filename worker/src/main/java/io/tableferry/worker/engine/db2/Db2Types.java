package io.tableferry.worker.engine.db2;

import static io.tableferry.worker.rows.Extreme.HOUR_24;
import static io.tableferry.worker.rows.Extreme.NAN;
import static io.tableferry.worker.rows.Extreme.NUL_CHARACTER;
import static io.tableferry.worker.rows.Extreme.OFFSET;
import static io.tableferry.worker.spi.TypeMapping.mapped;
import static io.tableferry.worker.spi.TypeMapping.refused;

import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ColumnType.LengthUnit;
import io.tableferry.worker.spi.TypeMapping.Sizes;
import io.tableferry.worker.spi.TypeTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Maps Db2's types to {@link ColumnType}, from the driver's metadata for a column. */
public final class Db2Types {
  private static final String WITH_ZONE = "TIMESTAMP WITH TIME ZONE";

  public static final TypeTable TABLE =
      new TypeTable(
          mapped("BOOLEAN", Kind.BOOLEAN),
          mapped("SMALLINT", Kind.SMALLINT),
          mapped("INTEGER", Kind.INTEGER),
          mapped("BIGINT", Kind.BIGINT),
          mapped("DECIMAL, NUMERIC", Kind.DECIMAL, Sizes.DIGITS),
          mapped("DECFLOAT", Kind.DECIMAL)
              .having(NAN)
              .remark("A signalling or negative NaN stops the table."),
          mapped("REAL", Kind.REAL),
          mapped("DOUBLE", Kind.DOUBLE),
          mapped("CHAR, CHARACTER, GRAPHIC", Kind.CHAR, Sizes.LENGTH).having(NUL_CHARACTER),
          mapped("VARCHAR, CHARACTER VARYING, VARGRAPHIC", Kind.VARCHAR, Sizes.LENGTH)
              .having(NUL_CHARACTER)
              .remark("A length in `CODEUNITS32` is doubled for `nvarchar`."),
          mapped("CLOB, DBCLOB, LONG VARCHAR, LONG VARGRAPHIC", Kind.VARCHAR).having(NUL_CHARACTER),
          mapped("XML", Kind.XML),
          mapped("BINARY, CHAR FOR BIT DATA", Kind.BINARY, Sizes.LENGTH),
          mapped("VARBINARY, VARCHAR FOR BIT DATA", Kind.VARBINARY, Sizes.LENGTH),
          mapped("BLOB, LONG VARCHAR FOR BIT DATA", Kind.VARBINARY),
          mapped("ROWID", ColumnType.sized(Kind.VARBINARY, 40).own("ROWID")),
          mapped("DATE", Kind.DATE),
          mapped("TIME", ColumnType.temporal(Kind.TIME, 0)).having(HOUR_24),
          mapped("TIMESTAMP", Kind.TIMESTAMP, Sizes.FRACTION)
              .remark(
                  "Hour 24 stops the table too: `Round` makes it the next midnight, and `Truncate` the day's last moment."),
          mapped(
                  WITH_ZONE + ", TIMESTZ",
                  ColumnType.of(Kind.TIMESTAMP_TZ).own(WITH_ZONE),
                  Sizes.FRACTION)
              .having(OFFSET),
          refused(
              "DATALINK, DB2SECURITYLABEL",
              "Choose what to copy with an expression, such as `DLURLCOMPLETE` or `SECLABEL_TO_CHAR`."));

  /**
   * These types are recognized by name, because they share a JDBC type with others. All other types
   * are recognized by their JDBC type, because their names vary by platform.
   */
  private static final Set<String> RECOGNIZED_BY_NAME =
      Set.of("DECFLOAT", "XML", "ROWID", WITH_ZONE, "DATALINK");

  private Db2Types() {}

  /** Reads a type from a row of {@link DatabaseMetaData#getColumns}. Empty if it is unsupported. */
  static Optional<ColumnType> read(ResultSet column) throws SQLException {
    int jdbcType = column.getInt("DATA_TYPE");
    String typeName = column.getString("TYPE_NAME");
    int size = column.getInt("COLUMN_SIZE");
    int digits = column.getInt("DECIMAL_DIGITS");
    int octets = column.getInt("CHAR_OCTET_LENGTH");
    if (jdbcType != Types.DISTINCT || typeName.contains("DB2SECURITYLABEL")) {
      return read(jdbcType, typeName, size, digits, octets);
    }
    // Among the possible base types of a distinct type, only DECFLOAT is reported as OTHER.
    int base = column.getInt("SOURCE_DATA_TYPE");
    return read(base, base == Types.OTHER ? "DECFLOAT" : "", size, digits, octets)
        .map(type -> type.own(typeName));
  }

  static Optional<ColumnType> read(
      int jdbcType, String typeName, int size, int digits, int octets) {
    // A length in CODEUNITS32 counts code points, and takes four bytes for each.
    LengthUnit unit = octets >= 4L * size ? LengthUnit.CODE_POINTS : LengthUnit.UTF16_UNITS;
    return TABLE
        .named(typeName)
        .filter(mapping -> RECOGNIZED_BY_NAME.contains(mapping.name()))
        .or(() -> TABLE.named(nameOf(jdbcType)))
        .flatMap(mapping -> mapping.type(size, digits))
        .map(
            type ->
                type.family() == ColumnType.Family.TEXT && type.bounded()
                    ? ColumnType.text(type.kind(), size, unit)
                    : type);
  }

  private static String nameOf(int jdbcType) {
    return switch (jdbcType) {
      case Types.BOOLEAN -> "BOOLEAN";
      case Types.SMALLINT -> "SMALLINT";
      case Types.INTEGER -> "INTEGER";
      case Types.BIGINT -> "BIGINT";
      case Types.DECIMAL, Types.NUMERIC -> "DECIMAL";
      case Types.REAL -> "REAL";
      case Types.DOUBLE, Types.FLOAT -> "DOUBLE";
      case Types.CHAR, Types.NCHAR -> "CHAR";
      case Types.VARCHAR, Types.NVARCHAR -> "VARCHAR";
      case Types.LONGVARCHAR, Types.LONGNVARCHAR, Types.CLOB, Types.NCLOB -> "CLOB";
      case Types.SQLXML -> "XML";
      case Types.BINARY -> "BINARY";
      case Types.VARBINARY -> "VARBINARY";
      case Types.LONGVARBINARY, Types.BLOB -> "BLOB";
      case Types.ROWID -> "ROWID";
      case Types.DATE -> "DATE";
      case Types.TIME -> "TIME";
      case Types.TIMESTAMP -> "TIMESTAMP";
      case Types.TIMESTAMP_WITH_TIMEZONE -> WITH_ZONE;
      default -> "";
    };
  }

  /**
   * The select-list expression for a column. Dates and times are selected as numbers or text,
   * because the driver's conversion to java.sql classes shifts hour 24, days in October 1582 and
   * the hour that daylight saving skips. A date is a number, since its text depends on the client's
   * territory.
   */
  static String expression(ColumnType type, String column) {
    // A distinct type must be cast to its base type before a function or another cast accepts it.
    UnaryOperator<String> as =
        base -> type.plain() ? column : "CAST(" + column + " AS " + base + ")";
    String timestamp = "TIMESTAMP(" + type.scale() + ")";
    return switch (type.family()) {
      case DATE -> "YEAR(%1$s) * 10000 + MONTH(%1$s) * 100 + DAY(%1$s)".formatted(as.apply("DATE"));
      case TIME ->
          "HOUR(%1$s) * 3600 + MINUTE(%1$s) * 60 + SECOND(%1$s)".formatted(as.apply("TIME"));
      case TIMESTAMP -> "CAST(" + as.apply(timestamp) + " AS VARCHAR(32))";
      case TIMESTAMP_TZ -> "CAST(" + as.apply(timestamp + " WITH TIME ZONE") + " AS VARCHAR(40))";
      // A DECFLOAT may be NaN or infinite, which the driver cannot return as a number.
      case DECIMAL -> type.bounded() ? column : "CAST(" + as.apply("DECFLOAT") + " AS VARCHAR(42))";
      default -> column;
    };
  }
}
