package io.tableferry.worker.expression;

import io.tableferry.worker.expression.Value.Numeric;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.rows.ColumnType.Kind;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Arithmetic across engines. Only what is exact in both, and overflows in both, is carried. */
final class Numbers {
  /** Above this precision, SQL Server rounds a result. */
  private static final int MAX_DIGITS = 38;

  private static final int MAX_DB2_DIGITS = 31;
  private static final int DOUBLE_DIGITS = 15;

  /** The precision of a decimal that has no limit in either table. */
  private static final int ANY_DIGITS = 1000;

  /** From the narrowest. An operator gives the wider of its operands' types. */
  private static final List<Kind> EXACT =
      List.of(Kind.TINYINT, Kind.SMALLINT, Kind.INTEGER, Kind.BIGINT, Kind.DECIMAL);

  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d{1,40}\\.?\\d{0,40}|\\.\\d{1,40})([eE][-+]?0?\\d{1,2})?");
  private static final Pattern DECIMAL =
      Pattern.compile("(?:numeric|decimal)\\((\\d{1,2})(?:,(\\d{1,2}))?\\)");

  private final Scope scope;

  Numbers(Scope scope) {
    this.scope = scope;
  }

  static boolean isNumber(ColumnType type) {
    return EXACT.contains(type.kind()) || type.family() == Family.FLOAT;
  }

  private static boolean isInteger(Kind kind) {
    return EXACT.contains(kind) && kind != Kind.DECIMAL;
  }

  private static Kind wider(Kind one, Kind other) {
    Refusal.unless(EXACT.contains(one) && EXACT.contains(other), "floating-point arithmetic");
    return EXACT.indexOf(one) > EXACT.indexOf(other) ? one : other;
  }

  static int digits(ColumnType type) {
    return switch (type.kind()) {
      case TINYINT -> 3;
      case SMALLINT -> 5;
      case INTEGER -> 10;
      case BIGINT -> 19;
      default -> type.bounded() ? type.length() : 2 * ANY_DIGITS;
    };
  }

  static int scale(ColumnType type) {
    return type.kind() != Kind.DECIMAL ? 0 : type.bounded() ? type.scale() : ANY_DIGITS;
  }

  /** Whether a column of this type stores the number without rounding it. */
  static boolean holds(ColumnType type, BigDecimal number) {
    if (type.family() == Family.FLOAT) {
      return number.abs().compareTo(BigDecimal.TEN.pow(MAX_DIGITS)) < 0;
    } else if (number.signum() != 0 && number.stripTrailingZeros().scale() > scale(type)) {
      return false;
    }
    int bits = number.toBigInteger().bitLength();
    return switch (type.kind()) {
      case TINYINT -> number.signum() >= 0 && bits <= Byte.SIZE;
      case SMALLINT -> bits < Short.SIZE;
      case INTEGER -> bits < Integer.SIZE;
      case BIGINT -> bits < Long.SIZE;
      default ->
          number.abs().compareTo(BigDecimal.ONE.scaleByPowerOfTen(digits(type) - scale(type))) < 0;
    };
  }

  Numeric column(String sql, Pair pair) {
    ColumnType source = pair.source().type();
    ColumnType target = pair.target().type();
    if (source.kind() != target.kind()
        && !(EXACT.contains(source.kind()) && EXACT.contains(target.kind()))) {
      throw Scope.changed(pair.source().name());
    }
    // Only SQL Server limits the precision, so its side of the pair counts.
    ColumnType counted = scope.toTSql() ? target : source;
    boolean money = (pair.source().declaration() + pair.target().declaration()).contains("money");
    return new Numeric(
        sql, source.kind(), target.kind(), digits(counted), scale(counted), money, null);
  }

  Numeric constant(String text) {
    String digits = text.startsWith("$") ? text.substring(1) : text;
    Refusal.unless(NUMBER.matcher(digits).matches(), "a number");
    BigDecimal number = new BigDecimal(digits);
    if (text.startsWith("$")) {
      Refusal.unless(number.scale() <= 4, "an amount of money");
      Numeric amount = constant(number, Kind.DECIMAL);
      return new Numeric(amount.sql(), Kind.DECIMAL, amount.targetKind(), 19, 4, true, number);
    } else if (digits.matches(".*[eE].*") && scope.from != SqlLanguage.POSTGRESQL) {
      return constant(number, Kind.DOUBLE);
    }
    return constant(
        number, digits.matches("[-+]?\\d+") ? kindOf(number, scope.from) : Kind.DECIMAL);
  }

  private Numeric constant(BigDecimal given, Kind kind) {
    BigDecimal number = given.setScale(Math.max(given.scale(), 0));
    int digits = Math.max(number.precision(), number.scale());
    Refusal.unless(digits <= MAX_DIGITS, "a number with so many digits");
    String sql = number.toPlainString();
    return new Numeric(sql, kind, kindOf(number, scope.to), digits, number.scale(), false, number);
  }

  /** The type that a server gives to a number without an exponent. */
  private static Kind kindOf(BigDecimal number, SqlLanguage language) {
    int bits = number.scale() > 0 ? Long.SIZE : number.toBigInteger().abs().bitLength();
    return bits < Integer.SIZE
        ? Kind.INTEGER
        : bits < Long.SIZE && language != SqlLanguage.TSQL ? Kind.BIGINT : Kind.DECIMAL;
  }

  Numeric integer(String sql) {
    return new Numeric(sql, Kind.INTEGER, Kind.INTEGER, 10, 0, false, null);
  }

  Numeric negated(Numeric value) {
    BigDecimal constant = value.constant();
    return constant != null && !value.money()
        ? constant(constant.negate(), value.kind())
        : function("-", value);
  }

  /** A minus sign or ABS. SQL Server widens the small integer types here. */
  Numeric function(String name, Numeric value) {
    Refusal.unless(
        value.kind() == value.targetKind() && wider(value.kind(), Kind.INTEGER) == value.kind(),
        name + " of this type");
    return withSql(value, "(" + name + "(" + value.sql() + "))", value.kind(), value.targetKind());
  }

  private static Numeric withSql(Numeric value, String sql, Kind kind, Kind targetKind) {
    return new Numeric(sql, kind, targetKind, value.digits(), value.scale(), value.money(), null);
  }

  Numeric arithmetic(String operator, Numeric left, Numeric right) {
    Kind kind = wider(left.kind(), right.kind());
    if (scope.from == SqlLanguage.DB2) {
      kind = wider(kind, Kind.INTEGER);
    }
    if (operator.equals("/") || operator.equals("%")) {
      Refusal.unless(isInteger(kind), "a division of decimals");
      // The engines evaluate the parts of a condition in different orders.
      BigDecimal divisor = right.constant();
      Refusal.unless(divisor != null && divisor.signum() > 0, "a division by what can be zero");
    }
    boolean product = operator.equals("*");
    int scale = product ? left.scale() + right.scale() : Math.max(left.scale(), right.scale());
    int digits = 1 + (product ? left.digits() + right.digits() : wholeDigits(left, right) + scale);
    boolean money = left.money() || right.money();
    Refusal.unless(
        !(product && left.money() && right.money()), "a product of two amounts of money");
    if (isInteger(kind)) {
      digits = digits(ColumnType.of(kind));
    }
    Refusal.unless(
        digits <= (scope.from == SqlLanguage.DB2 ? MAX_DB2_DIGITS : MAX_DIGITS),
        "arithmetic with so many digits");
    // The target must compute in the source's type, or it would overflow at other values.
    Kind natural = wider(left.targetKind(), right.targetKind());
    Refusal.unless(wider(natural, kind) == kind, "an overflow");
    String first = natural == kind ? left.sql() : widened(left, kind);
    String sql = "(" + first + " " + operator + " " + right.sql() + ")";
    return new Numeric(sql, kind, kind, digits, scale, money, null);
  }

  private static String widened(Numeric value, Kind kind) {
    String type =
        switch (kind) {
          case SMALLINT -> "smallint";
          case INTEGER -> "int";
          case BIGINT -> "bigint";
          default -> "decimal(" + value.digits() + ", 0)";
        };
    return "CAST(" + value.sql() + " AS " + type + ")";
  }

  private static int wholeDigits(Numeric one, Numeric other) {
    return Math.max(one.digits() - one.scale(), other.digits() - other.scale());
  }

  /** Throws unless both engines compare the two by their exact values. */
  void requireComparable(Numeric left, Numeric right) {
    if (EXACT.contains(left.kind()) && EXACT.contains(right.kind())) {
      // SQL Server may round one of them to a common type.
      Refusal.unless(
          (!scope.toTSql() && scope.from != SqlLanguage.TSQL)
              || wholeDigits(left, right) + Math.max(left.scale(), right.scale()) <= MAX_DIGITS,
          "a comparison with so many digits");
      return;
    }
    Numeric variable = left.constant() == null ? left : right;
    Numeric other = left.constant() == null ? right : left;
    BigDecimal constant = other.constant();
    // PostgreSQL widens a real to compare it, and SQL Server narrows the constant.
    Refusal.unless(
        !EXACT.contains(variable.kind())
            && (constant == null
                ? variable.kind() == other.kind()
                : (variable.kind() == Kind.REAL || other.kind() == Kind.REAL)
                    ? new BigDecimal(constant.floatValue()).compareTo(constant) == 0
                    : constant.precision() <= DOUBLE_DIGITS),
        "a comparison of floating-point numbers");
  }

  /** The type of a CASE or a COALESCE that gives either of these. */
  Numeric either(String sql, Numeric one, Numeric other) {
    int scale = Math.max(one.scale(), other.scale());
    int digits = wholeDigits(one, other) + scale;
    Refusal.unless(digits <= MAX_DIGITS, "a number with so many digits");
    Kind kind = wider(one.kind(), other.kind());
    Kind targetKind = wider(one.targetKind(), other.targetKind());
    // Only a constant counts with fewer digits than its type has.
    Kind counted = scope.toTSql() ? targetKind : kind;
    return new Numeric(
        sql,
        kind,
        targetKind,
        isInteger(counted) ? digits(ColumnType.of(counted)) : digits,
        scale,
        one.money() || other.money(),
        null);
  }

  /** SQL Server's ISNULL converts its second value to the type of the first. */
  Numeric firstType(String sql, Numeric first, Numeric second) {
    BigDecimal constant = second.constant();
    ColumnType type =
        first.kind() == Kind.DECIMAL
            ? ColumnType.decimal(first.digits(), first.scale())
            : ColumnType.of(first.kind());
    Refusal.unless(
        constant != null
            ? holds(type, constant)
            : wider(first.kind(), second.kind()) == first.kind()
                && second.scale() <= first.scale()
                && wholeDigits(first, second) == first.digits() - first.scale(),
        "ISNULL of two types");
    return withSql(first, sql, first.kind(), wider(first.targetKind(), second.targetKind()));
  }

  static boolean isType(String type) {
    return type.matches("(tiny|small|big)?int(eger)?|(numeric|decimal).*|real|float|double.*");
  }

  Numeric cast(Numeric value, String name) {
    ColumnType type = type(name);
    BigDecimal constant = value.constant();
    if (constant != null && holds(type, constant) && EXACT.contains(value.kind())) {
      Numeric plain = constant(constant, type.kind());
      return type.bounded() || isInteger(type.kind()) ? sized(plain, type) : plain;
    } else if (type.bounded()) {
      // Db2 cuts off the digits that the others round.
      Refusal.unless(
          EXACT.contains(value.kind())
              && (scope.from != SqlLanguage.DB2 || value.scale() <= type.scale()),
          "a cast that rounds");
      String sql =
          "CAST(%s AS decimal(%d, %d))".formatted(value.sql(), type.length(), type.scale());
      return new Numeric(sql, Kind.DECIMAL, Kind.DECIMAL, type.length(), type.scale(), false, null);
    }
    Refusal.unless(wider(value.kind(), type.kind()) == type.kind(), "a cast to a narrower type");
    Numeric same = withSql(value, value.sql(), type.kind(), value.targetKind());
    return isInteger(type.kind()) ? sized(same, type) : same;
  }

  /** In SQL Server as the source, the cast's type decides when a later result is rounded. */
  private Numeric sized(Numeric value, ColumnType type) {
    return scope.from != SqlLanguage.TSQL
        ? value
        : new Numeric(
            value.sql(),
            value.kind(),
            value.targetKind(),
            digits(type),
            scale(type),
            false,
            value.constant());
  }

  private ColumnType type(String name) {
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      int digits = Integer.parseInt(decimal.group(1));
      int scale = decimal.group(2) == null ? 0 : Integer.parseInt(decimal.group(2));
      Refusal.unless(digits > 0 && digits <= MAX_DIGITS && scale <= digits, "a cast to " + name);
      return ColumnType.decimal(digits, scale);
    }
    return ColumnType.of(
        switch (name) {
          case "tinyint" -> Kind.TINYINT;
          case "smallint" -> Kind.SMALLINT;
          case "int", "integer" -> Kind.INTEGER;
          case "bigint" -> Kind.BIGINT;
          case "real" -> Kind.REAL;
          case "float", "double", "double precision" -> Kind.DOUBLE;
          default -> {
            Refusal.unless(
                name.equals("numeric") && scope.from == SqlLanguage.POSTGRESQL,
                "a cast to " + name);
            yield Kind.DECIMAL;
          }
        });
  }
}
