package io.tableferry.worker.support.debezium;

import io.debezium.jdbc.JdbcConfiguration;
import io.debezium.jdbc.JdbcConnection;
import java.sql.Connection;

/**
 * Gives Debezium connections that are made as all our others are, so it never sees a URL or a
 * secret.
 */
public final class SessionConnections implements JdbcConnection.ConnectionFactory {
  @Override
  public Connection connect(JdbcConfiguration settings) {
    return DebeziumStream.withId(settings.getString(DebeziumStream.ID)).connect();
  }
}
