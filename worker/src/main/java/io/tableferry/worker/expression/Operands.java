package io.tableferry.worker.expression;

import static java.util.stream.Collectors.joining;

import io.tableferry.api.Loss;
import io.tableferry.worker.expression.Value.Condition;
import io.tableferry.worker.expression.Value.Flag;
import io.tableferry.worker.expression.Value.Length;
import io.tableferry.worker.expression.Value.Null;
import io.tableferry.worker.expression.Value.Numeric;
import io.tableferry.worker.expression.Value.Text;
import io.tableferry.worker.expression.Value.Typed;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Decides, across engines, which values can be compared or can stand in for each other. */
final class Operands {
  private static final Set<Family> DATES = Set.of(Family.DATE, Family.TIMESTAMP);

  private final Scope scope;
  private final Numbers numbers;
  private final Texts texts;

  Operands(Scope scope) {
    this.scope = scope;
    this.numbers = new Numbers(scope);
    this.texts = new Texts(scope);
  }

  Value column(String name) {
    Pair pair = scope.read(name);
    ColumnType source = pair.source().type();
    ColumnType target = pair.target().type();
    String sql = Sql.name(scope.to, pair.target().name());
    if (!source.plain() || !target.plain() || mayChange(pair)) {
      throw Scope.changed(name);
    } else if (Numbers.isNumber(source)) {
      return numbers.column(sql, pair);
    } else if (source.family() != target.family()) {
      throw Scope.changed(name);
    }
    return switch (source.family()) {
      case BOOLEAN -> new Flag(sql);
      case TEXT -> texts.column(sql, pair);
      case BYTES -> throw Refusal.differs("a comparison of bytes");
      default -> new Typed(sql, pair);
    };
  }

  /** Without an allowed loss, a value either arrives as it is or stops the copy. */
  private static boolean mayChange(Pair pair) {
    ColumnType source = pair.source().type();
    ColumnType target = pair.target().type();
    if (pair.allowed().stream().allMatch(Loss.DropOffset::equals)) {
      return !pair.allowed().isEmpty() && source.family() != target.family();
    }
    // NaN, a NUL character or an infinite date can be lost in a type of the same size.
    boolean roomy =
        source.kind() == target.kind()
            && target.scale() >= source.scale()
            && (!target.bounded() || (source.bounded() && target.length() >= source.length()));
    return switch (source.family()) {
      case BOOLEAN, UUID -> !roomy;
      case INTEGER ->
          target.family() != Family.INTEGER || Numbers.digits(target) < Numbers.digits(source);
      default -> !roomy || pair.allowed().contains(Loss.ToNull) || Literals.isCoarse(pair.target());
    };
  }

  /** A column of any type, to be tested for NULL. */
  String nullable(String name) {
    Pair pair = scope.read(name);
    // PostgreSQL takes a composite value for NULL if all of its fields are.
    boolean mayBeComposite =
        scope.from == SqlLanguage.POSTGRESQL
            && !pair.source().type().plain()
            && !pair.source().declaration().endsWith("[]")
            && !BuiltIns.POSTGRESQL.types().matcher(pair.source().declaration()).matches();
    if (mayBeComposite || (pair.allowed().contains(Loss.ToNull) && mayChange(pair))) {
      throw Scope.changed(name);
    }
    return Sql.name(scope.to, pair.target().name());
  }

  Flag flag(boolean value) {
    return new Flag(scope.toTSql() ? (value ? "1" : "0") : (value ? "TRUE" : "FALSE"));
  }

  boolean isInteger(Numeric number) {
    return ColumnType.of(number.kind()).family() == Family.INTEGER
        && ColumnType.of(number.targetKind()).family() == Family.INTEGER;
  }

  /** Turns a condition or a length into a value whose SQL can stand anywhere. */
  Value operand(Value value) {
    if (value instanceof Condition condition) {
      return new Flag(
          scope.toTSql()
              ? "CASE WHEN %1$s THEN 1 WHEN NOT (%1$s) THEN 0 END".formatted(condition.sql())
              : "(" + condition.sql() + ")");
    }
    return value instanceof Length length ? numbers.integer(texts.length(length, false)) : value;
  }

