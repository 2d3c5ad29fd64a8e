package io.tableferry.testkit.tds.tsql;

import com.google.common.base.Enums;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads a type as DDL, CAST and parameter lists write it. */
public final class TypeNames {
  private TypeNames() {}

  /** Reads a type. A missing length means 1, as in DDL. */
  public static SqlType parse(Tokens tokens) {
    return parse(tokens, 1);
  }

  static SqlType parse(Tokens tokens, int defaultLength) {
    String name =
        tokens.accept("DOUBLE PRECISION") ? "FLOAT" : tokens.name().toUpperCase(Locale.ROOT);
    if (name.equals("SYSNAME")) {
      return SqlType.NAME;
    }
    Kind kind =
        Enums.getIfPresent(
                Kind.class,
                Map.of("INTEGER", "INT", "ROWVERSION", "TIMESTAMP").getOrDefault(name, name))
            .or(Kind.CONDITION);
    if (kind == Kind.CONDITION) {
      throw new SqlError(2715, "Cannot find data type " + name + ".");
    }
    List<Integer> arguments =
        tokens.at("(")
            ? tokens.listInParentheses(() -> tokens.accept("MAX") ? SqlType.MAX : tokens.integer())
            : List.of();
    if (arguments.isEmpty()) {
      SqlType type = SqlType.of(kind);
      return type.size() == 1 ? SqlType.of(kind, defaultLength, 0) : type;
    }
    int first = arguments.get(0);
    return switch (kind) {
      case BINARY, VARBINARY, CHAR, VARCHAR, NCHAR, NVARCHAR ->
          SqlType.of(
              kind,
              first == SqlType.MAX && !kind.isPadded()
                  ? first
                  : within(first, 1, kind.isUnicode() ? 4000 : 8000, 2717),
              0);
      case DECIMAL, NUMERIC ->
          SqlType.of(
              kind,
              within(first, 1, 38, 2750),
              arguments.size() > 1 ? within(arguments.get(1), 0, first, 183) : 0);
      case TIME, DATETIME2, DATETIMEOFFSET -> SqlType.of(kind, 0, within(first, 0, 7, 1002));
      case VECTOR -> SqlType.vector(within(first, 1, 1998, 2717));
      case FLOAT -> SqlType.of(within(first, 1, 53, 2750) <= 24 ? Kind.REAL : Kind.FLOAT);
      default ->
          throw new SqlError(2716, "Cannot specify a column width on data type " + name + ".");
    };
  }

  private static int within(int value, int least, int most, int error) {
    if (value < least || value > most) {
      throw new SqlError(
          error,
          "The size, precision or scale " + value + " is invalid. The maximum is " + most + ".");
    }
    return value;
  }
}
