package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.postgres.Postgres;
import org.junit.jupiter.api.Test;

/** Adds a test of the schema names that SQL Server, Synapse and Fabric reserve. */
public abstract class TSqlTargetRowsContract extends TargetRowsContract {

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Test
  void publicGoesToDboAndOtherReservedSchemasAreRefused() throws Exception {
    String name = it.sourceSchema.replace("src", "t");
    it.source
        .database()
        .execute(
            "CREATE TABLE public." + name + " AS SELECT 1 AS id",
            "CREATE SCHEMA IF NOT EXISTS guest",
            "CREATE TABLE guest." + name + " AS SELECT 1 AS id");

    runIntoTheSourcesSchema("public", "name: " + name).assertSucceeded();
    assertThat(it.targetQuery("SELECT id FROM dbo." + name)).containsExactly("1");
    runIntoTheSourcesSchema("guest", "name: " + name)
        .assertFailed(Reason.InvalidSpec, "reserves the name guest", "target.schema");
  }
}
