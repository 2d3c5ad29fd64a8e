package io.tableferry.worker.support.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** Implemented by a {@link Dialect} whose connections can pass from one step to the next. */
public interface Reuse {

  /**
   * Removes the session's tag, and all else that a step has left in it. Returns false if the
   * connection must be closed instead.
   */
  boolean reset(Connection connection) throws SQLException;

  /**
   * Sets up a connection that was reset, as if it were new. This must send a statement, so that it
   * fails if the connection was closed while it was idle.
   */
  void resume(Connection connection) throws SQLException;
}
