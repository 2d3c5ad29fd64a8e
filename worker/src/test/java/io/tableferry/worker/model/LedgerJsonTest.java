package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Users' ledgers hold such documents. Never edit them: a change of format needs a new version, and
 * a way to read this one.
 */
class LedgerJsonTest {
  @ParameterizedTest
  @ValueSource(classes = {TablePlan.class, VerificationResult.class, Receipt.class})
  void formatOneOpensWhole(Class<?> type) throws IOException {
    ObjectMapper json = new ObjectMapper();
    JsonNode stored =
        json.readTree(
            getClass().getResourceAsStream("/ledger-1/" + type.getSimpleName() + ".json"));

    assertThat(json.readTree(LedgerJson.write(LedgerJson.read(stored.toString(), type))))
        .isEqualTo(stored);
  }
}
