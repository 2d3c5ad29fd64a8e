package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Users' ledgers hold such documents. Never edit them: a change of format needs a new version, and
 * a way to read this one.
 */
class LedgerJsonTest {
  @ParameterizedTest
  @CsvSource({
    "TablePlan, io.tableferry.worker.model.TablePlan",
    "Proof, io.tableferry.worker.model.VerificationResult",
    "Receipt, io.tableferry.worker.model.Receipt"
  })
  void formatOneOpensWhole(String file, Class<?> type) throws IOException {
    ObjectMapper json = new ObjectMapper();
    JsonNode stored = json.readTree(getClass().getResourceAsStream("/ledger-1/" + file + ".json"));

    assertThat(json.readTree(LedgerJson.write(LedgerJson.read(stored.toString(), type))))
        .isEqualTo(stored);
  }

  @Test
  void rereadsAreStoredAsPrefixesOfTheNonce() {
    TablePlan.Id id = LedgerJson.read("\"again-again-1f\"", TablePlan.Id.class);

    assertThat(id).isEqualTo(new TablePlan.Id("1f", 2));
    assertThat(LedgerJson.write(id.next())).isEqualTo("\"again-again-again-1f\"");
  }
}
