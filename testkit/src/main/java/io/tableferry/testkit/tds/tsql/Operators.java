package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Comparison and arithmetic, with implicit conversions by SQL Server's data type precedence. */
final class Operators {
  private Operators() {}

  /** The type to which all the operands are converted. */
  static SqlType common(List<Expr> operands) {
    if (operands.size() == 2 && operands.get(0).type().equals(operands.get(1).type())) {
      return operands.get(0).type();
    }
    List<SqlType> types = operands.stream().filter(each -> !each.isNull()).map(Expr::type).toList();
    SqlType top =
        types.stream().max(Comparator.comparing(SqlType::kind)).orElse(operands.get(0).type());
    if (types.stream().allMatch(top::equals)) {
      return top;
    }
    int scale = types.stream().mapToInt(SqlType::scale).max().orElseThrow();
    Collation collation =
        operands.stream()
            .filter(each -> !each.isConstant())
            .map(each -> each.type().collation())
            .findFirst()
            .orElse(top.collation());
    return switch (top.kind()) {
      case DECIMAL, NUMERIC -> SqlType.of(top.kind(), 38, scale);
      case CHAR, VARCHAR, NCHAR, NVARCHAR -> new SqlType(Kind.NVARCHAR, SqlType.MAX, 0, collation);
      case BINARY, VARBINARY, TIMESTAMP -> SqlType.of(Kind.VARBINARY, SqlType.MAX, 0);
      case TIME, DATETIME2, DATETIMEOFFSET -> SqlType.of(top.kind());
      default -> top;
    };
  }

  static Expr compare(Expr left, String operator, Expr right) {
    SqlType type = common(List.of(left, right));
    boolean lowerBound = right.isConstant() && Set.of("=", ">", ">=").contains(operator);
    return Expr.condition(
        key(left, type) + " " + operator + " " + key(right, type),
        lowerBound ? Set.of(left.fetchSql()) : Set.of());
  }

  private static String key(Expr operand, SqlType type) {
    Family family = operand.type().family();
    if (!operand.isConstant() && operand.type().kind().isUnordered()) {
      return operand.key();
    }
    // Numbers compare without conversion. So do dates and times, which are stored as ticks.
    boolean asItIs =
        family.isNumber()
            ? type.family().isNumber() && type.kind() != Kind.REAL
            : family == Family.TEMPORAL && type.family() == family;
    return (asItIs ? operand : operand.assignTo(type)).key();
  }

  static Expr arithmetic(Expr left, String operator, Expr right) {
    SqlType type = common(List.of(left, right));
    boolean constant = left.isConstant() && right.isConstant();
    if (operator.equals("+") && (type.family() == Family.TEXT || type.family() == Family.BYTES)) {
      SqlType joined =
          new SqlType(
              type.family() == Family.TEXT ? Kind.NVARCHAR : Kind.VARBINARY,
              SqlType.MAX,
              0,
              type.collation());
      if (constant
          && left.value() instanceof String first
          && right.value() instanceof String second) {
        return Expr.joined(Expr.constant(first + second, joined), List.of(left, right));
      }
      String sql = "(" + left.assignTo(joined).sql() + " || " + right.assignTo(joined).sql() + ")";
      return Expr.joined(Expr.of(sql, joined), List.of(left, right));
    } else if (!left.type().family().isNumber()
        || !right.type().family().isNumber()
        || type.kind() == Kind.BIT) {
      throw new SqlError(
          8117,
          "Operand data type "
              + type.kind().sqlName()
              + " is invalid for the "
              + operator
              + " operator.");
    }
    String sql = "(" + left.sql() + " " + operator + " " + right.sql() + ")";
    if (type.kind() != Kind.DECIMAL && type.kind() != Kind.NUMERIC) {
      return Expr.of(sql, type);
    }
    int scale =
        switch (operator) {
          case "*" -> left.type().scale() + right.type().scale();
          case "/" -> Math.max(6, type.scale());
          default -> type.scale();
        };
    return Expr.of(
        "trunc(" + sql + ", " + scale + ")::numeric(38, " + scale + ")",
        SqlType.of(type.kind(), 38, scale));
  }

  static Expr negate(Expr operand) {
    Object value = operand.isConstant() ? operand.value() : null;
    if (value instanceof Long whole) {
      return Expr.constant(-whole, operand.type());
    } else if (value instanceof BigDecimal exact) {
      return Expr.constant(exact.negate(), operand.type());
    } else if (value instanceof Double floating) {
      return Expr.constant(-floating, operand.type());
    }
    return arithmetic(Expr.constant(0L, SqlType.INT), "-", operand);
  }
}
