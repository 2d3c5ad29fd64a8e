package io.tableferry.worker.expression;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import io.tableferry.worker.expression.Node.Kind;
import io.tableferry.worker.expression.Value.Condition;
import io.tableferry.worker.expression.Value.Flag;
import io.tableferry.worker.expression.Value.Length;
import io.tableferry.worker.expression.Value.Null;
import io.tableferry.worker.expression.Value.Numeric;
import io.tableferry.worker.expression.Value.Text;
import io.tableferry.worker.expression.Value.Typed;
import io.tableferry.worker.model.ColumnMapping.Pair;
import io.tableferry.worker.rows.ColumnType.Family;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes an expression for another engine, or for columns whose types change. It works out the type
 * of every part, and refuses each operation that is not known to give the same result.
 */
final class CrossLanguageWriter {
  /** Some forms repeat an operand, so nesting them doubles the result at each level. */
  private static final int MAX_RESULT = 4 * Lexer.MAX_LENGTH;

  private final Scope scope;
  private final Numbers numbers;
  private final Texts texts;
  private final Operands operands;

  CrossLanguageWriter(Scope scope) {
    this.scope = scope;
    this.numbers = new Numbers(scope);
    this.texts = new Texts(scope);
    this.operands = new Operands(scope);
  }

  Condition condition(Node node) {
    Value value = value(node);
    if (value instanceof Condition condition) {
      return condition;
    } else if (value instanceof Flag flag) {
      return new Condition(scope.toTSql() ? flag.sql() + " = 1" : flag.sql());
    }
    throw Refusal.syntax();
  }

  Value value(Node tree) {
    Node node = tree.bare();
    Value value =
        switch (node.kind()) {
          case COLUMN -> operands.column(node.text());
          case WORD -> word(node.text());
          case TEXT -> {
            Refusal.unless(
                scope.from != SqlLanguage.TSQL || Sql.isAscii(node.text()),
                "text in the database's code page");
            yield texts.constant(node.text());
          }
          case NATIONAL_TEXT -> texts.constant(node.text());
          case NUMBER -> numbers.constant(node.text());
          case CAST -> cast(value(node.operand(0)), node.operand(1).text());
          case CALL -> call(node);
          case PREFIX -> prefix(node);
          case INFIX -> infix(node);
          case POSTFIX -> postfix(node);
          case BETWEEN -> between(node);
          case CASE -> choice(node);
          default -> throw Refusal.syntax();
        };
    if (!(value instanceof Length) && value.sql().length() > MAX_RESULT) {
      throw new Refusal("it would be too long in the target");
    }
    return value;
  }

  private Value word(String word) {
    return switch (word) {
      case "NULL" -> new Null();
      case "TRUE", "FALSE" -> operands.flag(word.equals("TRUE"));
      default -> throw Refusal.differs(word);
    };
  }

  private Numeric number(Value value) {
    if (operands.operand(value) instanceof Numeric number) {
      return number;
    }
    throw Refusal.differs("arithmetic on this type");
  }

  private Text text(Value value) {
    if (value instanceof Text text) {
      return text;
    }
    throw Refusal.differs("an implicit conversion to text");
  }

  private Value prefix(Node node) {
    Node operand = node.operand(0);
    if (node.text().equals("-")) {
      return numbers.negated(number(value(operand)));
    } else if (node.text().equals("+")) {
      return number(value(operand));
    }
    Refusal.unless(node.text().equals("NOT"), "the operator " + node.text());
    // A filtered index of SQL Server has no NOT.
    if (scope.toTSql() && operand.bare().kind() == Kind.COLUMN) {
      return operands.compare(value(operand), "=", List.of(operands.flag(false)));
    }
    return not(condition(operand));
  }

  private static Condition not(Condition condition) {
    return new Condition("NOT (" + condition.sql() + ")");
  }

  private static Condition joined(Condition left, String connective, Condition right) {
    return new Condition(
        within(connective, left) + " " + connective + " " + within(connective, right), connective);
  }

  private static String within(String connective, Condition part) {
    return part.connective().isEmpty() || part.connective().equals(connective)
        ? part.sql()
        : "(" + part.sql() + ")";
  }

