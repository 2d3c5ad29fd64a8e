package io.tableferry.worker.check;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tableferry.testkit.Azurite;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.model.ScratchSchema;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of {@code tableferry check} share. */
@Tag("slow")
public abstract class CheckCase {
  protected static final String COLUMNS = "id int NOT NULL PRIMARY KEY, name text(20), born date";
  protected static final String ROW = "1, 'Wilhelmina', '1980-01-02'";

  @TempDir protected Path folder;

  protected static Outcome check(Scenario it, String table) {
    return Outcome.ofCli("check", "-f", it.manifest(table).toString());
  }

  protected static Outcome checkAsJson(Scenario it, String table) {
    return Outcome.ofCli("check", "-o", "json", "-f", it.manifest(table).toString());
  }

  protected static List<String> names(Outcome outcome, String result) {
    return Pattern.compile("(?m)^" + result + " +([^:\\s]+)")
        .matcher(outcome.out())
        .results()
        .map((MatchResult line) -> line.group(1))
        .toList();
  }

  protected static List<String> failures(JsonNode report) {
    return report.findParents("outcome").stream()
        .filter(check -> check.get("outcome").asText().equals("fail"))
        .map(check -> check.get("name").asText())
        .toList();
  }

  protected static void assertAnonymous(Scenario it, Outcome outcome, String more) {
    assertThat(outcome.out() + outcome.err())
        .doesNotContain(it.sourceSchema, it.targetSchema, it.ledgerSchema, "people", "Wilhelmina")
        .doesNotContain("127.0.0.1", "localhost", "devstoreaccount", more)
        .doesNotContain(it.sourceLogin.password(), it.targetLogin.password())
        .doesNotContain(it.staging.secret().values());
  }

  protected static void assertNothingLeft(Scenario it) {
    assertThat(it.targetLogin.column("SELECT name FROM sys.schemas"))
        .noneMatch(name -> name.startsWith(ScratchSchema.PREFIX))
        .doesNotContain(it.targetSchema, it.ledgerSchema);
    if (it.staging != null) {
      assertThat(Azurite.shared().blobs(it.staging.url())).isEmpty();
    }
  }
}
