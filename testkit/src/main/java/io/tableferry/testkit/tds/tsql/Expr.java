package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.Conversions;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import io.tableferry.testkit.tds.values.StoredConversions;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An expression. Java knows a constant's value, and PostgreSQL computes the others. Some steps,
 * such as writing a date as text, are done in Java. They run on each row of the result, so they are
 * allowed only in the outermost select list, unless {@link StoredConversions} has them too.
 */
public final class Expr {
  private final SqlType type;
  private final @Nullable String sql;
  private final @Nullable Object value;
  private final SqlType fetched;
  private final @Nullable UnaryOperator<Object> finish;

  /** The ISNULL fallback of a value that Java computes. */
  private @Nullable Object whenNull;

  /** PostgreSQL's SQL for a value that Java computes, if there is any. */
  private @Nullable String alsoInSql;

  /** Set if the length at which a concatenation is cut does not follow from the type. */
  private @Nullable Integer joinLimit;

  private Set<String> lowerBounds = Set.of();

  private Expr(
      SqlType type,
      @Nullable String sql,
      @Nullable Object value,
      SqlType fetched,
      @Nullable UnaryOperator<Object> finish) {
    this.type = type;
    this.sql = sql;
    this.value = value;
    this.fetched = fetched;
    this.finish = finish;
  }

  public static Expr constant(@Nullable Object value, SqlType type) {
    return new Expr(type, null, value, type, null);
  }

  public static Expr of(String sql, SqlType type) {
    return new Expr(type, sql, null, type, null);
  }

  static Expr condition(String sql) {
    return of("(" + sql + ")", SqlType.of(Kind.CONDITION));
  }

  static Expr condition(String sql, Set<String> lowerBounds) {
    Expr condition = condition(sql);
    condition.lowerBounds = Set.copyOf(lowerBounds);
    return condition;
  }

  /**
   * The SQL of the columns on which this condition puts a constant lower bound that an index can
   * seek to. A bound inside OR or NOT does not count.
   */
  Set<String> lowerBounds() {
    return lowerBounds;
  }

  public SqlType type() {
    return type;
  }

  public boolean isConstant() {
    return sql == null;
  }

  boolean isNull() {
    return sql == null && value == null;
  }

  boolean needsJava() {
    return finish != null;
  }

  /** Whether PostgreSQL can compute this value, which is not a constant. */
  boolean isComputable() {
    return sql != null && (finish == null || alsoInSql != null);
  }

  /**
   * The result of {@code +} or CONCAT, which is cut at 8,000 bytes unless an operand is of a (max)
   * type.
   */
  static Expr joined(Expr whole, List<Expr> operands) {
    if (operands.stream().anyMatch(operand -> operand.joinLimit() == SqlType.MAX)) {
      return whole;
    }
    int limit = operands.stream().mapToInt(Expr::joinLimit).min().orElseThrow();
    Expr cut =
        whole.isConstant()
            ? whole.cast(SqlType.of(Kind.NVARCHAR, limit, 0), Conversions.NO_STYLE)
            : of("substr(" + whole.sql() + ", 1, " + limit + ")", whole.type);
    Expr result = new Expr(whole.type, cut.sql, cut.value, whole.type, null);
    result.joinLimit = limit;
    return result;
  }

  private int joinLimit() {
    return joinLimit != null
        ? joinLimit
        : type.size() == SqlType.MAX ? SqlType.MAX : type.kind().isUnicode() ? 4000 : 8000;
  }

  public @Nullable Object value() {
    if (sql != null) {
      throw SqlError.unknown("anything but a constant here");
    }
    return value;
  }

  /** The value of a constant that is not NULL, as text. */
  public String text() {
    return String.valueOf(cast(SqlType.LONG_TEXT, Conversions.NO_STYLE).value());
  }

  /** The expression in PostgreSQL's SQL. */
  public String sql() {
    if (alsoInSql != null) {
      return alsoInSql;
    } else if (finish != null) {
      throw SqlError.unknown("this conversion or function outside the outermost select list");
    } else if (type.kind() == Kind.CONDITION) {
      throw new SqlError(102, "Incorrect syntax: a condition is not a value.");
    }
    return fetchSql();
  }

  String conditionSql() {
    if (type.kind() != Kind.CONDITION) {
      throw new SqlError(
          4145,
          "An expression of non-boolean type specified in a context where a condition is expected.");
    }
    return fetchSql();
  }

  /** The SQL to select. {@link #read} then applies any steps that only Java can do. */
  String fetchSql() {
    return sql != null ? sql : Storage.literal(value, type);
  }

