package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.CleanContract;
import io.tableferry.worker.contract.TestServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresCleanTest extends CleanContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void aRunDropsTheWorkTableThatAnOvertakenPreflightCreatedLate() {
    for (String table : List.of("a", "b")) {
      it.sourceTable(table, "n int", "1");
      it.runWithPreflight("name: " + table).assertSucceeded();
    }
    String late =
        it.targetQuery(
                "SELECT '%s._tableferry_' || table_key || '_1' FROM %s.copies WHERE owner_name LIKE 'rehearsal%%'"
                    .formatted(it.targetSchema, it.ledgerSchema))
            .get(0);
    it.sourceTable("c", "n int", "1");

    for (String run : List.of("with a table to copy", "with nothing left to copy")) {
      it.targetLogin.execute("CREATE TABLE " + late + " (n int)");

      it.runWithPreflight("name: c").assertSucceeded();

      assertThat(it.workTables()).as(run).isEmpty();
    }
  }
}
