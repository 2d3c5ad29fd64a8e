package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PostgresRevertTest {
  @Test
  void goingBackToAPublishSpendsTheRunIdThatWasGivenUp(@TempDir Path folder) {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
    it.spec.put("runId", "old");
    it.run("name: t").assertSucceeded();
    it.source.insert(it.inSource("t"), List.of("2"));

    it.spec.put("runId", "new");
    it.run("name: missing").assertFailed(Reason.TableNotFound);
    it.spec.put("runId", "old");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1");

    it.spec.put("runId", "new");
    it.run("name: t").assertFailed(Reason.NewRunIdNeeded);
    assertThat(it.targetRows("t")).containsExactly("1");

    it.spec.put("runId", "newer");
    it.run("name: t").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
    it.spec.put("runId", "old");
    it.run("name: t").assertFailed(Reason.NewRunIdNeeded);
  }
}
