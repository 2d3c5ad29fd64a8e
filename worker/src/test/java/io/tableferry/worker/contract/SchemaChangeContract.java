package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy.Hold;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A scheduled table whose source changes its columns between runs. */
@Tag("slow")
public abstract class SchemaChangeContract extends ProxiedTest {
  protected static final String TABLE = "name: t";

  /**
   * Part of the statement that adds the new column. The statement may be in an open transaction.
   */
  private static final String ALTERS = " ADD ";

  @BeforeEach
  protected void publishOnce() {
    it.sourceTable("t", "id int PRIMARY KEY, name varchar(5), old int", "1, 'a', 7");
    it.spec.put("schedule", "{cron: '0 0 29 2 *'}");
    runNow().assertSucceeded();
  }

  @Test
  protected void stallNamesTheFixAndGoesOnOnceThatIsDone() {
    alterSource("ADD secret int, ALTER old SET NOT NULL");
    runNow("name: t, columns: [{name: secret, omit: true}]").assertSucceeded();

    alterSource("DROP secret, ADD extra int DEFAULT 5" + (dropsInPlace() ? ", DROP old" : ""));
    String error =
        runNow()
            .assertFailed(
                Reason.SchemaChanged,
                "extra (integer) was added",
                dropsInPlace() ? "old was dropped" : "AddColumns")
            .err();
    assertThat(it.targetRows("t")).containsExactly("1|a|7");

    target().database().execute(error.strip().split("by hand: ", -1)[1].split("; ?"));
    if (dropsInPlace() && !createsKeys()) {
      // With a column dropped and no key, nothing proves that this migration published the rows.
      runNow().assertFailed(Reason.TargetNotEmpty, "target.mode: Replace");
      it.mode = "Replace";
    }
    runNow().assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly(dropsInPlace() ? "1|a|5" : "1|a|7|5");
  }

  @Test
  protected void addColumnsFillsOldRowsAndOutlastsAKill() throws Exception {
    policy("AddColumns");
    it.mode = "Upsert";
    alterSource("ADD extra varchar(9) NOT NULL DEFAULT 'é5'");
    String manifest = it.manifest(TABLE).toString();
    it.spec.put("dryRun", "true");
    assertThat(runNow().out()).contains("ALTER TABLE " + it.inTarget("t") + ALTERS);
    it.spec.remove("dryRun");
    assertThat(it.targetRows("t")).containsExactly("1|a|7");

    Hold altered = proxy.holdReply("ALTER TABLE " + it.inTarget("t") + ALTERS, 0, 0);
    try (CliProcess process = new CliProcess(List.of(), "run", "--now", "-f", manifest)) {
      altered.awaitReached();
      process.kill();
    }
    altered.release();
    runNow().assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|a|7|é5");

    alterSource("ADD more varchar(3) DEFAULT 'm'");
    runNow().assertSucceeded();
    alterSource("RENAME old TO renamed");
    runNow().assertFailed(Reason.SchemaChanged, "AddColumns drops no column");
    policy("Recreate");
    runNow().assertFailed(Reason.SchemaChanged, "rows that the source no longer has");
    assertThat(it.targetRows("t")).containsExactly("1|a|7|é5|m");
    assertThat(it.workTables()).isEmpty();
  }

  @Test
  protected void aColumnIsWidened() {
    policy("AddColumns");
    alterSource(
        "ALTER name TYPE varchar(40) USING repeat('x', 40), ALTER old TYPE bigint USING 5000000000");
    if (widens()) {
      runNow().assertSucceeded();
      assertThat(it.targetRows("t")).containsExactly("1|" + "x".repeat(40) + "|5000000000");
    } else {
      runNow().assertFailed(Reason.SchemaChanged, "old went from integer to bigint");
      assertThat(it.targetRows("t")).containsExactly("1|a|7");
    }
  }

  @Test
  protected void recreateDropsAColumnUnlessAViewWouldBreak() {
    policy("Recreate");
    target()
        .database()
        .execute(
            "CREATE VIEW " + it.inTarget("report") + " AS SELECT old FROM " + it.inTarget("t"));
    alterSource("DROP old, ADD extra int DEFAULT 5");
    runNow().assertFailed(Reason.SchemaChanged, "report");
    assertThat(it.targetRows("t")).containsExactly("1|a|7");

    target().database().execute("DROP VIEW " + it.inTarget("report"));

    runNow().assertSucceeded();
    runNow().assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|a|5");
  }

  @Test
  protected void aColumnWithRoomToSpareIsLeftAlone() {
    policy("AddColumns");
    it.sourceTable("roomy", "n smallint", "1");
    target().createTable(it.inTarget("roomy"), "n bigint");
    runNow("name: roomy").assertSucceeded();
    source()
        .database()
        .execute("ALTER TABLE " + it.inSource("roomy") + " ALTER n TYPE int USING 70000");
    runNow("name: roomy").assertSucceeded();
    assertThat(it.targetRows("roomy")).containsExactly("70000");
  }

  protected boolean widens() {
    return true;
  }

  protected boolean createsKeys() {
    return true;
  }

  protected boolean dropsInPlace() {
    return true;
  }

  protected void policy(String policy) {
    it.targetOptions = ", onSchemaChange: " + policy;
  }

  protected void alterSource(String change) {
    source().database().execute("ALTER TABLE " + it.inSource("t") + " " + change);
  }

  protected Outcome runNow() {
    return runNow(TABLE);
  }

  protected Outcome runNow(String table) {
    return Outcome.ofCli("run", "--now", "-f", it.manifest(table).toString());
  }
}
