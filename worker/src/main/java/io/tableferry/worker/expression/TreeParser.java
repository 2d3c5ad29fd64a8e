package io.tableferry.worker.expression;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.worker.expression.Node.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import net.sf.jsqlparser.expression.BinaryExpression;
import net.sf.jsqlparser.expression.CaseExpression;
import net.sf.jsqlparser.expression.CastExpression;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.expression.Function;
import net.sf.jsqlparser.expression.NotExpression;
import net.sf.jsqlparser.expression.SignedExpression;
import net.sf.jsqlparser.expression.WhenClause;
import net.sf.jsqlparser.expression.operators.relational.Between;
import net.sf.jsqlparser.expression.operators.relational.ExpressionList;
import net.sf.jsqlparser.expression.operators.relational.InExpression;
import net.sf.jsqlparser.expression.operators.relational.IsNullExpression;
import net.sf.jsqlparser.expression.operators.relational.ParenthesedExpressionList;
import net.sf.jsqlparser.parser.CCJSqlParser;
import net.sf.jsqlparser.parser.ParseException;
import net.sf.jsqlparser.parser.StringProvider;
import net.sf.jsqlparser.schema.Column;
import org.jspecify.annotations.Nullable;

/**
 * Builds the tree of an expression. JSqlParser finds its structure from the tokens' placeholders.
 * Its result is then walked beside the tokens, so that each token must end up in the tree.
 */
final class TreeParser {
  static final int MAX_NESTING = 64;

  /** A chain such as {@code a OR b OR c} adds a level to the tree for each operator. */
  private static final int MAX_DEPTH = 500;

  private final Deque<Token> tokens;
  private int depth;

  private TreeParser(List<Token> tokens) {
    this.tokens = new ArrayDeque<>(tokens);
  }

  static Node parse(List<Token> tokens) {
    TreeParser parser = new TreeParser(tokens);
    Node tree = parser.node(structure(tokens));
    if (!parser.tokens.isEmpty()) {
      throw Refusal.syntax();
    }
    return tree;
  }

  private static Expression structure(List<Token> tokens) {
    int nesting = 0;
    for (Token token : tokens) {
      nesting +=
          switch (token.placeholder()) {
            case "(", "CASE" -> 1;
            case ")", "END" -> -1;
            default -> 0;
          };
      if (nesting > MAX_NESTING) {
        throw new Refusal("it is nested more than " + MAX_NESTING + " levels deep");
      }
    }
    String text = tokens.stream().map(Token::placeholder).collect(joining(" "));
    try {
      // With complex parsing, the time can double with each level of nesting.
      return new CCJSqlParser(new StringProvider(text)).withAllowComplexParsing(false).Expression();
    } catch (ParseException | RuntimeException | StackOverflowError e) {
      throw Refusal.syntax();
    }
  }

  private Token take(String placeholder) {
    Token token = tokens.poll();
    if (token == null || !token.placeholder().equals(placeholder)) {
      throw Refusal.syntax();
    }
    return token;
  }

  private Node node(@Nullable Expression parsed) {
    if (++depth > MAX_DEPTH) {
      throw new Refusal("it has a chain of more than " + MAX_DEPTH + " operators");
    }
    Node node = convert(parsed);
    depth--;
    return node;
  }

  private Node convert(@Nullable Expression parsed) {
    if (parsed instanceof Column) {
      return leaf();
    } else if (parsed instanceof ParenthesedExpressionList<?> list && !list.isEmpty()) {
      boolean brackets = !tokens.isEmpty() && tokens.element().text().equals("[");
      return new Node(brackets ? Kind.SUBSCRIPT : Kind.GROUP, "", list(list, brackets));
    } else if (parsed instanceof BinaryExpression binary) {
      return infix(
          binary.getLeftExpression(), binary.getStringExpression(), binary.getRightExpression());
    } else if (parsed instanceof InExpression in) {
      return infix(in.getLeftExpression(), "IN", in.getRightExpression());
    } else if (parsed instanceof Function call) {
      return call(call.getParameters());
    } else if (parsed instanceof CastExpression cast) {
      return cast(cast);
    } else if (parsed instanceof NotExpression not) {
      return Node.of(Kind.PREFIX, take("NOT").text(), node(not.getExpression()));
    } else if (parsed instanceof SignedExpression signed) {
      return Node.of(Kind.PREFIX, take(Token.PREFIX).text(), node(signed.getExpression()));
    } else if (parsed instanceof IsNullExpression test) {
      Node value = node(test.getLeftExpression());
      return Node.of(Kind.POSTFIX, take(Token.POSTFIX).text(), value);
    } else if (parsed instanceof Between between) {
      Node value = node(between.getLeftExpression());
      String operator = take("BETWEEN").text();
      Node least = node(between.getBetweenExpressionStart());
      return Node.of(
          Kind.BETWEEN, operator, value, least, after("AND", between.getBetweenExpressionEnd()));
    } else if (parsed instanceof CaseExpression choice) {
      return choice(choice);
    }
    throw Refusal.syntax();
  }

  private Node leaf() {
    Token token = take(Token.VALUE);
    return Node.of(requireNonNull(token.leaf()), token.text());
  }

  private Node after(String placeholder, Expression parsed) {
    take(placeholder);
    return node(parsed);
  }

  private Node infix(Expression left, String placeholder, Expression right) {
    Node first = node(left);
    return Node.of(Kind.INFIX, take(placeholder).text(), first, node(right));
  }

  private Node call(@Nullable ExpressionList<?> parameters) {
    Token name = take(Token.FUNCTION);
    // JSqlParser gives f((a)) the inner parentheses as its list of arguments.
    List<? extends Expression> arguments =
        parameters == null
            ? List.<Expression>of()
            : parameters instanceof ParenthesedExpressionList<?>
                ? List.<Expression>of(parameters)
                : parameters;
    return new Node(
        requireNonNull(name.leaf()), name.text(), list(arguments, name.equals(Token.ARRAY)));
  }

  private List<Node> list(List<? extends Expression> items, boolean brackets) {
    String marks = take("(").text();
    List<Node> nodes = new ArrayList<>();
    for (Expression item : items) {
      nodes.add(nodes.isEmpty() ? node(item) : after(",", item));
    }
    if (!(marks + take(")").text()).equals(brackets ? "[]" : "()")) {
      throw Refusal.syntax();
    }
    return nodes;
  }

  private Node cast(CastExpression cast) {
    boolean keyword = cast.keyword != null;
    if (keyword) {
      take("CAST");
      take("(");
    }
    Node value = node(cast.getLeftExpression());
    take(keyword ? "AS" : "::");
    Node type = leaf();
    if (keyword) {
      take(")");
    }
    if (type.kind() != Kind.TYPE) {
      throw Refusal.syntax();
    }
    return Node.of(Kind.CAST, "", value, type);
  }

  private Node choice(CaseExpression choice) {
    take("CASE");
    List<Node> parts = new ArrayList<>();
    if (choice.getSwitchExpression() != null) {
      parts.add(node(choice.getSwitchExpression()));
    }
    for (WhenClause when : choice.getWhenClauses()) {
      Node condition = after("WHEN", when.getWhenExpression());
      parts.add(Node.of(Kind.WHEN, "", condition, after("THEN", when.getThenExpression())));
    }
    if (choice.getElseExpression() != null) {
      parts.add(Node.of(Kind.ELSE, "", after("ELSE", choice.getElseExpression())));
    }
    take("END");
    return new Node(Kind.CASE, "", parts);
  }
}
