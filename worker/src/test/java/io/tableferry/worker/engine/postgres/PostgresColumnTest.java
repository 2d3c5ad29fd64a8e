package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.ColumnContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

/** Also has the cases that are the same on every engine, and so run only here. */
class PostgresColumnTest extends ColumnContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void aColumnThatBothSidesComputeIsLeftToTheTarget() {
    String columns = "id int, w int, area int GENERATED ALWAYS AS (w * h) STORED, h int";
    it.sourceTable("tile", columns, "1, 3, DEFAULT, 5", "2, 4, DEFAULT, NULL");
    it.targetTable("tile", columns);

    assertThat(it.run("name: tile").assertSucceeded().out())
        .contains("column area is made by the target");

    assertThat(it.targetRows("tile")).containsExactlyInAnyOrder("1|3|15|5", "2|4|<null>|<null>");
  }

  @Test
  void dataIsNeverDroppedForAColumnThatOnlyTheTargetComputes() {
    it.sourceTable("tile", "w int, area int", "3, 99");
    it.targetTable("tile", "w int, area int GENERATED ALWAYS AS (w * w) STORED");

    it.run("name: tile").assertFailed(Reason.TargetIncompatible, "area, which is generated");
  }

  @Test
  void aMisspeltColumnIsRefusedRatherThanCopied() {
    it.sourceTable("t", "n int, secret text(9)", "1, 'hidden'");

    it.run("name: t, columns: [{name: secert, omit: true}]")
        .assertFailed(Reason.InvalidSpec, "secert");
    it.run("name: '*', columns: [{name: secert, omit: true}]")
        .assertFailed(Reason.InvalidSpec, "secert");

    assertThat(it.targetTables()).isEmpty();
  }
}
