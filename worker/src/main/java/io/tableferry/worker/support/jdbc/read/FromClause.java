package io.tableferry.worker.support.jdbc.read;

import java.util.List;

/**
 * A SELECT statement without its select list.
 *
 * @param with a WITH clause and a space, or an empty string
 * @param clause all that follows the word FROM
 */
public record FromClause(String with, String clause) {

  public static FromClause of(String clause) {
    return new FromClause("", clause);
  }

  public String select(String list) {
    return with + "SELECT " + list + " FROM " + clause;
  }

  /** Turns {@code SELECT list FROM this} into a derived table with the given alias. */
  public FromClause derived(String list, String alias) {
    return new FromClause(with, "(SELECT " + list + " FROM " + clause + ") " + alias);
  }

  public FromClause followedBy(String rest) {
    return rest.isEmpty() ? this : new FromClause(with, clause + " " + rest);
  }

  public FromClause where(List<String> conditions) {
    return conditions.isEmpty() ? this : followedBy("WHERE " + String.join(" AND ", conditions));
  }
}
