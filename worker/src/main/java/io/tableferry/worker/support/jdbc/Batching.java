package io.tableferry.worker.support.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Implemented by a {@link Dialect} that can send many queries in one request. */
public interface Batching {

  /**
   * One SELECT statement.
   *
   * @param parameters each is a String, an Integer, a Long, a Boolean or a List of strings
   */
  record Query(String sql, List<Object> parameters) {
    private static final Pattern QUOTED_OR_MARK = Pattern.compile("'[^']*+'|\"[^\"]*+\"|\\?");

    /**
     * Where the SQL has a ? outside of quotes. SQL without parameters may use it as an operator.
     */
    List<Integer> marks() {
      return parameters.isEmpty()
          ? List.of()
          : QUOTED_OR_MARK
              .matcher(sql)
              .results()
              .filter(token -> token.group().equals("?"))
              .map(MatchResult::start)
              .toList();
    }

    /** The SQL with numbered parameters, such as $1 and $2 for the prefix $. */
    public String numbered(String prefix) {
      StringBuilder numbered = new StringBuilder(sql);
      List<Integer> marks = marks();
      for (int index = marks.size() - 1; index >= 0; index--) {
        numbered.replace(marks.get(index), marks.get(index) + 1, prefix + (index + 1));
      }
      return numbered.toString();
    }
  }

  /** How much distinct SQL and parameters a request may have. 0 if queries must go one by one. */
  int maxCharacters(Connection connection) throws SQLException;

  /**
   * Runs each query in a transaction of its own, so that their locks do not add up. The server
   * should plan equal SQL only once.
   *
   * @return a statement that has one result set for each query, and that the caller closes
   */
  Statement send(Connection connection, List<Query> queries) throws SQLException;
}
