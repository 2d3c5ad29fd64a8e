package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.SchemaChangeContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class SqlServerSchemaChangeTest extends SchemaChangeContract {
  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Test
  void recreateRetypesAColumnButPlanningRefusesAKey() {
    policy("Recreate");
    alterSource("ALTER id TYPE bigint, ALTER name TYPE int USING 3, DROP old");
    runNow()
        .assertFailed(
            Reason.SchemaChanged, "cannot change column id while its primary key uses it");
    assertThat(it.targetRows("t")).containsExactly("1|a|7");

    runNow("name: t, columns: [{name: id, targetType: int}]").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|3");
  }

  @Test
  void planningNamesTheIndexOfADroppedColumn() {
    policy("Recreate");
    target().database().execute("CREATE INDEX by_old ON " + it.inTarget("t") + " (old)");
    alterSource("DROP old");
    runNow()
        .assertFailed(Reason.SchemaChanged, "cannot lose column old while index by_old uses it");
  }

  @Test
  void aCreatedFilteredIndexGivesWayToChangesOfItsColumns() {
    policy("Recreate");
    CreatedTables tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TABLE $.f (id int NOT NULL, n int, gone int)",
        "INSERT INTO $.f VALUES (1, 1, 1)",
        "CREATE UNIQUE INDEX by_n ON $.f (id) WHERE n > 0",
        "CREATE INDEX by_gone ON $.f (id) WHERE gone > 0");
    runNow("name: f").assertSucceeded();
    tables.inSource("ALTER TABLE $.f ALTER n TYPE bigint, DROP gone");

    runNow("name: f").assertSucceeded();
    assertThat(tables.indexes("f")).containsExactly("by_n");
    tables.accept("INSERT INTO $.f VALUES (1, 0)");
    tables.refuse("INSERT INTO $.f VALUES (1, 5000000000)");
  }

  @Test
  void aWiderColumnKeepsItsCollation() {
    policy("AddColumns");
    it.sourceTable("greek", "s varchar(5)", "'αβγ'");
    target()
        .database()
        .execute(
            "CREATE TABLE "
                + it.inTarget("greek")
                + " (s nvarchar(10) COLLATE Latin1_General_100_BIN2)");
    runNow("name: greek").assertSucceeded();
    source()
        .database()
        .execute("ALTER TABLE " + it.inSource("greek") + " ALTER s TYPE varchar(40)");
    runNow("name: greek").assertSucceeded();
    assertThat(
            it.targetQuery(
                "SELECT max_length, collation_name FROM sys.columns WHERE object_id = OBJECT_ID('"
                    + it.inTarget("greek")
                    + "')"))
        .containsExactly("160|Latin1_General_100_BIN2");
  }
}
