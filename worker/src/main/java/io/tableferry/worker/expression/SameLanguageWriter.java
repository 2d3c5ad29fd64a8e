package io.tableferry.worker.expression;

import com.google.common.base.Ascii;
import io.tableferry.worker.expression.Node.Kind;
import io.tableferry.worker.expression.Scope.Use;
import io.tableferry.worker.model.ColumnMapping.Pair;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Writes an expression in the language that it came from. It keeps the order of the tokens and all
 * parentheses, and adds none, so that the target applies the same precedence as the source did.
 */
final class SameLanguageWriter {
  /** The keywords and symbols that may stand between the arguments of a PostgreSQL function. */
  private static final Map<String, String> BETWEEN_ARGUMENTS =
      Map.of(
          "SUBSTRING", "FROM|FOR",
          "OVERLAY", "PLACING|FROM|FOR",
          "TRIM", "(BOTH|LEADING|TRAILING)( FROM)?|FROM",
          "[", ":");

  private static final Set<String> COLLATIONS = Set.of("\"C\"", "\"POSIX\"", "\"default\"");

  private final Scope scope;
  private final BuiltIns builtIns;

  private SameLanguageWriter(Scope scope) {
    this.scope = scope;
    this.builtIns = scope.toTSql() ? BuiltIns.TSQL : BuiltIns.POSTGRESQL;
  }

  static String write(Scope scope, Node tree) {
    // The grammar of a filtered index has no place for doubled parentheses.
    SameLanguageWriter writer = new SameLanguageWriter(scope);
    return scope.use == Use.DEFAULT ? writer.inUnicode(tree.bare()) : writer.sql(tree.bare(), "");
  }

  /** The argument {@code within} names the function whose argument this node is, if any. */
  private String sql(Node node, String within) {
    String text = node.text();
    return switch (node.kind()) {
      case COLUMN -> column(text);
      case WORD -> word(text);
      case TEXT -> text(text);
      case NATIONAL_TEXT -> "N" + Sql.text(text);
      case NUMBER -> number(text);
      case BYTES -> "0x" + text;
      case TYPE -> type(text);
      case COLLATION -> collation(text);
      case CALL -> call(node);
      case CAST -> cast(node.operand(0), node.operand(1).text());
      case PREFIX -> operator(text, within) + " " + sql(node.operand(0), within);
      case INFIX -> infix(node, within);
      case POSTFIX -> operand(node, 0) + " " + text;
      case BETWEEN ->
          operand(node, 0) + " " + text + " " + operand(node, 1) + " AND " + operand(node, 2);
      case CASE -> "CASE " + joined(node.operands(), " ", "") + " END";
      case WHEN -> "WHEN " + operand(node, 0) + " THEN " + operand(node, 1);
      case ELSE -> "ELSE " + operand(node, 0);
      case GROUP -> "(" + joined(node.operands(), ", ", "") + ")";
      case ARRAY -> "ARRAY[" + joined(node.operands(), ", ", "") + "]";
      case SUBSCRIPT -> "[" + joined(node.operands(), ", ", "[") + "]";
    };
  }

  private String operand(Node node, int index) {
    return sql(node.operand(index), "");
  }

  private String joined(List<Node> nodes, String separator, String within) {
    List<String> parts = new ArrayList<>();
    for (Node node : nodes) {
      parts.add(sql(node, within));
    }
    return String.join(separator, parts);
  }

  private String column(String name) {
    Pair pair = scope.read(name);
    if (!scope.keepsType(pair) || scope.losesCollation(pair)) {
      throw Scope.changed(name);
    }
    return Sql.name(scope.to, pair.target().name());
  }

  private String word(String word) {
    if (builtIns.varying().contains(word)) {
      scope.varies(word);
    } else if (!builtIns.words().contains(word)
        && !(scope.use == Use.DOMAIN && word.equals("VALUE"))) {
      throw new Refusal("it uses " + word);
    }
    return word;
  }

  /** Without N, the target would convert the text to its own database's code page. */
  private String text(String value) {
    Refusal.unless(!scope.toTSql() || Sql.isAscii(value), "text in the database's code page");
    return Sql.text(value);
  }

