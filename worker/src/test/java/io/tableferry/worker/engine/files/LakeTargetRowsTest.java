package io.tableferry.worker.engine.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LakeTargetRowsTest {
  private static final String T = "name: t";
  private Lake lake;

  @BeforeEach
  void publish(@TempDir Path folder) throws IOException {
    lake = new Lake(Lake.Kind.Directory, folder);
    lake.scenario.sourceTable("t", "id int, remark int, unused int", "1, 7, NULL");
    lake.run(T).assertSucceeded();
  }

  @Test
  void replaceLosesNeitherAllRowsNorAFilledColumn() throws IOException {
    lake.again("Replace");
    lake.run(T + ", where: id < 0").assertFailed(Reason.TargetNotEmpty, "EmptySource");
    lake.run(T + ", columns: [{name: remark, omit: true}]")
        .assertFailed(Reason.TargetIncompatible, "column remark");
    lake.run(T + ", columns: [{name: unused, omit: true}]").assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1|7");
  }

  @Test
  void theSameRowsAreNotAppendedUnderAnotherLedger() throws IOException {
    lake.scenario.name = "other";
    lake.scenario.mode = "Append";
    lake.scenario.targetOptions = ", ledgerSchema: other";
    lake.run(T).assertFailed(Reason.NewRunIdNeeded, "these very rows");
    assertThat(lake.rows("t")).hasSize(1);
  }

  @Test
  void aScheduleInModeCreateDeletesNoFileThatWasAdded() throws IOException {
    lake.scenario.spec.put("schedule", "{cron: \"0 2 1 1 *\"}");
    lake.run(T).assertSucceeded();
    String own = lake.files("s/t/").get(0);
    lake.put(
        "s/t/added.parquet",
        lake.store().find(own).orElseThrow().stream(lake.store()).readAllBytes());

    Outcome.ofCli("run", "--now", "-f", lake.manifest(T).toString())
        .assertFailed(Reason.TargetNotEmpty, "target.mode: Replace");
    assertThat(lake.files("s/t/")).hasSize(2);
  }

  @Test
  void aFolderIsFoundInAnotherLetterCase() throws IOException {
    lake.again("Replace");
    lake.run(T + ", targetName: T").assertSucceeded();
    assertThat(lake.files("s/")).singleElement().asString().startsWith("s/t/");
  }
}
