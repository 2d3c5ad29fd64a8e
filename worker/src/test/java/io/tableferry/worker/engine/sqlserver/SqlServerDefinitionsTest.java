package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The keys and identities of SQL Server's tables, carried to both kinds of target. */
@Tag("slow")
class SqlServerDefinitionsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void keysIndexesAndIdentitiesAreCarriedOver(boolean toItself) {
    Scenario it =
        new Scenario(SqlServer.SERVER, toItself ? SqlServer.SERVER : Postgres.SERVER, folder);
    CreatedTables tables = new CreatedTables(it);
    tables.inSource(
        "CREATE TABLE $.acct (id int IDENTITY CONSTRAINT pk PRIMARY KEY WITH (DATA_COMPRESSION = PAGE), code nvarchar(9) CONSTRAINT uq UNIQUE, n int DEFAULT 1 CONSTRAINT positive CHECK (n > 0))",
        "SET IDENTITY_INSERT $.acct ON",
        "INSERT INTO $.acct (id, code) VALUES (4, N'ABC'), (5, NULL), (900, N'x'), (950, N'gone')",
        "DELETE FROM $.acct WHERE id = 950",
        "CREATE INDEX ix ON $.acct (n DESC) INCLUDE (code) WITH (DATA_COMPRESSION = ROW)",
        "CREATE INDEX filtered ON $.acct (n) WHERE n IS NOT NULL",
        "CREATE TABLE $.entry (code nvarchar(9) CONSTRAINT fk REFERENCES $.acct (code) ON DELETE CASCADE) WITH (DATA_COMPRESSION = ROW)",
        "CREATE INDEX ix ON $.entry (code)",
        "INSERT INTO $.entry VALUES (N'abc')");
    if (!toItself) {
      it.run("name: '*'")
          .assertFailed(
              Reason.ValueDoesNotFit, ".entry:", "foreign key fk", "values of code", "letter case");
      assertThat(it.targetTables()).isEmpty();
      tables.inSource("UPDATE $.entry SET code = N'ABC'");
    }

    String out = it.run("name: '*'").assertSucceeded().out();
    assertThat(out).doesNotContain("defaults [", "checks [", "[filtered");
    assertThat(out.contains("compression")).as("noted as not carried over").isEqualTo(!toItself);
    if (toItself) {
      String levels =
          "SELECT data_compression FROM sys.partitions WHERE object_id = OBJECT_ID('$.%s') ORDER BY index_id";
      assertThat(tables.query(levels.formatted("acct"))).containsExactly("2", "0", "1", "0");
      assertThat(tables.query(levels.formatted("entry"))).containsExactly("1", "0");
    }
    assertThat(tables.indexes("acct")).containsExactlyInAnyOrder("pk", "uq", "ix", "filtered");
    assertThat(tables.indexes("entry"))
        .singleElement()
        .asString()
        .matches(toItself ? "ix" : "ix_\\p{XDigit}{8}");
    assertThat(tables.foreignKeys("entry")).containsExactly("fk");
    tables.accept("INSERT INTO $.acct (code) VALUES ('new')", "DELETE FROM $.acct WHERE id = 4");
    tables.refuse("INSERT INTO $.acct (code) VALUES (NULL)");
    assertThat(tables.query("SELECT id FROM $.acct WHERE code = 'new'"))
        .singleElement()
        .isIn("951", "952");
    assertThat(it.targetRows("entry")).isEmpty();
  }
}