  /**
   * For text that is only stored, or compared for equality. Elsewhere, N would change its bytes,
   * its order, and what it matches as a pattern.
   */
  private String inUnicode(Node node) {
    return scope.toTSql() && node.kind() == Node.Kind.TEXT && !Sql.isAscii(node.text())
        ? "N" + Sql.text(node.text())
        : sql(node, "");
  }

  private String number(String number) {
    if (number.startsWith("$") && !scope.toTSql()) {
      throw Refusal.syntax();
    }
    return number;
  }

  private String type(String type) {
    String element = type.replaceFirst("\\[]$", "");
    return builtIns.types().matcher(element).matches()
        ? type
        : scope.userType(element) + type.substring(element.length());
  }

  private String collation(String name) {
    return !scope.toTSql() && COLLATIONS.contains(name)
        ? name
        : scope
            .collation(name)
            .orElseThrow(() -> new Refusal("it needs the collation " + name + " in the target"));
  }

  private String cast(Node value, String type) {
    if (scope.toTSql()) {
      return "CAST(" + sql(value, "") + " AS " + type(type) + ")";
    } else if (type.equals("regconfig") && value.isText()) {
      if (!BuiltIns.TEXT_SEARCH.contains(value.text())) {
        throw new Refusal("it needs a text search configuration that is not built in");
      }
      return Sql.text(value.text()) + "::regconfig";
    }
    Refusal.unless(
        !type.startsWith("money") || !value.isText() || value.text().matches("\\$0\\.00"),
        "an amount in the server's currency format");
    if (type.matches("date|time.*") && Clock.isNow(value)) {
      scope.varies("the clock");
    }
    return sql(value, "") + "::" + type(type);
  }

  private String infix(Node node, String within) {
    if (node.text().isEmpty()) {
      return operand(node, 0) + operand(node, 1);
    } else if (node.text().equals("=>") && within.equals("make_interval")) {
      return datePart(node.operand(0)) + " => " + operand(node, 1);
    } else if (scope.toTSql() && scope.use == Use.CHECK && node.text().matches("=|<>")) {
      return inUnicode(node.operand(0)) + " " + node.text() + " " + inUnicode(node.operand(1));
    }
    String operator = operator(node.text(), within);
    return sql(node.operand(0), within) + " " + operator + " " + sql(node.operand(1), within);
  }

  private String operator(String operator, String within) {
    if (builtIns.operators().contains(operator)
        || operator.matches("(NOT )?(IN|LIKE)|IS (NOT )?DISTINCT FROM|AT TIME ZONE")
        || (!within.isEmpty()
            && operator.matches(BETWEEN_ARGUMENTS.getOrDefault(within, "VARIADIC")))) {
      return operator;
    }
    throw new Refusal("it uses the operator " + operator);
  }

  private String call(Node call) {
    String name = Calls.name(scope.from, call);
    if (!name.equals(call.text())) {
      scope.replaces(call.text());
    }
    List<Node> arguments = call.operands();
    if (builtIns.varying().contains(name) || (name.equals("age") && arguments.size() == 1)) {
      scope.varies(name + "()");
    } else if (!builtIns.functions().contains(name)) {
      throw Calls.unknown(name);
    }
    if (name.equals("EXTRACT")) {
      Node from = Calls.extraction(call);
      return "EXTRACT(" + datePart(from.operand(0)) + " FROM " + operand(from, 1) + ")";
    } else if (name.matches("date(add|diff|diff_big|name|part|trunc)") && arguments.size() > 1) {
      String rest = joined(arguments.subList(1, arguments.size()), ", ", name);
      return name + "(" + datePart(arguments.get(0)) + ", " + rest + ")";
    }
    return name + "(" + joined(arguments, ", ", name) + ")";
  }

  /** The server keeps the letter case of EXTRACT's field only if it is given as text. */
  private String datePart(Node node) {
    String part = Ascii.toLowerCase(node.text());
    if (!node.operands().isEmpty() || !BuiltIns.DATE_PARTS.contains(part)) {
      throw Refusal.syntax();
    }
    return node.kind() == Kind.WORD ? Sql.text(node.text()) : part;
  }
}
