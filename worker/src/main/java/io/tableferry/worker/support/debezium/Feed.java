package io.tableferry.worker.support.debezium;

import java.sql.Connection;
import java.util.Map;
import org.apache.kafka.connect.source.SourceConnector;

/** What one engine's capture brings to one {@link DebeziumStream}. */
public interface Feed {
  Class<? extends SourceConnector> connector();

  /** They win over the common ones. Connections are the stream's business. */
  Map<String, String> settings();

  /** Where the connector is to start, in its own terms; empty to leave that to it. */
  default Map<String, ?> offset() {
    return Map.of();
  }

  /** The connection as the connector is to have it. */
  Connection adapt(Connection connection);
}
