package io.tableferry.worker.engine.postgres;

import io.debezium.config.Configuration;
import io.debezium.connector.postgresql.PostgresConnector;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresConnectorTask;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.connector.postgresql.connection.MessageDecoderContext;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.connector.postgresql.connection.pgoutput.PgOutputMessageDecoder;
import io.tableferry.worker.support.debezium.DebeziumStream;
import java.util.Map;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Task;

/** Debezium's connector, reading a {@link TextReplication}. The engine makes it by its name. */
public final class TextConnector extends PostgresConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return TextTask.class;
  }

  /** Planning has done that, and tells one failure from another. */
  @Override
  protected void validateConnection(Map<String, ConfigValue> values, Configuration settings) {}

  /** The connector's one task. */
  public static final class TextTask extends PostgresConnectorTask {
    @Override
    protected ReplicationConnection buildReplicationConnection(
        PostgresConnection catalog, PostgresSchema schema, PostgresConnectorConfig settings) {
      return ((PostgresStream) DebeziumStream.feedOf(settings.getConfig()))
          .replication(
              new PgOutputMessageDecoder(new MessageDecoderContext(settings, schema), catalog),
              catalog.getTypeRegistry());
    }
  }
}
