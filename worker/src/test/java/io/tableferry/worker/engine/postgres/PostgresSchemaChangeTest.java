package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.SchemaChangeContract;
import io.tableferry.worker.contract.TestServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresSchemaChangeTest extends SchemaChangeContract {
  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void recreateIsAllOrNothingAndKeepsKeysAndGrants() {
    policy("Recreate");
    String table = it.inTarget("t");
    target()
        .database()
        .execute(
            "GRANT SELECT ON " + table + " TO PUBLIC",
            "ALTER TABLE "
                + table
                + " ADD CONSTRAINT small CHECK (id < 2), ALTER name TYPE varchar(5) COLLATE \"C\"");
    alterSource(
        "ALTER id TYPE bigint USING 2, ALTER name TYPE varchar(2), ALTER old TYPE date USING '2020-01-02'");

    runNow().assertFailed(Reason.ValueDoesNotFit, "small");
    assertThat(it.targetRows("t")).containsExactly("1|a|7");

    target().database().execute("ALTER TABLE " + table + " DROP CONSTRAINT small");
    runNow().assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("2|a|2020-01-02");
    assertThat(
            it.targetQuery(
                "SELECT has_table_privilege('public', '%1$s', 'SELECT'), (SELECT count(*) FROM pg_index WHERE indrelid = '%1$s'::regclass), pg_collation_for(name) FROM %1$s"
                    .formatted(table)))
        .containsExactly("t|1|\"C\"");
  }

  @Test
  void anIncrementalTableIsCopiedInFullOnceAndAnAppendIgnoresWhatIsOmitted() {
    String incremental = "name: t, incremental: {column: id}";
    policy("Recreate");
    source().insert(it.inSource("t"), List.of("2, 'b', 8"));
    runNow(incremental).assertSucceeded();
    source().insert(it.inSource("t"), List.of("3, 'c', 9"));
    runNow(incremental).assertSucceeded();
    alterSource("DROP old, ADD extra int DEFAULT 5");
    assertThat(runNow(incremental).assertSucceeded().out()).contains("rows must be copied again");
    assertThat(runNow(incremental).assertSucceeded().out())
        .doesNotContain("rows must be copied again");
    assertThat(it.targetRows("t")).containsExactlyInAnyOrder("1|a|5", "2|b|5", "3|c|5");

    it.mode = "Append";
    String appended = incremental + ", targetName: log, columns: [{name: name, omit: true}]";
    runNow(appended).assertSucceeded();
    alterSource("ALTER name TYPE text");
    source().insert(it.inSource("t"), List.of("4, 'd', 6"));
    runNow(appended).assertSucceeded();
    assertThat(it.targetRows("log")).containsExactlyInAnyOrder("1|5", "2|5", "3|5", "4|6");
  }

  @Test
  void aGeneratedColumnOfTheUsersIsNotDroppedWithTheOneThatItReads() {
    policy("Recreate");
    target()
        .database()
        .execute(
            "ALTER TABLE "
                + it.inTarget("t")
                + " ADD twice int GENERATED ALWAYS AS (old * 2) STORED");
    alterSource("DROP old");
    runNow().assertFailed(Reason.SchemaChanged, "twice");
    assertThat(it.targetRows("t")).containsExactly("1|a|7|14");
  }

  @Test
  void aCreatedExpressionIndexGivesWayToAnotherType() {
    policy("Recreate");
    CreatedTables tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TABLE $.f (s text, wide varchar(5) COLLATE \"C\")",
        "CREATE INDEX by_s ON $.f (lower(s))",
        "CREATE INDEX by_wide ON $.f (lower(wide))");
    runNow("name: f").assertSucceeded();
    tables.inSource(
        "DROP INDEX $.by_s",
        "ALTER TABLE $.f ALTER s TYPE int USING 1, ALTER wide TYPE varchar(9)");

    runNow("name: f").assertSucceeded();
    assertThat(tables.indexes("f")).containsExactly("by_wide");
  }
}
