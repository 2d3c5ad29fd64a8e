package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;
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
class LakeScheduleTest {
  private static final String T = "name: t";
  @TempDir Path folder;

  @Test
  void oldRecordsAreNoLongerRead() throws Exception {
    Lake lake = new Lake(Lake.Kind.Directory, folder);
    lake.scenario.sourceTable("t", "n int PRIMARY KEY", "1");
    lake.scenario.spec.put("schedule", "{cron: \"0 2 1 1 *\"}");
    lake.run(T + ", incremental: {column: n}").assertFailed(Reason.InvalidSpec, "target of files");
    for (int run = 0; run < 22; run++) {
      runNow(lake);
    }

    List<String> records = lake.files("_tableferry/tables/");
    for (String name : records.subList(0, 3 * 21)) {
      lake.put(name, "unreadable".getBytes(UTF_8));
    }
    Outcome.ofCli("report", "-o", "json", "-f", lake.manifest(T).toString()).assertSucceeded();
    lake.scenario.source.insert(lake.scenario.inSource("t"), List.of("2"));
    lake.run(T).assertSucceeded();
    assertThat(lake.rows("t")).as("an earlier time copies nothing").containsExactly("1");
    runNow(lake);
    assertThat(lake.rows("t")).containsExactly("1", "2");
    lake.assertNothingLeft();

    lake.delete(records.get(0));
    lake.run(T).assertFailed(Reason.TargetChanged, "lacks records");
  }

  private static void runNow(Lake lake) throws IOException {
    Outcome.ofCli("run", "--now", "-f", lake.manifest(T).toString()).assertSucceeded();
  }
}
