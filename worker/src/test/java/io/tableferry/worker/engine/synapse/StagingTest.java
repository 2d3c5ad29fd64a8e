package io.tableferry.worker.engine.synapse;

import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Blob storage as a migration meets it: credentials, mistakes in its connection, and size. */
@Tag("slow")
class StagingTest extends RouteTest {
  private static final Azurite STORAGE = Azurite.shared();

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return Pool.standIn();
  }

  @BeforeEach
  void createSource() {
    it.targetOptions = ", method: CopyInto";
    it.sourceTable("t", "n int", "1");
  }

  private void useSecret(String key, String value) {
    it.staging = new TestServer.Staging(it.staging.url(), Map.of(key, value));
  }

  private void useUrl(String url) {
    it.staging = new TestServer.Staging(url, it.staging.secret());
  }

  private void assertPlanningFails(Reason reason, String words) {
    Outcome outcome = it.run("name: t").assertFailed(reason, "connection lake", words);
    it.staging
        .secret()
        .values()
        .forEach(secret -> assertThat(outcome.toString()).doesNotContain(secret));
    assertThat(outcome.toString()).doesNotContain("sig=");
    assertThat(it.targetQuery("SELECT name FROM sys.schemas"))
        .doesNotContain(it.targetSchema, it.ledgerSchema);
  }

  @Test
  void thePoolGetsASasThatOnlyReadsAndListsAndNeverTheKey() throws IOException {
    try (FaultProxy proxy = new FaultProxy(it.targetLogin.url())) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());

      it.run("name: t").assertSucceeded();

      assertThat(proxy.timesSent("&sr=c&sp=rl&sig=")).isEqualTo(1);
      assertThat(proxy.timesSent(STORAGE.accountKey())).isZero();
    }
  }

  @Test
  void aSasTokenAndAFolderServeAndOtherBlobsStay() {
    String container = it.staging.url();
    STORAGE.put(container + "/in/here/theirs", new byte[1]);
    useSecret("sasToken", "?" + STORAGE.sasToken("rwdl") + "\n");
    useUrl(container + "/in/here/");

    it.run("name: t").assertSucceeded();

    assertThat(it.targetRows("t")).containsExactly("1");
    assertThat(STORAGE.blobs(container)).containsExactly("in/here/theirs");
  }

  @Test
  void aWrongKey() {
    useSecret("accountKey", Base64.getEncoder().encodeToString(new byte[64]));
    assertPlanningFails(Reason.AuthenticationFailed, "Secret lake");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wdl", "rdl", "rwl", "rwd"})
  void aSasThatLacksAPermission(String permissions) {
    useSecret("sasToken", STORAGE.sasToken(permissions));
    assertPlanningFails(Reason.PermissionDenied, "read, write, delete and list");
  }

  @ParameterizedTest
  @CsvSource({
    "accountKey, AccountName=a;AccountKey=b, not Base64",
    "sasToken, hunter2, no SAS",
    "password, hunter2, neither"
  })
  void aSecretThatHoldsSomethingElse(String key, String value, String words) {
    useSecret(key, value);
    assertPlanningFails(Reason.SecretIncomplete, words);
  }

  @Test
  void aMissingContainer() {
    useUrl(it.staging.url() + "-missing");
    assertPlanningFails(Reason.InvalidSpec, "container does not exist");
  }

  @Test
  void storageThatIsDown() throws IOException {
    try (FaultProxy gone = new FaultProxy(it.staging.url())) {
      useUrl(gone.url());
    }
    assertPlanningFails(Reason.ConnectionFailed, "did not answer");
  }

  @Test
  void aPartitionLargerThanTheHeapIsStaged() throws Exception {
    it.sourceTable("big", "n int, b bytea");
    source()
        .database()
        .execute(
            "INSERT INTO "
                + it.inSource("big")
                + " SELECT n, int4send(n) || noise FROM generate_series(1, 1500) n, (SELECT decode(string_agg(md5(i::text), ''), 'hex') AS noise FROM generate_series(1, 6250) i) s");
    // The stand-in would take long to load it, so the run ends where the files are complete.
    try (FaultProxy proxy = new FaultProxy(it.targetLogin.url())) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      FaultProxy.Hold loading = proxy.holdRequest(WAREHOUSE_LOAD, 0);
      String manifest = it.manifest("name: big, partitioning: {count: 1}").toString();
      try (CliProcess process = new CliProcess(List.of("-Xmx96m"), "run", "-f", manifest)) {
        loading.awaitReached();
        process.kill();
      }
    }
    assertThat(STORAGE.blobs(it.staging.url())).hasSize(2);
  }
}