  private Value infix(Node node) {
    String operator = node.text();
    if (operator.equals("AND") || operator.equals("OR")) {
      return joined(condition(node.operand(0)), operator, condition(node.operand(1)));
    }
    Value left = value(node.operand(0));
    Node right = node.operand(1);
    // In T-SQL, a sign binds less than * and /, so that a * -b / 2 is a * -(b / 2).
    Refusal.unless(
        scope.from != SqlLanguage.TSQL
            || !operator.matches("[*/%]")
            || node.operand(0).kind() != Kind.INFIX
            || node.operand(0).operand(1).kind() != Kind.PREFIX,
        "a sign without parentheses");
    if (right.is(Kind.CALL, "ANY") || right.is(Kind.CALL, "ALL")) {
      boolean any = right.text().equals("ANY");
      Refusal.unless(
          operator.equals(any ? "=" : "<>") && right.operands().size() == 1, right.text());
      return operands.compare(left, any ? "IN" : "NOT IN", elements(right.operand(0)));
    }
    return switch (operator) {
      case "=", "<>", "<", ">", "<=", ">=" ->
          operands.compare(left, operator, List.of(value(right)));
      case "IN", "NOT IN" -> {
        Refusal.unless(right.kind() == Kind.GROUP, operator);
        yield operands.compare(left, operator, values(right.operands()));
      }
      case "LIKE", "~~" -> new Condition(texts.like(text(left), "LIKE", text(value(right))));
      case "NOT LIKE", "!~~" ->
          new Condition(texts.like(text(left), "NOT LIKE", text(value(right))));
      case "||" -> texts.concatenated(text(left), text(value(right)));
      case "+", "-", "*", "/", "%" ->
          operator.equals("+") && scope.from == SqlLanguage.TSQL && left instanceof Text first
              ? texts.concatenated(first, text(value(right)))
              : numbers.arithmetic(operator, number(left), number(value(right)));
      default -> throw Refusal.differs("the operator " + operator);
    };
  }

  private List<Value> values(List<Node> nodes) {
    List<Value> values = new ArrayList<>();
    for (Node node : nodes) {
      values.add(value(node));
    }
    return values;
  }

  /** The elements of the array into which PostgreSQL turns the list of an IN. */
  private List<Value> elements(Node tree) {
    Node node = tree.bare();
    if (node.kind() == Kind.CAST) {
      String type = node.operand(1).text().replaceFirst("\\[]$", "");
      return elements(node.operand(0)).stream().map(element -> cast(element, type)).toList();
    }
    Refusal.unless(node.kind() == Kind.ARRAY, "an array");
    return values(node.operands());
  }

  private Condition postfix(Node node) {
    String test = node.text();
    Node operand = node.operand(0).bare();
    if (test.endsWith(" NULL")) {
      String sql =
          operand.kind() == Kind.COLUMN
              ? operands.nullable(operand.text())
              : operands.operand(value(operand)).sql();
      return new Condition(sql + " " + test);
    }
    Refusal.unless(test.matches("IS (NOT )?(TRUE|FALSE)"), test);
    Condition tested = condition(operand);
    if (!scope.toTSql()) {
      return new Condition("(" + tested.sql() + ") " + test);
    }
    Condition wanted = test.endsWith("TRUE") ? tested : not(tested);
    return new Condition(
        "CASE WHEN " + wanted.sql() + " THEN 1 ELSE 0 END = " + (test.contains("NOT") ? 0 : 1));
  }

  private Condition between(Node node) {
    Value value = value(node.operand(0));
    Condition inside =
        joined(
            operands.compare(value, ">=", List.of(value(node.operand(1)))),
            "AND",
            operands.compare(value, "<=", List.of(value(node.operand(2)))));
    return node.text().startsWith("NOT") ? not(inside) : inside;
  }

  private Value choice(Node node) {
    Node first = node.operand(0);
    Value subject = first.kind() == Kind.WHEN ? null : value(first);
    List<String> heads = new ArrayList<>();
    List<Value> results = new ArrayList<>();
    for (Node part : node.operands().subList(subject == null ? 0 : 1, node.operands().size())) {
      if (part.kind() == Kind.WHEN) {
        Condition when =
            subject == null
                ? condition(part.operand(0))
                : operands.compare(subject, "=", List.of(value(part.operand(0))));
        heads.add(" WHEN " + when.sql() + " THEN ");
      } else {
        heads.add(" ELSE ");
      }
      results.add(value(part.operand(part.operands().size() - 1)));
    }
    List<Value> alike = operands.alike(results);
    StringBuilder sql = new StringBuilder("CASE");
    for (int i = 0; i < heads.size(); i++) {
      sql.append(heads.get(i)).append(alike.get(i).sql());
    }
    return operands.oneOf(sql + " END", alike);
  }

