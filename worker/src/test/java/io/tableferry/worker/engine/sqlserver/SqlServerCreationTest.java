package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.CreationContract;
import io.tableferry.worker.contract.TestServer;
import org.junit.jupiter.api.Test;

class SqlServerCreationTest extends CreationContract {
  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Test
  void keysThatDifferOnlyInTrailingSpacesAreNeverMerged() {
    it.sourceTable("t", "code varchar(5) PRIMARY KEY", "'a'", "'a '");

    it.run(ALL)
        .assertFailed(
            Reason.ValueDoesNotFit,
            "key t_pkey (code)",
            "trailing spaces",
            "create the table beforehand");
    assertThat(it.targetTables()).doesNotContain("t");
  }

  @Test
  void whatSqlServerCannotTakeIsNoted() {
    tables.inSource(
        "CREATE TABLE $.a (id int PRIMARY KEY, alias int UNIQUE, body text, wide varchar(800) NOT NULL UNIQUE, one serial, two serial)",
        "CREATE INDEX by_body ON $.a (body)",
        "CREATE TABLE $.b (x int CONSTRAINT k1 REFERENCES $.a ON DELETE CASCADE, y int CONSTRAINT k2 REFERENCES $.a ON DELETE CASCADE,"
            + " z int CONSTRAINT k3 REFERENCES $.a (alias))");

    assertThat(it.run(ALL).assertSucceeded().out())
        .contains(
            "too large for the target's [by_body]",
            ".a_two_seq: the sequence is created",
            "second path [k2]",
            "no key to point at in the target [k3]");
    assertThat(tables.indexes("a"))
        .containsExactlyInAnyOrder("a_pkey", "a_alias_key", "a_wide_key");
    assertThat(tables.foreignKeys("b")).containsExactlyInAnyOrder("k1", "k2");
  }
}
