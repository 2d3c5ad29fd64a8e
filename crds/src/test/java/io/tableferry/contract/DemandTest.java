package io.tableferry.contract;

import static io.tableferry.contract.Step.Kind.Copy;
import static io.tableferry.contract.Step.Kind.Publish;
import static io.tableferry.contract.Step.Kind.Verify;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.SpecRules;
import io.tableferry.api.TableMigrationSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemandTest {
  private static <T> T parse(String json, Class<T> type) throws JsonProcessingException {
    return new ObjectMapper().readValue(json.replace('\'', '"'), type);
  }

  private static ConnectionSpec connection(String name, String fields)
      throws JsonProcessingException {
    return parse(
        "{'name': '%s', 'type': 'PostgreSQL', 'url': 'jdbc:postgresql://db/db', 'secretName': 's', %s}"
            .formatted(name, fields),
        ConnectionSpec.class);
  }

  private static Migration migration(String source, String target, int limit)
      throws JsonProcessingException {
    return new Migration(
        "ns",
        "it",
        parse(
            "{'source': {'connection': 'a'}, 'target': {'connection': 'b'}, 'tables': [], 'parallelism': 8}",
            TableMigrationSpec.class),
        connection(source, "'maxConnections': " + limit),
        connection(target, "'maxConnections': " + limit),
        null);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, false",
    "2, 1, true",
    "5, 1, true",
    "6, 3, true",
    "8, 4, true",
    "100, 5, true"
  })
  void aPublisherLeavesRoomForOthers(int limit, int ofPublisher, boolean roomForTwo)
      throws Exception {
    Migration migration = migration("a", "b", limit);

    assertThat(Demand.of(migration, Publish))
        .isEqualTo(Map.of("a", limit == 100 ? 5 : 1, "b", ofPublisher));
    assertThat(Demand.hasRoomToHold(migration)).isEqualTo(roomForTwo);
    assertThat(Demand.fits(migration, List.of(Verify))).isEqualTo(roomForTwo);
  }

  @Test
  void oneConnectionInBothPartsCountsTwice() throws Exception {
    for (int limit = 2; limit < 50; limit++) {
      Migration migration = migration("a", "a", limit);
      assertThat(Demand.of(migration, Copy)).isEqualTo(Map.of("a", 2));
      assertThat(Demand.fits(migration, List.of(Publish))).isTrue();
      assertThat(Demand.hasRoomToHold(migration)).isEqualTo(limit >= 4);
    }
    Migration tooTight = migration("a", "a", 1);
    assertThatThrownBy(() -> Demand.requireRoom(tooTight))
        .hasMessageContaining("Raise its maxConnections");
  }

  @Test
  void aRateNeedsALimitToBeSharedBy() throws Exception {
    assertThat(SpecRules.brokenBy(connection("a", "'maxRowsPerSecond': 800, 'maxConnections': 4")))
        .isEmpty();
    for (String fields :
        List.of("'maxRowsPerSecond': 800", "'maxRowsPerSecond': 799, 'maxConnections': 4")) {
      assertThat(SpecRules.brokenBy(connection("a", fields)))
          .singleElement()
          .asString()
          .contains("needs maxConnections");
    }
  }
}
