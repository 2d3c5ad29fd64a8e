package io.tableferry.worker.expression;

import java.util.Set;

/** An expression in the target's SQL, or the reason why there is none. */
public sealed interface Translation {

  /**
   * An expression that means the same in the target.
   *
   * @param sql may need parentheses around it, as in {@code CHECK (sql)}
   * @param columns the source's names of the columns that it reads
   * @param types the source's names of the enums and domains that it names
   * @param varies whether it can give another result for the same row, as the clock does
   * @param replaced the source's functions for which the target makes a random UUID in its own way
   */
  record Carried(
      String sql, Set<String> columns, Set<String> types, boolean varies, Set<String> replaced)
      implements Translation {}

  /**
   * An expression that is left behind.
   *
   * @param reason a clause such as "it calls the function f". It holds no constant's value.
   */
  record Refused(String reason) implements Translation {}
}
