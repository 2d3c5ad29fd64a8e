package io.tableferry.worker.expression;

import java.util.List;

/**
 * A node of a parsed expression, in any engine's SQL.
 *
 * @param text a name or a constant without its quotes, or an operator in upper case
 */
record Node(Kind kind, String text, List<Node> operands) {
  enum Kind {
    COLUMN,
    /** A keyword that is a value, such as NULL or CURRENT_DATE. */
    WORD,
    TEXT,
    /** Text with the prefix N. */
    NATIONAL_TEXT,
    NUMBER,
    /** Hexadecimal digits. */
    BYTES,
    TYPE,
    COLLATION,
    CALL,
    /** A value and a TYPE. */
    CAST,
    PREFIX,
    INFIX,
    POSTFIX,
    /** A value and its two limits. */
    BETWEEN,
    /** An optional value to compare, the WHEN nodes, and an optional ELSE node. */
    CASE,
    WHEN,
    ELSE,
    /** Parentheses around one value, or around a list. */
    GROUP,
    ARRAY,
    /** Brackets around an index. It follows the array as the operand of an INFIX with no text. */
    SUBSCRIPT
  }

  static Node of(Kind kind, String text, Node... operands) {
    return new Node(kind, text, List.of(operands));
  }

  Node operand(int index) {
    return operands.get(index);
  }

  boolean is(Kind otherKind, String otherText) {
    return kind == otherKind && text.equals(otherText);
  }

  boolean isText() {
    return kind == Kind.TEXT || kind == Kind.NATIONAL_TEXT;
  }

  /** This node without the parentheses around it. */
  Node bare() {
    return kind == Kind.GROUP && operands.size() == 1 ? operand(0).bare() : this;
  }
}
