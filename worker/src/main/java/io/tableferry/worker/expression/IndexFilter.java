package io.tableferry.worker.expression;

import io.tableferry.worker.expression.Node.Kind;
import io.tableferry.worker.rows.ColumnType.Family;

/** Writes an index's filter across engines. SQL Server has a narrow grammar for it. */
final class IndexFilter {
  private IndexFilter() {}

  static String write(Scope scope, Node tree) {
    String sql = new CrossLanguageWriter(scope).condition(tree).sql();
    if (scope.toTSql() && !isSimple(scope, TreeParser.parse(Lexer.split(scope.to, sql)))) {
      throw new Refusal("SQL Server cannot filter an index by a condition that means the same");
    }
    return sql;
  }

  /** Whether this only compares columns with constants, joined by AND. */
  private static boolean isSimple(Scope scope, Node node) {
    if (node.is(Kind.INFIX, "AND")) {
      return isSimple(scope, node.operand(0)) && isSimple(scope, node.operand(1));
    } else if (node.operands().isEmpty() || node.operand(0).kind() != Kind.COLUMN) {
      return false;
    }
    // SQL Server refuses a filter in which the column would be converted to the constant's type.
    boolean whole =
        scope.columnsRead().stream()
            .anyMatch(
                pair ->
                    pair.target().name().equals(node.operand(0).text())
                        && pair.target().type().family() == Family.INTEGER);
    return node.kind() == Kind.POSTFIX
        || (node.kind() == Kind.INFIX
            && node.text().matches("[<>=]+|IN")
            && isConstant(node.operand(1), whole));
  }

  private static boolean isConstant(Node node, boolean whole) {
    return switch (node.kind()) {
      case TEXT, NATIONAL_TEXT -> true;
      case NUMBER -> !whole || node.text().matches("\\d{1,9}");
      case GROUP, PREFIX -> node.operands().stream().allMatch(part -> isConstant(part, whole));
      default -> false;
    };
  }
}
