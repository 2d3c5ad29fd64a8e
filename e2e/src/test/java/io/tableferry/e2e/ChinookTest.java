package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import java.io.IOException;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A whole database by one wildcard, into each kind of target. */
class ChinookTest extends ClusterCase {
  private static final String EVERY_TABLE = "tables: [{schema: chinook, name: '*'}]";

  @BeforeEach
  void loadSource() throws IOException, SQLException {
    assumeTrue(Chinook.isPresent(), "../shared/data/chinook is absent");
    Chinook.load(source);
    namespace.runNoProbes();
  }

  @Test
  void intoPostgres() throws IOException, SQLException {
    migrateAndCompare(target, EVERY_TABLE);
  }

  @Test
  void intoAzureSql() throws IOException, SQLException {
    migrateAndCompare(TdsServer.shared().newDatabase(), EVERY_TABLE);
  }

  @Test
  void intoSynapse() throws IOException, SQLException {
    runtime.withNewContainer("lake", Azurite.shared());
    migrateAndCompare(
        TdsServer.shared().newDatabase(new Synapse()),
        "staging: {connection: lake}, " + EVERY_TABLE);
  }

  private void migrateAndCompare(Database into, String spec) throws IOException, SQLException {
    namespace.apply(runtime.with("target", into).all());
    namespace.migrate(spec);
    JsonNode proof = namespace.awaitReason("Succeeded").path("proof");

    assertThat(Chinook.assertEqualIn(into)).isEqualTo(15_607);
    assertThat(proof.path("rows").asInt()).isEqualTo(15_607);
    assertThat(proof.path("tables").asInt()).isEqualTo(11);
    assertThat(proof.path("verifiedBy").asText()).isEqualTo("Checksum");
    assertThat(namespace.reasons())
        .containsExactly("Planning", "Copying", "Publishing", "Succeeded");
  }
}