  @Nullable Object read(ResultSet row, int column) throws SQLException {
    Object read = Storage.read(row, column, fetched);
    return read == null ? whenNull : finish == null ? read : finish.apply(read);
  }

  /** The SQL to compare and sort by. It ignores trailing spaces and time zone offsets. */
  String key() {
    if (type.kind().isUnordered()) {
      throw new SqlError(
          306, "The " + type.kind().sqlName() + " data type cannot be compared or sorted.");
    }
    return type.family() == Family.TEXT
        ? "(" + sql() + ")::bpchar COLLATE " + type.collation().stored()
        : type.kind() == Kind.DATETIMEOFFSET ? "trunc(" + sql() + ")" : sql();
  }

  /** Applies a Java function to every value except NULL. */
  public Expr map(SqlType to, UnaryOperator<Object> function) {
    if (whenNull != null) {
      throw SqlError.unknown("a conversion of this ISNULL");
    }
    UnaryOperator<Object> before = finish;
    return sql == null
        ? constant(value == null ? null : function.apply(value), to)
        : new Expr(
            to,
            sql,
            null,
            fetched,
            before == null ? function : read -> function.apply(before.apply(read)));
  }

  /** ISNULL, which has the type of its first argument. */
  Expr orElse(Expr other) {
    Expr fallback = other.cast(type, Conversions.NO_STYLE);
    if (finish == null) {
      return isNull() ? fallback : of("COALESCE(" + sql() + ", " + fallback.sql() + ")", type);
    }
    Expr result = new Expr(type, sql, null, fetched, finish);
    result.whenNull = fallback.value();
    return result;
  }

  public Expr cast(SqlType to, int style) {
    if (sql != null
        && finish == null
        && type.family() == Family.WHOLE
        && to.family() == Family.TEXT
        && !to.kind().isPadded()) {
      return of("(" + sql + ")::text", to);
    }
    if (sql != null && finish == null && to.size() == SqlType.MAX) {
      if (type.kind() == Kind.XML && to.kind() == Kind.NVARCHAR) {
        return of(sql, to);
      } else if (type.kind() == Kind.NVARCHAR && to.kind() == Kind.XML) {
        return of(
            "regexp_replace((%s) COLLATE \"C\", '%s', '<\\1/>', 'g')"
                .formatted(sql, Conversions.EMPTY_ELEMENT),
            to);
      }
    }
    return widen(to).orElseGet(() -> castInJava(to, style));
  }

  private Expr castInJava(SqlType to, int style) {
    Expr result = map(to, each -> Conversions.cast(each, type, to, style));
    if (isComputable() && type.kind() != Kind.CONDITION && style == Conversions.NO_STYLE) {
      result.alsoInSql =
          of(sql(), type)
              .widen(to)
              .map(Expr::sql)
              .or(() -> StoredConversions.cast(sql(), type, to))
              .orElse(null);
    }
    return result;
  }

  /** Converts the value as an INSERT into a column of this type would. */
  public Expr assignTo(SqlType to) {
    return widen(to).orElseGet(() -> map(to, each -> Conversions.assign(each, type, to)));
  }

  /** Converts in SQL. Empty unless PostgreSQL's rounding and range are the same as SQL Server's. */
  private Optional<Expr> widen(SqlType to) {
    if (type.equals(to)) {
      return Optional.of(this);
    } else if (sql == null || finish != null) {
      return Optional.empty();
    }
    Family from = type.family();
    boolean roomy =
        !to.kind().isPadded()
            && (to.size() == SqlType.MAX
                || (type.size() != SqlType.MAX && type.size() <= to.size()));
    boolean same =
        switch (to.kind()) {
          case SMALLINT, INT, BIGINT -> from == Family.WHOLE;
          case DECIMAL, NUMERIC -> from == Family.WHOLE || from == Family.EXACT;
          case FLOAT -> from.isNumber();
          case NVARCHAR -> from == Family.TEXT && type.kind() != Kind.XML && roomy;
          case VARCHAR ->
              from == Family.TEXT
                  && !type.kind().isUnicode()
                  && type.collation().equals(to.collation())
                  && roomy;
          case VARBINARY -> from == Family.BYTES && roomy;
          case DATETIME2 ->
              from == Family.TEMPORAL
                  && type.kind() != Kind.DATETIMEOFFSET
                  && (to.scale() == 7 || type.kind() == Kind.DATE);
          default -> false;
        };
    String stored =
        to.family() == Family.EXACT
            ? "numeric(" + to.size() + ", " + to.scale() + ")"
            : to.kind().stored;
    return same ? Optional.of(of("(" + sql + ")::" + stored, to)) : Optional.empty();
  }
}
