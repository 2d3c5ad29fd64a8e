package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.TSqlTargetRowsContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class SqlServerTargetRowsTest extends TSqlTargetRowsContract {
  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Test
  void aSequenceOfPublicGoesToDboWithItsTable() throws Exception {
    String name = it.sourceSchema.replace("src", "q");
    it.source
        .database()
        .execute(
            "CREATE SEQUENCE public.%s_no START 70".formatted(name),
            "CREATE TABLE public.%1$s (id int DEFAULT nextval('public.%1$s_no'))".formatted(name));

    runIntoTheSourcesSchema("public", "name: " + name).assertSucceeded();

    assertThat(it.targetQuery("SELECT NEXT VALUE FOR dbo." + name + "_no")).containsExactly("70");
  }

  @Test
  void aConstantDefaultIsLostOnlyWhereARowHasAnotherValue() {
    it.sourceTable("t", "id int", "2");
    it.targetTable("t", "id int, same int DEFAULT 0, edited int DEFAULT 0", "1, 0, 5");
    it.mode = "Replace";

    assertThat(it.run(T).assertFailed(Reason.TargetIncompatible, "column edited").err())
        .doesNotContain("column same");
  }
}
