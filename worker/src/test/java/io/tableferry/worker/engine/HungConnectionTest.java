package io.tableferry.worker.engine;

import static io.tableferry.testkit.FaultPoints.POSTGRES_LOAD;
import static io.tableferry.testkit.FaultPoints.POSTGRES_READ;
import static io.tableferry.testkit.FaultPoints.SQL_SERVER_LOAD;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A proxy that goes silent keeps both of its sockets open, so only a timeout ends these waits. */
@Tag("slow")
class HungConnectionTest {
  @TempDir Path folder;

  /** More than the sockets' buffers take. */
  private Scenario largeCopyInto(TestServer target) {
    Scenario it = new Scenario(Postgres.SERVER, target, folder);
    it.sourceTable("t", "id int NOT NULL, body text");
    it.source
        .database()
        .execute(
            "INSERT INTO %s SELECT n, repeat(md5(n::text), 4000) FROM generate_series(1, 120) n"
                .formatted(it.inSource("t")));
    return it;
  }

  private static Outcome run(Scenario it, String timeouts, String table) throws IOException {
    Path file = it.manifest(table);
    Files.writeString(
        file,
        Files.readString(file)
            .replaceAll("secretName: (from|to)", "$0, timeouts: {" + timeouts + "}"));
    return Outcome.ofCli("run", "-f", file.toString()).assertSucceeded();
  }

  @Test
  void aStalledReadAndAStalledWriteOfPostgresAreTriedAgain() throws Exception {
    Scenario it = largeCopyInto(Postgres.SERVER);
    try (FaultProxy source = new FaultProxy(it.sourceLogin);
        FaultProxy target = new FaultProxy(it.targetLogin)) {
      it.sourceLogin = it.sourceLogin.withUrl(source.url());
      it.targetLogin = it.targetLogin.withUrl(target.url());
      source.holdReply(POSTGRES_READ, 0, 100_000);

      assertThat(run(it, "stallSeconds: 1", "name: t").out())
          .contains("connection from: nothing moved for");

      it.spec.put("runId", "again");
      it.mode = "Replace";
      target.holdRequest(POSTGRES_LOAD, 1);
      assertThat(run(it, "stallSeconds: 1", "name: t").out())
          .contains("connection to: nothing moved for");
    }
    assertThat(it.targetQuery("SELECT count(*) FROM " + it.inTarget("t"))).containsExactly("120");
  }

  @Test
  void soAreABulkLoadAndAStatementOfSqlServer() throws Exception {
    Scenario it = largeCopyInto(SqlServer.standIn());
    try (FaultProxy target = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(target.url());
      target.holdRequest("CREATE SCHEMA [", 0);
      target.holdRequest(SQL_SERVER_LOAD, 1);

      assertThat(run(it, "stallSeconds: 2, statementSeconds: 4", "name: t").out())
          .contains(
              "connection to: a statement got no answer for 4 s",
              "connection to: nothing moved for");
    }
    assertThat(it.targetQuery("SELECT count(*) FROM " + it.inTarget("t"))).containsExactly("120");
  }

  @Test
  void aLongStatementIsNoStall() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    it.sourceTable("t", "id int", "1");
    it.targetTable("other", "id serial");
    String counter = "'" + it.targetSchema + ".other_id_seq'";
    it.targetOptions = ", preSql: [\"SELECT nextval(" + counter + "), pg_sleep(3)\"]";

    run(it, "stallSeconds: 2", "name: t");

    assertThat(it.targetQuery("SELECT nextval(" + counter + ")"))
        .as("it ran once")
        .containsExactly("2");
  }

  @Test
  void stalledRequestsToStorageAreSentAgain() throws Exception {
    byte[] content = new byte[3 << 20];
    new Random(1).nextBytes(content);
    try (FaultProxy proxy = new FaultProxy(Azurite.shared().newContainer())) {
      ConnectionSpec lake =
          new ObjectMapper()
              .convertValue(
                  Map.of(
                      "name",
                      "lake",
                      "type",
                      "AzureBlob",
                      "url",
                      proxy.url(),
                      "secretName",
                      "lake",
                      "timeouts",
                      Map.of("stallSeconds", 2)),
                  ConnectionSpec.class);
      FileStore store =
          FileStore.open(
              lake,
              (secret, key) ->
                  Optional.of(Azurite.shared().accountKey())
                      .filter(value -> key.equals("accountKey")));
      FaultProxy.Hold upload = proxy.holdRequest("PUT ", 0);
      store.createIfAbsent("a/file", content);
      StoredFile file = store.find("a/file").orElseThrow();

      FaultProxy.Hold download = proxy.holdReply("GET ", 0, 100_000);
      ByteBuffer read = ByteBuffer.allocate(content.length);
      store.read(file, 0, read);

      assertThat(List.of(upload.reached(), download.reached())).containsOnly(true);
      assertThat(read.array()).isEqualTo(content);
    }
  }
}
