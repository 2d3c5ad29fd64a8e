package io.tableferry.worker.contract;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy.Hold;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** preSql and postSql, on every target. */
@Tag("slow")
public abstract class ScriptContract extends ProxiedTest {
  protected static final String TABLE = "name: t";

  protected CreatedTables tables;
  private final Map<String, String> options = new HashMap<>();

  @BeforeEach
  protected void makeTables() {
    tables = new CreatedTables(it);
    it.sourceTable("t", "n int", "1", "2");
    it.targetTable("trace", "n int");
  }

  protected void script(String field, String... statements) {
    options.put(field, Scenario.yaml(Stream.of(statements).map(tables::inTarget).toList()));
    it.targetOptions =
        options.entrySet().stream()
            .map(option -> ", " + option.getKey() + ": " + option.getValue())
            .collect(joining());
  }

  protected static String trace(int number) {
    return "INSERT INTO $.trace VALUES (" + number + ")";
  }

  @Test
  protected void eachStatementRunsOnceForARunId() {
    it.sourceTable("u", "n int", "1", "2", "3");
    it.targetTable("t", "n int", "-1");
    options.put("createMissing", "false");
    String[] both = {TABLE, "name: u, partitioning: {column: n, count: 2}"};
    script("preSql", "DELETE FROM $.t", "CREATE TABLE $.u (n int)", trace(70), trace(70));
    String counts = "INSERT INTO $.trace SELECT COUNT(*) FROM $.t CROSS JOIN $.u";
    script("postSql", counts, "INSERT INTO $.missing VALUES (1)", trace(90));

    it.run(TABLE, "name: typo").assertFailed(Reason.TableNotFound, "typo");
    assertThat(it.targetRows("t")).as("before the spec is sound").containsExactly("-1");

    it.run(both).assertFailed(Reason.TableNotFound, "statement 2 of target.postSql", "missing");
    assertThat(it.targetRows("trace")).containsExactlyInAnyOrder("70", "70", "6");

    script("postSql", trace(80), counts, trace(90));
    it.run(both).assertSucceeded();
    script("preSql", "DELETE FROM $.u");
    script("postSql", trace(91));
    assertThat(it.run(both).assertSucceeded().out())
        .contains("preSql: the script has changed", "postSql: the script has changed");
    assertThat(it.targetRows("trace")).containsExactlyInAnyOrder("70", "70", "6", "80", "90");
    assertThat(it.targetRows("u")).hasSize(3);

    it.spec.put("runId", "second");
    it.run(both[1]).assertSucceeded();
    assertThat(it.targetRows("trace")).hasSize(6).contains("91");
    assertThat(it.targetRows("u")).hasSize(3);
  }

  /** For targets where a statement and its ledger record commit in one transaction. */
  public abstract static class Transactional extends ScriptContract {
    @Test
    protected void aStatementAndItsRecordSurviveAKillTogether() throws Exception {
      script("preSql", trace(71), trace(72));
      script("postSql", trace(91), trace(92));

      killAt(proxy.holdReply("VALUES (72)", 0, 0), TABLE);
      killAt(proxy.holdReply("VALUES (91)", 2, 0), TABLE);
      it.run(TABLE).assertSucceeded();

      assertThat(it.targetRows("trace")).containsExactlyInAnyOrder("71", "72", "91", "92");
    }

    @Test
    protected void aPlannerThatWakesLateDoesNotEmptyThePublishedTable() throws Exception {
      it.targetTable("t", "n int", "-1");
      script("preSql", trace(71), "DELETE FROM $.t");
      script("postSql", trace(91));
      Hold frozen = proxy.holdRequest("VALUES (71)", 0);
      CompletableFuture<Outcome> first = inBackground(TABLE);
      frozen.awaitReached();

      it.run(TABLE).assertSucceeded();
      frozen.release();
      first.get().assertSucceeded();

      assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1", "2");
      assertThat(it.targetRows("trace")).containsExactlyInAnyOrder("71", "91");
    }
  }
}