  private Value cast(Value value, String type) {
    String constant = value instanceof Text text ? text.constant() : null;
    if (value instanceof Null) {
      return value;
    } else if (Numbers.isType(type)) {
      return numbers.cast(constant != null ? numbers.constant(constant) : number(value), type);
    } else if (Texts.isType(type) && value instanceof Numeric number) {
      Refusal.unless(number.scale() == 0 && operands.isInteger(number), "a decimal as text");
      return texts.ofInteger(number.sql(), number.digits(), type);
    } else if (Texts.isType(type)) {
      return texts.cast(text(value), type);
    } else if (type.equals("boolean") || (type.equals("bit") && scope.from == SqlLanguage.TSQL)) {
      return value instanceof Numeric number && number.constant() == null
          ? operands.operand(operands.compare(number, "<>", List.of(numbers.constant("0"))))
          : operands.alike(List.of(operands.flag(true), value)).get(1);
    }
    // PostgreSQL prints such a constant in its type's own format, which Literals can tell apart.
    Refusal.unless(
        constant != null
            && scope.from == SqlLanguage.POSTGRESQL
            && (type.matches("uuid|date|time(stamp)? with(out)? time zone") || scope.isEnum(type)),
        "a cast to " + type);
    return value;
  }

  private Value call(Node call) {
    String name = Ascii.toLowerCase(call.text());
    List<Node> arguments = call.operands();
    if (scope.from != SqlLanguage.TSQL && name.matches("convert|datepart|isnull|len")) {
      throw Calls.unknown(call.text()); // In Db2, a user has defined it.
    } else if (name.equals("convert")
        && arguments.size() > 1
        && call.operand(0).kind() == Kind.TYPE) {
      Refusal.unless(
          arguments.size() == 2 || call.operand(2).bare().is(Kind.NUMBER, "0"),
          "a style of CONVERT");
      return cast(value(call.operand(1)), call.operand(0).text());
    } else if (call.text().equals("EXTRACT")) {
      Node from = Calls.extraction(call);
      return numbers.cast(datePart(from.operand(0).text(), from.operand(1)), "numeric");
    } else if (name.equals("datepart") && arguments.size() == 2) {
      return datePart(call.operand(0).text(), call.operand(1));
    } else if (name.matches("coalesce|isnull") && arguments.size() > 1) {
      return coalesce(values(arguments), name.equals("isnull"));
    } else if (name.equals("concat") && arguments.size() > 1) {
      return values(arguments).stream()
          .map(part -> text(scope.from == SqlLanguage.DB2 ? part : orEmpty(part)))
          .reduce(texts::concatenated)
          .orElseThrow();
    } else if (arguments.size() != 1) {
      throw Calls.unknown(call.text());
    }
    Node argument = call.operand(0);
    if (call.text().equals("TRIM") && argument.is(Kind.PREFIX, "BOTH FROM")) {
      return texts.trim("trim", text(value(argument.operand(0))));
    }
    return switch (name) {
      case "abs" -> numbers.function("ABS", number(value(argument)));
      case "year", "month", "day" -> datePart(name, argument);
      case "trim", "btrim", "ltrim", "rtrim" -> texts.trim(name, text(value(argument)));
      case "upper", "ucase" -> texts.cased(true, text(value(argument)));
      case "lower", "lcase" -> texts.cased(false, text(value(argument)));
      case "len", "length", "char_length", "character_length" ->
          new Length(text(value(argument)), name.equals("len"));
      default -> throw Calls.unknown(call.text());
    };
  }

  /** CONCAT of SQL Server and of PostgreSQL skips a NULL, and that of Db2 gives NULL. */
  private Value orEmpty(Value part) {
    return text(part).constant() != null
        ? part
        : coalesce(List.of(part, texts.constant("")), false);
  }

  private Value coalesce(List<Value> values, boolean hasFirstType) {
    List<Value> alike = operands.alike(values);
    String sql = alike.stream().map(Value::sql).collect(joining(", ", "COALESCE(", ")"));
    if (hasFirstType && values.get(0) instanceof Numeric first) {
      return numbers.firstType(sql, first, number(alike.get(1)));
    } else if (hasFirstType && values.get(0) instanceof Text first) {
      Refusal.unless(text(alike.get(1)).length() <= first.length(), "ISNULL of two lengths");
    } else if (hasFirstType) {
      Refusal.unless(values.get(0) instanceof Flag || values.get(0) instanceof Typed, "ISNULL");
    }
    return operands.oneOf(sql, alike);
  }

  private Numeric datePart(String field, Node argument) {
    String part = Ascii.toLowerCase(field);
    if (part.matches("year|month|day") && value(argument) instanceof Typed date) {
      Pair column = date.column();
      Family family = column.source().type().family();
      Refusal.unless(family == Family.DATE || family == Family.TIMESTAMP, "a part of this type");
      return numbers.integer(
          scope.toTSql()
              ? "DATEPART(" + part + ", " + date.sql() + ")"
              : "CAST(EXTRACT(" + part + " FROM " + date.sql() + ") AS int)");
    }
    throw Refusal.differs("this part of a date");
  }
}
