package io.tableferry.worker.expression;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.expression.Node.Kind;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites the bound of a PostgreSQL partition, which holds only constants. */
final class PartitionBound {
  private static final Pattern HASH =
      Pattern.compile("DEFAULT|FOR VALUES WITH \\(modulus \\d{1,10}, remainder \\d{1,10}\\)");
  private static final Pattern LISTS = Pattern.compile("(?s)FOR VALUES (IN|FROM) (.*)");
  private static final Set<String> WORDS = Set.of("NULL", "TRUE", "FALSE", "MINVALUE", "MAXVALUE");

  private PartitionBound() {}

  static String rewrite(String text) {
    if (HASH.matcher(text).matches()) {
      return text;
    }
    Matcher lists = LISTS.matcher(text);
    if (!lists.matches()) {
      throw Refusal.syntax();
    }
    List<Token> tokens = Lexer.split(SqlLanguage.POSTGRESQL, lists.group(2));
    if (lists.group(1).equals("IN")) {
      return "FOR VALUES IN " + constants(tokens);
    }
    int to = tokens.indexOf(Token.leaf(Kind.WORD, "TO"));
    if (to < 0) {
      throw Refusal.syntax();
    }
    return "FOR VALUES FROM "
        + constants(tokens.subList(0, to))
        + " TO "
        + constants(tokens.subList(to + 1, tokens.size()));
  }

  private static String constants(List<Token> tokens) {
    Node list = TreeParser.parse(tokens);
    if (list.kind() != Kind.GROUP) {
      throw Refusal.syntax();
    }
    return list.operands().stream().map(PartitionBound::constant).collect(joining(", ", "(", ")"));
  }

  private static String constant(Node node) {
    if (node.kind() == Kind.TEXT) {
      return Sql.text(node.text());
    } else if (node.kind() == Kind.WORD
        ? WORDS.contains(node.text())
        : node.kind() == Kind.NUMBER && !node.text().startsWith("$")) {
      // The catalog's spelling, by which a later run recognizes the partition.
      return node.text().replace("TRUE", "true").replace("FALSE", "false");
    }
    throw Refusal.syntax();
  }
}
