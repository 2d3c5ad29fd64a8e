package io.tableferry.worker.support.jdbc;

import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Checks all SQL from a spec, and wraps it in parentheses that it cannot close. So the SQL cannot
 * add a second statement, even in T-SQL, which needs no semicolon.
 */
public final class UserSql {
  private final SqlSyntax syntax;
  private final Consumer<SqlText> engineCheck;

  /**
   * A user's query, in a form that can follow FROM.
   *
   * @param with its WITH clause, if that must start the whole statement; otherwise empty
   */
  public record Subquery(String with, String body) {}

  public UserSql(SqlSyntax syntax, Consumer<SqlText> engineCheck) {
    this.syntax = syntax;
    this.engineCheck = engineCheck;
  }

  public String condition(String sql) {
    Checked condition = check("where", sql);
    if (condition.text().at(condition.first(), "WHERE")) {
      throw condition.text().invalid("%s starts with the word WHERE. Give only the condition.");
    }
    return condition.enclosed();
  }

  public String expression(String column, String sql) {
    return check(expressionOf(column), sql).enclosed();
  }

  public static String expressionOf(String column) {
    return "the expression of column " + column;
  }

  /** Checks a query. {@code subject} names the spec's field in error messages. */
  public Subquery query(String subject, String sql) {
    Checked query = check(subject, sql);
    SqlText text = query.text();
    if (syntax.has(SqlSyntax.Feature.WHOLE_QUERIES_NEST)) {
      requireSelect(text, query.first());
      return new Subquery("", query.enclosed());
    }
    boolean with = text.at(query.first(), "WITH");
    int body = with ? afterWithClause(text, query.first()) : query.first();
    requireSelect(text, body);
    return new Subquery(
        with ? text.between(query.first(), body) + " " : "",
        new Checked(text, body, beforeNeedlessOrderBy(text, body, query.end())).enclosed());
  }

  /**
   * The range of tokens that is sent. It leaves out the semicolons that people put at the end of a
   * statement, or before WITH.
   */
  private record Checked(SqlText text, int first, int end) {
    String enclosed() {
      return "(" + text.between(first, end) + ")";
    }
  }

  private Checked check(String subject, String sql) {
    SqlText text = new SqlText(subject, sql, syntax);
    int first = 0;
    int end = text.tokens().size();
    while (text.at(first, ";")) {
      first++;
    }
    while (end > first && text.at(end - 1, ";")) {
      end--;
    }
    if (first == end) {
      throw text.invalid("%s holds no SQL. Fill it in, or leave it out.");
    } else if (IntStream.range(first, end).anyMatch(index -> text.at(index, ";"))) {
      throw text.invalid(
          "%s goes on after a semicolon, and cannot hold a second statement. Remove that.");
    }
    new TreeMap<>(syntax.refused())
        .forEach(
            (phrase, message) -> {
              if (text.contains(phrase)) {
                throw text.invalid(message, phrase.replace(" (", ""));
              }
            });
    engineCheck.accept(text);
    return new Checked(text, first, end);
  }

  private static void requireSelect(SqlText text, int start) {
    int first = start;
    while (text.at(first, "(")) {
      first++;
    }
    for (String word : List.of("SELECT", "WITH", "VALUES", "TABLE")) {
      if (text.at(first, word)) {
        return;
      }
    }
    throw text.invalid("%s must be one SELECT, since it may only read. Rewrite it as one.");
  }

  /**
   * Returns the token after a WITH clause. The clause cannot be wrapped in parentheses, so its
   * grammar is checked strictly.
   */
  private static int afterWithClause(SqlText text, int with) {
    int at = with;
    do {
      at++;
      if (text.at(at, "XMLNAMESPACES (")) {
        at = afterParentheses(text, at + 1);
        continue;
      }
      boolean named = at < text.tokens().size() && text.tokens().get(at).isName();
      at = text.at(at + 1, "(") ? afterParentheses(text, at + 1) : at + 1;
      if (!named || !text.at(at, "AS (")) {
        throw text.invalid(
            "%s has a WITH clause that is not a list of name AS (SELECT …). Fix it.");
      }
      requireSelect(text, at + 1);
      at = afterParentheses(text, at + 1);
    } while (text.at(at, ","));
    return at;
  }

  private static int afterParentheses(SqlText text, int open) {
    int close = open + 1;
    while (text.tokens().get(close).depth() > text.tokens().get(open).depth()) {
      close++;
    }
    return close + 1;
  }

  /**
   * Returns where the query ends without a final ORDER BY, which T-SQL refuses in a subquery. An
   * ORDER BY that decides which rows are returned, as with TOP or OFFSET, is kept.
   */
  private static int beforeNeedlessOrderBy(SqlText text, int first, int end) {
    int order = end;
    for (int at = first; at < end; at++) {
      SqlText.Token token = text.tokens().get(at);
      if (token.depth() == 0) {
        if (Stream.of("TOP", "OFFSET", "FETCH", "LIMIT", "FOR", "SELECT").anyMatch(token::is)
            && (order < end || !token.is("SELECT"))) {
          return end;
        }
        order = text.at(at, "ORDER BY") ? at : order;
      }
    }
    return order;
  }
}