  /** Converts the constants among these values to the type of the others, as the source would. */
  List<Value> alike(List<Value> values) {
    List<Value> all = values.stream().map(this::operand).toList();
    Value model =
        all.stream()
            .filter(value -> value instanceof Flag || value instanceof Typed)
            .findFirst()
            .or(() -> all.stream().filter(value -> !(value instanceof Null)).findFirst())
            .orElseThrow(Refusal::syntax);
    return all.stream().map(value -> like(model, value)).toList();
  }

  private Value like(Value model, Value value) {
    String text = value instanceof Text constant ? constant.constant() : null;
    BigDecimal number = value instanceof Numeric constant ? constant.constant() : null;
    if (value instanceof Null || value.getClass() == model.getClass()) {
      return value;
    } else if (model instanceof Typed typed && text != null) {
      return new Typed(Literals.of(scope, text, typed.column()), typed.column());
    }
    String bit = text != null ? text : number != null ? number.toPlainString() : "";
    Refusal.unless(
        model instanceof Flag && bit.matches("(?i)[01]|true|false"), "an implicit conversion");
    return flag(bit.matches("(?i)1|true"));
  }

  /** The value of a CASE or a COALESCE, whose possible results are {@link #alike}. */
  Value oneOf(String sql, List<Value> results) {
    List<Value> values = results.stream().filter(value -> !(value instanceof Null)).toList();
    Value all = values.get(0);
    for (Value value : values) {
      if (all instanceof Numeric one && value instanceof Numeric other) {
        all = numbers.either(sql, one, other);
      } else if (all instanceof Text one && value instanceof Text other) {
        all = texts.either(sql, one, other);
      } else if (all instanceof Typed one && value instanceof Typed other) {
        Refusal.unless(
            one.column().source().declaration().equals(other.column().source().declaration())
                && values.stream().anyMatch(each -> !each.sql().startsWith("'")),
            "a choice between two types");
        all = new Typed(sql, one.column());
      } else {
        all = new Flag(sql);
      }
    }
    return all;
  }

  /** A comparison. Only IN and NOT IN have more than one value on the right. */
  Condition compare(Value left, String operator, List<Value> right) {
    if (right.isEmpty()
        || right.stream().anyMatch(Null.class::isInstance)
        || left instanceof Null) {
      throw Refusal.differs("a comparison with NULL");
    }
    boolean list = operator.endsWith("IN");
    boolean equality = list || operator.equals("=") || operator.equals("<>");
    if (left instanceof Length length
        && !list
        && right.get(0) instanceof Numeric limit
        && limit.constant() != null
        && limit.constant().signum() == 0) {
      return new Condition(texts.length(length, true) + " " + operator + " 0");
    }
    List<Value> all = alike(Stream.concat(Stream.of(left), right.stream()).toList());
    Value subject = all.get(0);
    List<Value> others = all.subList(1, all.size());
    if (subject instanceof Text text) {
      Refusal.unless(equality, "the order of text");
      List<Text> rest = others.stream().map(Text.class::cast).toList();
      Refusal.unless(
          text.constant() == null || (!list && rest.get(0).constant() == null),
          "a comparison of two texts");
      return new Condition(
          text.constant() == null
              ? texts.equality(text, operator, rest)
              : texts.equality(rest.get(0), operator, List.of(text)));
    }
    for (Value other : others) {
      if (subject instanceof Numeric one && other instanceof Numeric number) {
        numbers.requireComparable(one, number);
      } else if (subject instanceof Typed one && other instanceof Typed typed) {
        requireComparable(one.column(), typed.column(), equality);
      }
    }
    String values = others.stream().map(Value::sql).collect(joining(", "));
    return new Condition(
        subject.sql() + " " + operator + " " + (list ? "(" + values + ")" : values));
  }

  private static void requireComparable(Pair one, Pair other, boolean equality) {
    Family family = one.source().type().family();
    Family otherFamily = other.source().type().family();
    Refusal.unless(equality || family != Family.UUID, "the order of UUIDs");
    // Against a datetime2, SQL Server takes the datetime .003 for .0033333.
    boolean sameRounding =
        Literals.isCoarse(one.source()) == Literals.isCoarse(other.source())
            && Literals.isCoarse(one.target()) == Literals.isCoarse(other.target());
    Refusal.unless(
        family == otherFamily
            ? sameRounding
            : DATES.contains(family) && DATES.contains(otherFamily),
        "a comparison of two types of time");
  }
}
