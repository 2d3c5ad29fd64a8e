package io.tableferry.worker.engine.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LakeSchemaChangeTest {
  private Lake lake;

  @Test
  void filesTakeANewShapeOnlyAsFarAsThePolicyAllows(@TempDir Path scratch) throws IOException {
    lake = new Lake(Lake.Kind.Directory, scratch);
    lake.scenario.sourceTable("t", "id int, old int", "1, 7");
    lake.scenario.spec.put("schedule", "{cron: '0 0 29 2 *'}");
    runNow("Stall").assertSucceeded();

    alterSource("ADD extra int DEFAULT 5");
    List<String> before = lake.files("s/t/");
    runNow("Stall").assertFailed(Reason.SchemaChanged, "extra (integer) was added");
    assertThat(lake.files("s/t/")).isEqualTo(before);
    runNow("AddColumns").assertSucceeded();

    alterSource("DROP old");
    runNow("AddColumns").assertFailed(Reason.SchemaChanged, "old was dropped");
    runNow("Recreate").assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1|5");
  }

  private void alterSource(String change) {
    lake.scenario
        .source
        .database()
        .execute("ALTER TABLE " + lake.scenario.inSource("t") + " " + change);
  }

  private Outcome runNow(String policy) throws IOException {
    lake.scenario.targetOptions = ", onSchemaChange: " + policy;
    return Outcome.ofCli("run", "--now", "-f", lake.manifest("name: t").toString());
  }
}
