package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.engine.db2.Db2;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * With more than four workers, a verify step splits the reading back among them. Otherwise the
 * publish step reads everything.
 */
@Tag("slow")
class SpreadVerificationTest {
  private static final String TABLE =
      "name: t, partitioning: {column: n, count: 6, lowerBound: -299, upperBound: 300}";
  @TempDir Path folder;

  private Scenario between(TestServer source, TestServer target) {
    Scenario it = new Scenario(source, target, folder);
    it.spec.put("parallelism", "5");
    it.sourceTable(
        "t",
        source.quote("n") + " int, " + source.quote("v") + " int",
        Stream.concat(Stream.of("NULL"), Scenario.numbers(-299, 300).stream())
            .map(n -> n + ", 1")
            .toList());
    return it;
  }

  private static CompletableFuture<Outcome> start(Scenario it) {
    String manifest = it.manifest(TABLE).toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
  }

  @Test
  void eachWorkerReadsOneSliceBackAndThePublisherNone() throws Exception {
    Scenario it = between(Postgres.SERVER, SqlServer.standIn());
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());

      assertThat(it.run(TABLE).assertSucceeded().out()).contains("601 rows, checksum verified");

      assertThat(proxy.timesSent("SELECT [n], [v] FROM")).isEqualTo(5);
      IntStream.range(0, 5)
          .forEach(slice -> assertThat(proxy.timesSent("% 5 = " + slice)).isEqualTo(1));
    }
  }

  @Test
  void aTableWithoutIntegersIsReadBackInSlicesToo() throws Exception {
    Scenario it = new Scenario(Postgres.SERVER, SqlServer.standIn(), folder);
    it.spec.put("parallelism", "5");
    it.sourceTable(
        "t",
        "n numeric(9, 2), k text(9), note text",
        Stream.concat(Stream.of("NULL"), Scenario.numbers(-299, 300).stream())
            .map(n -> n + ", 'key', 'of any length'")
            .toList());
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());

      assertThat(it.run(TABLE).assertSucceeded().out()).contains("601 rows, checksum verified");

      assertThat(proxy.timesSent("WHERE (CHECKSUM([n], [k]) %")).isEqualTo(5);
      assertThat(proxy.timesSent("SELECT [n], ")).isEqualTo(5);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "% 5 = 3 | UPDATE %s SET v = 2",
        "SELECT COUNT_BIG(*) FROM [dst | INSERT INTO %s VALUES (7, 7)"
      })
  void aWorkTableThatDiffersIsNotPublished(String moment, String tampering) throws Exception {
    Scenario it = between(Postgres.SERVER, SqlServer.standIn());
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      Hold hold = proxy.holdRequest(moment, 0);
      CompletableFuture<Outcome> run = start(it);
      hold.awaitReached();
      it.target.database().execute(tampering.replace("%s", it.workTables().get(0)));
      hold.release();

      run.get().assertFailed(Reason.VerificationFailed);
      assertThat(it.targetTables()).doesNotContain("t");
    }
  }

  @Test
  void aSourceWithoutSnapshotsIsReadAgainInPartsAndAChangeIsFound() throws Exception {
    Scenario it = between(Db2.SERVER, Postgres.SERVER);
    try (FaultProxy proxy = new FaultProxy(it.targetLogin)) {
      it.targetLogin = it.targetLogin.withUrl(proxy.url());
      Hold readBack = proxy.holdRequest("COPY (SELECT \"n\"", 0);
      CompletableFuture<Outcome> run = start(it);
      readBack.awaitReached();
      // The first partition's worker is paused before its second read of the source.
      it.source
          .database()
          .execute("UPDATE " + it.inSource("t") + " SET \"v\" = 2 WHERE \"n\" = -299");
      readBack.release();
      run.get().assertFailed(Reason.SourceChanging);

      assertThat(it.run(TABLE).assertSucceeded().out()).contains("consistency Unchanged");
      assertThat(it.targetRows("t")).hasSize(601).contains("-299|2");
      assertThat(
              it.targetQuery(
                  "SELECT sum(json_array_length(share -> 'unchanged')) FROM %s.units, json_array_elements(members::json -> 'shares') share WHERE share ->> 'epoch' = '2'"
                      .formatted(it.ledgerSchema)))
          .containsExactly("6");
    }
  }
}
