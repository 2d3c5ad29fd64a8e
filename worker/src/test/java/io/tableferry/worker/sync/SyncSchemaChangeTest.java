package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RunningCli;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SyncSchemaChangeTest extends OwnSourceTest {

  @AfterEach
  void dropTheSlot() {
    Outcome.ofCli("clean", "--abandon", "-f", it.manifest("name: t").toString()).assertSucceeded();
  }

  @Test
  void aTableFollowsItsSourcesColumnsAndFlowsOn() throws Exception {
    it.sourceTable("t", "id int PRIMARY KEY, old int", "1, 7");
    it.spec.put("sync", "{mode: Continuous}");
    it.targetOptions = ", onSchemaChange: Recreate";
    String table = it.inSource("t");

    try (RunningCli sync = new RunningCli(it.manifest("name: t"))) {
      sync.untilOutput("1 table flowing");
      from.database()
          .execute(
              "ALTER TABLE " + table + " DROP old, ADD extra int DEFAULT 5",
              "INSERT INTO " + table + " VALUES (2, 6)");
      sync.until(() -> assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|5", "2|6"));
      from.database().execute("UPDATE " + table + " SET extra = 9 WHERE id = 1");
      sync.until(() -> assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|9", "2|6"));
    }
    assertThat(
            it.targetQuery(
                "SELECT count(*) FROM "
                    + it.ledgerSchema
                    + ".copies WHERE copy_state = 'Published'"))
        .containsExactly("2");
  }
}
