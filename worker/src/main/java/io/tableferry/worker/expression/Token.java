package io.tableferry.worker.expression;

import org.jspecify.annotations.Nullable;

/**
 * A token of an expression.
 *
 * @param placeholder what the parser reads in its place. It holds nothing from the catalog.
 * @param leaf the kind of node, if the token is a whole node or a function's name
 */
record Token(String placeholder, String text, Node.@Nullable Kind leaf) {
  static final String VALUE = "x";
  static final String FUNCTION = "f";

  /** Stands for every infix operator that standard SQL lacks. */
  static final String OPERATOR = "||";

  static final String PREFIX = "-";
  static final String POSTFIX = "IS NULL";
  static final Token ARRAY = new Token(FUNCTION, "ARRAY", Node.Kind.ARRAY);

  static Token leaf(Node.Kind kind, String text) {
    return new Token(VALUE, text, kind);
  }

  static Token syntax(String placeholder, String text) {
    return new Token(placeholder, text, null);
  }

  boolean endsValue() {
    return switch (placeholder) {
      case VALUE, POSTFIX, ")", "END" -> true;
      default -> false;
    };
  }
}
