package io.tableferry.worker.engine.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class LakeRevertTest {
  @TempDir Path scratch;

  @ParameterizedTest
  @EnumSource
  void goingBackToARunIdThatNeverGotPastPlanningNeverCopiesOverAPublish(Lake.Kind kind)
      throws Exception {
    Lake lake = new Lake(kind, scratch);
    lake.scenario.sourceTable("t", "id int", "1");
    lake.scenario.mode = "Replace";
    lake.scenario.spec.put("runId", "failed");
    lake.run("name: missing").assertFailed(Reason.TableNotFound);
    lake.again("Replace");
    lake.run("name: t").assertSucceeded();
    List<String> published = lake.files("s/t/");

    lake.scenario.spec.put("runId", "failed");
    lake.run("name: t").assertFailed(Reason.NewRunIdNeeded);
    assertThat(lake.files("s/t/")).isEqualTo(published);
  }
}
