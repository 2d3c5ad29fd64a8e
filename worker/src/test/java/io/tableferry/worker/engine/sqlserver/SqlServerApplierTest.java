package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.tsql.OnPremises;
import io.tableferry.worker.contract.DirectApplierContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.model.TableName;
import java.util.List;
import org.junit.jupiter.api.Test;

class SqlServerApplierTest extends DirectApplierContract {
  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Override
  protected String identity() {
    return "int IDENTITY";
  }

  @Override
  protected String twiceN() {
    return "AS 2 * n";
  }

  @Override
  protected String caseBlindText() {
    return "nvarchar(6) COLLATE SQL_Latin1_General_CP1_CI_AS";
  }

  @Override
  protected void addTrigger() {
    onTarget(
        "CREATE TRIGGER $.meddle ON $.t AFTER INSERT, DELETE AS INSERT INTO $.audit VALUES (1)");
  }

  @Test
  void consistencyAcrossTablesNeedsReadersThatDoNotLock() {
    it.targetLogin = TdsServer.shared().newDatabase(new OnPremises());
    assertThat(replica().problems()).isEmpty();
    it.spec.put("sync", "{mode: Continuous, transactionConsistency: true}");
    assertThat(replica().problems())
        .singleElement()
        .asString()
        .contains("SET READ_COMMITTED_SNAPSHOT ON");
    it.targetLogin = SqlServer.standIn().database();
    assertThat(replica().problems()).isEmpty();
  }

  @Test
  void aMaskIsAProblemToWhoeverWouldReadIt() {
    Database owner = TdsServer.shared().newDatabase(new OnPremises());
    it.targetLogin = owner;
    it.sourceTable("t", "id int PRIMARY KEY, mail text(20)", "1, 'true'");
    owner.execute(
        "CREATE SCHEMA " + it.targetSchema,
        "CREATE TABLE "
            + it.inTarget("t")
            + " (id int PRIMARY KEY, mail nvarchar(20) MASKED WITH (FUNCTION = 'default()'))");
    publish("t");
    assertThat(problems(replica(), "t")).isEmpty();

    it.targetLogin =
        TdsServer.shared().newReader(owner, "VIEW DEFINITION", "INSERT", "DELETE", "UNMASK");
    assertThat(problems(replica(), "t")).isEmpty();
    TableName table = copy("t").plan().target();
    List<String> unmasked = ((SqlServerApplier) replica()).definition(table);
    it.targetLogin = TdsServer.shared().newReader(owner, "VIEW DEFINITION", "INSERT", "DELETE");
    assertThat(problems(replica(), "t"))
        .singleElement()
        .asString()
        .contains("masks column mail", "GRANT UNMASK TO [reader]");
    assertThat(((SqlServerApplier) replica()).definition(table))
        .as("what each batch looks at")
        .isNotEqualTo(unmasked);
  }
}
