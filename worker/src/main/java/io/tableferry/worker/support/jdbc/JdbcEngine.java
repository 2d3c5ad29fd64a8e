package io.tableferry.worker.support.jdbc;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.spi.Engine;
import io.tableferry.worker.spi.Secrets;

/** An engine that is reached through a JDBC driver. */
public abstract class JdbcEngine implements Engine {
  private final Dialect dialect;

  protected JdbcEngine(Dialect dialect) {
    this.dialect = dialect;
  }

  @Override
  public void reach(ConnectionSpec connection, Secrets secrets) {
    try (Session session = new Session(connection, secrets, dialect)) {
      session.call(open -> open);
    }
  }
}
