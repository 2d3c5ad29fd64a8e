package io.tableferry.worker.engine.synapse;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.ScriptContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class SynapseCreationTest extends ScriptContract {
  @Override
  protected TestServer target() {
    return Pool.standIn();
  }

  @Test
  void aNewTableGetsNoKeysButKeepsThemApart() {
    it.sourceTable(
        "k",
        "code varchar(5) PRIMARY KEY, id serial, up varchar(5) REFERENCES " + it.inSource("k"),
        "'a', 1, NULL",
        "'A', 2, 'a'");

    assertThat(it.run("name: k").assertSucceeded().out())
        .contains("trust unchecked [k_pkey]", "foreign keys [k_up_fkey]", "identities [id]");
    assertThat(tables.query("SELECT id FROM $.k WHERE code = 'A'")).containsExactly("2");
  }

  @Test
  void onlyAnExistingTableNeedsItsStatisticsUpdated() {
    it.sourceTable("k", "n int", "1");
    it.run("name: k").assertSucceeded();
    assertThat(proxy.timesSent("UPDATE STATISTICS")).isZero();

    it.mode = "Replace";
    it.spec.put("runId", "second");
    assertThat(it.run("name: k").assertSucceeded().out()).doesNotContain("statistics were not");
    assertThat(proxy.timesSent("UPDATE STATISTICS")).isOne();
  }

  @Test
  void aStatementWhoseEndIsUnknownWaitsForTheUsersWord() throws Exception {
    script("preSql", trace(71), trace(72));
    killAt(proxy.holdReply("VALUES (71)", 0, 0), TABLE);

    String message =
        it.run(TABLE)
            .assertFailed(Reason.ServerBusy, "statement 1 of target.preSql", "not run again")
            .err();
    target()
        .database()
        .execute(message.substring(message.indexOf("UPDATE "), message.indexOf("; if not")));
    it.run(TABLE).assertSucceeded();

    assertThat(it.targetRows("trace")).containsExactlyInAnyOrder("71", "72");
  }
}
