package io.tableferry.worker.engine.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.TargetContract;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.files.FileScenario;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FabricTargetTest extends TargetContract {
  @Override
  protected TestServer target() {
    return Warehouse.SERVER;
  }

  @Test
  void namesKeepTheirCase() {
    it.sourceTable("t", "a int, \"A\" int", "1, 2");
    it.sourceTable("T", "a int", "3");
    it.run("name: '*'").assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|2");
    assertThat(it.targetRows("T")).containsExactly("3");
  }

  @Test
  void planningRefusesWhatAWarehouseLacks() {
    it.sourceTable("t", "s text(5)", "'x'");
    it.run("name: t, targetName: a/b")
        .assertFailed(Reason.TargetIncompatible, "a/b", "must not contain / or");
    for (String type :
        List.of("nvarchar(5)", "datetime2", "varchar(5) COLLATE Latin1_General_CI_AS")) {
      assertThat(it.run("name: t, columns: [{name: s, targetType: '" + type + "'}]").err())
          .contains(type);
    }
    for (String method : List.of("BulkInsert", "PolyBase", "Ctas")) {
      it.targetOptions = ", method: " + method;
      assertThat(it.run("name: t").err()).contains("cannot be loaded by " + method);
    }
    assertThat(target().tables(it.ledgerSchema)).isEmpty();
  }

  @Test
  void rightsThatOnlyThePublishUsesAreAskedForAtPlanning() {
    it.sourceTable("t", "n int", "1");
    it.targetTable("t", "n int");
    it.mode = "Replace";
    assumeTrue(target().equals(Warehouse.STAND_IN), "needs a new user of the stand-in");
    it.targetLogin = TdsServer.shared().newReader(target().database(), "ALTER", "INSERT");
    assertThat(Outcome.ofCli("plan", "-f", it.manifest("name: t").toString()).out())
        .contains("PermissionDenied", "lacks DELETE ON OBJECT::");
  }

  @Test
  void aRefusedIdentityIsToldOfTheRoleAndTheTenantSetting() {
    it.sourceTable("t", "n int", "1");
    it.targetLogin = Warehouse.STAND_IN.database();
    Runnable admit = TdsServer.shared().failLogins(it.targetLogin, 18456);
    try {
      it.run("name: t")
          .assertFailed(Reason.AuthenticationFailed, "workspace role", "can use Fabric APIs");
    } finally {
      admit.run();
    }
  }

  @Test
  void textIsMeasuredInBytesAndCutBetweenCharacters() {
    it.sourceTable("t", "s text(3)", "'a🙂🙂'");
    it.run("name: t, columns: [{name: s, targetType: varchar(8)}]")
        .assertFailed(Reason.ValueDoesNotFit, "8 bytes");
    it.run("name: t, columns: [{name: s, targetType: varchar(8), allow: [Truncate]}]")
        .assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("a🙂");

    it.sourceTable("large", "s text", "repeat('é', 8000001)");
    it.run("name: large").assertFailed(Reason.ValueDoesNotFit, "16000000 bytes");
  }

  @Test
  void parquetIsLoadedInPlace(@TempDir Path scratch) throws Exception {
    FileScenario files = new FileScenario(Warehouse.STAND_IN, scratch).inBlobStorage();
    files.putParquet(
        "t.parquet",
        "SELECT 1 AS \"Trip ID\", 'é' AS s, 1.5::DECIMAL(9,2) AS fare, TIMESTAMP_MS '2020-01-02 03:04:05.678' AS at",
        "");
    String table = "name: t, files: {path: t.parquet}";
    assertThat(files.cli("plan", table).assertSucceeded().out())
        .contains("reads the files in place");
    files.run(table).assertSucceeded();
    assertThat(files.it.targetRows("t")).containsExactly("1|é|1.50|2020-01-02 03:04:05.678");

    // These columns need no conversion, so there is no landing table.
    files.putParquet("u.parquet", "SELECT 1 AS \"Trip ID\", 1.5::DECIMAL(9,2) AS fare", "");
    try (FaultProxy proxy = new FaultProxy(files.it.targetLogin)) {
      files.it.targetLogin = files.it.targetLogin.withUrl(proxy.url());
      files.run("name: u, files: {path: u.parquet}").assertSucceeded();
      assertThat(proxy.timesSent("COPY INTO [" + files.it.targetSchema + "]")).isEqualTo(1);
    }
    assertThat(files.it.targetRows("u")).containsExactly("1|1.50");
  }

  @Test
  void aWarehouseAndAnotherServerAreNotTakenForEachOther() {
    it.sourceTable("t", "n int", "1");
    Database warehouse = Warehouse.STAND_IN.database();
    it.targetLogin = warehouse.withUrl(TdsServer.shared().newDatabase().url());
    it.run("name: t").assertFailed(Reason.InvalidSpec, "not a Fabric warehouse");
    it.targetLogin = new Database("Fabric", warehouse.url(), "user", "password");
    assertThat(it.run("name: t").err()).contains("Fabric", "auth");
  }

  @Test
  void anIdentityIsLeftToTheWarehouseAndAMaskIsRefused() {
    it.sourceTable("t", "id bigint, n int", "7, 1");
    it.targetTable("t", "id bigint IDENTITY, n int");
    it.targetTable("masked", "id bigint, n int MASKED WITH (FUNCTION = 'default()')");
    it.run("name: t, targetName: masked")
        .assertFailed(Reason.TargetIncompatible, "masked column n");
    it.run("name: t").assertFailed(Reason.TargetIncompatible, "IDENTITY");
    it.run("name: t, columns: [{name: id, omit: true}]").assertSucceeded();
    assertThat(it.targetQuery("SELECT n FROM " + it.inTarget("t") + " WHERE id IS NOT NULL"))
        .containsExactly("1");
  }
}
