package io.tableferry.testkit.tds.tsql;

import java.io.IOException;

/** Parses and runs one kind of statement. */
public interface Handler {
  long NO_COUNT = -1;

  /**
   * The tokens start after the keywords that chose this handler. If it throws, its changes are
   * rolled back.
   *
   * @return how many rows it read or changed, or {@link #NO_COUNT}
   */
  long run(Tokens tokens, Session session) throws IOException;
}
