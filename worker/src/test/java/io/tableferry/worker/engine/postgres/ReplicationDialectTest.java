package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReplicationDialectTest {
  @Test
  void cdcAsksForTheSameEntraTokenAsACopy() {
    assertThat(ReplicationDialect.SQL.entraService()).contains("ossrdbms-aad.database");
    assertThat(ReplicationDialect.STREAM.entraService()).contains("ossrdbms-aad.database");
  }
}
