package io.tableferry.worker.engine.synapse;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.FaultySynapse;
import io.tableferry.worker.check.CheckCase;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.files.FileScenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** {@code tableferry check} on a pool. */
class SynapseCheckTest extends CheckCase {
  @Test
  void filesIntoSynapsePassByEveryMethod() throws IOException {
    FileScenario files = new FileScenario(Pool.readyForEverything(), folder);
    files.put("people.csv", "id,name\n1,Wilhelmina\n");

    Outcome outcome =
        files
            .cli(
                "check",
                "name: people, files: {path: people.csv}, columns: [{name: id, targetType: int}, {name: name, targetType: nvarchar(20)}]")
            .assertSucceeded();

    assertThat(names(outcome, "skipped"))
        .containsExactly(
            "source.definitions",
            "source.sequences",
            "source.incremental",
            "source.cdc",
            "keys",
            "keys.Replace");
    assertNothingLeft(files.it);
  }

  @Test
  void aPoolThatMisbehavesInThreeWaysFailsJustThoseAndTheReportNamesNothingOfTheUsers()
      throws IOException {
    Scenario it = new Scenario(Postgres.SERVER, Pool.standIn(), folder);
    it.targetLogin = TdsServer.shared().newDatabase("payroll", FaultySynapse.create());
    it.targetOptions = ", method: CopyInto";
    it.sourceTable("people", COLUMNS, ROW);

    Outcome outcome = checkAsJson(it, "name: people");

    JsonNode report = new ObjectMapper().readTree(outcome.out()).get(0);
    assertThat(outcome.exitCode()).isEqualTo(3);
    assertThat(failures(report))
        .as(outcome.out())
        .containsExactly("values.CopyInto", "synapse.lock-names", "synapse.throw-rolls-back");
    assertThat(outcome.out()).contains("the target changed an empty text in nvarchar(");
    assertThat(report.get("versions").fieldNames())
        .toIterable()
        .contains(
            "tableferry",
            "java",
            "source.server",
            "source.driver",
            "target.server",
            "target.driver");
    assertAnonymous(it, outcome, "payroll");
    assertThat(it.targetLogin.column("SELECT name FROM sys.schemas")).containsOnly("dbo", "sys");
    assertThat(Azurite.shared().blobs(it.staging.url())).isEmpty();
  }
}
