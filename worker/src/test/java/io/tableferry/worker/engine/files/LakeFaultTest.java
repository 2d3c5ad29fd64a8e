package io.tableferry.worker.engine.files;

import static io.tableferry.worker.TestMain.TIMINGS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.Verify;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PointInTime;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.FaultProxy;
import io.tableferry.worker.commands.Steps;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Losses;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class LakeFaultTest {
  private static final String T = "name: t, partitioning: {column: id, count: 2}";
  private static final Set<String> WRITES =
      Set.of("createIfAbsent", "moveIfAbsent", "renameFolder", "delete", "deleteAll");

  @TempDir Path scratch;
  private Lake lake;
  private int version;

  private interface Action {
    void run() throws Exception;
  }

  private void start(Lake.Kind kind) throws IOException {
    lake = new Lake(kind, scratch);
    lake.scenario.sourceTable("t", "id int primary key, v int", "1, 0", "9, 0");
    lake.scenario.spec.put("consistency", "Frozen");
  }

  /** Changes the source, and returns its rows. */
  private List<String> next(String mode) {
    version++;
    lake.scenario
        .source
        .database()
        .execute("UPDATE " + lake.scenario.inSource("t") + " SET v = " + version);
    lake.again(mode);
    return List.of("1|" + version, "9|" + version);
  }

  /** Runs the steps before the publish, each partition so many times at once. */
  private TableCopy stage(int times) throws Exception {
    Migration migration =
        Migration.resolve(
            "default",
            "test",
            spec("TableMigration", TableMigrationSpec.class),
            spec("IntegrationRuntime", IntegrationRuntimeSpec.class));
    Database login = lake.scenario.sourceLogin;
    Map<String, String> from = Map.of("username", login.username(), "password", login.password());
    Secrets secrets =
        (name, key) -> Optional.ofNullable((name.equals("from") ? from : lake.secret).get(key));
    RunPlan plan =
        Steps.run(new Task(migration, Step.PLAN, 0), secrets, TIMINGS, tally -> {}).plan();
    Step copy = new Step(Step.Kind.Copy, plan.id(), 0);
    for (int index = 0; index < plan.units().get(0).indexes(); index++) {
      Task task = new Task(migration, copy, index);
      assertThat(atOnce(times, () -> Steps.run(task, secrets, TIMINGS, tally -> {})))
          .allMatch(report -> report.failure() == null);
    }
    return ledger(lake.store()).units().unit(copy).copies().get(0);
  }

  private <S> S spec(String kind, Class<S> type) throws IOException {
    ObjectMapper yaml = new com.fasterxml.jackson.dataformat.yaml.YAMLMapper();
    for (JsonNode document :
        yaml.readerFor(JsonNode.class).<JsonNode>readValues(lake.manifest(T).toFile()).readAll()) {
      if (document.get("kind").asText().equals(kind)) {
        return yaml.treeToValue(document.get("spec"), type);
      }
    }
    throw new AssertionError(kind);
  }

  private static <R> List<R> atOnce(int times, Callable<R> work) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<R> results = new ArrayList<>();
      for (Future<R> result : threads.invokeAll(Collections.nCopies(times, work))) {
        results.add(result.get());
      }
      return results;
    } finally {
      threads.shutdown();
    }
  }

  private static FileLedger ledger(FileStore store) {
    return new FileLedger(store, "_tableferry/");
  }

  /**
   * Publishes a staged copy, and stands still before one of its writes while something else
   * happens. False if it has fewer.
   */
  private boolean publishPausing(TableCopy copy, int write, Action meanwhile) throws Exception {
    FileStore store = lake.store();
    AtomicInteger writes = new AtomicInteger();
    FileStore pausing =
        (FileStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {FileStore.class, FileStore.FolderRenamer.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals("folderRenamer")) {
                    return store.folderRenamer().map(renamer -> proxy);
                  }

                  if (WRITES.contains(method.getName()) && writes.getAndIncrement() == write) {
                    meanwhile.run();
                  }
                  try {
                    return method.invoke(store, arguments);
                  } catch (InvocationTargetException e) {
                    throw e.getCause();
                  }
                });
    StagedFiles staged = StagedFiles.toKeep(store, "_tableferry/staged/" + copy.plan().nonce());
    TableCopy verified =
        copy.verified(
            new VerificationResult(
                Verify.Count,
                Checksum.counted(2),
                Losses.NONE,
                PointInTime.at(Guarantee.Frozen, "2030-01-01T00:00:00Z"),
                copy.plan().target(),
                "",
                "",
                null,
                null,
                null,
                null,
                null));
    FolderPublisher publisher = new FolderPublisher(pausing, ledger(pausing));
    FolderSwap swap =
        publisher.prepare(
            copy,
            staged.folder(),
            staged.claimedFiles(),
            TableFolder.of(store, copy.plan().target()).files());
    try {
      ledger(pausing).commit(verified, swap);
      publisher.rollForward(verified, swap);
    } catch (MigrationException e) {
      assertThat(e).hasMessage(Ledger.lostRace().getMessage());
    }
    return writes.get() > write;
  }

  /** Empty if a reader fails. */
  private Optional<List<String>> seen() throws IOException {
    try {
      return Optional.of(lake.rows("t"));
    } catch (IllegalStateException e) {
      assertThat(e).hasMessageFindingMatch("tableferry-incomplete|No files found");
      return Optional.empty();
    }
  }

  /**
   * Until it wakes, a frozen publisher is the same as a killed one. Azurite, being slow, takes
   * every second write.
   */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"Directory, Create", "Directory, Replace", "AzureBlob, Replace"})
  void aPublisherThatStopsAtAnyWriteIsSucceededAndWakesHarmlessly(Lake.Kind kind, String mode)
      throws Exception {
    start(kind);
    AtomicReference<List<String>> live = new AtomicReference<>(next("Create"));
    lake.run(T).assertSucceeded();
    int write = 0;
    for (boolean paused = true; paused; write += kind == Lake.Kind.Directory ? 1 : 2) {
      if (mode.equals("Create")) {
        lake.store().deleteAll("s/");
      }
      List<String> old = live.get();
      List<String> fresh = next(mode);
      live.set(fresh);
      paused =
          publishPausing(
              stage(1),
              write,
              () -> {
                seen().ifPresent(rows -> assertThat(rows).isIn(old, fresh));
                lake.run(T).assertSucceeded();
                assertThat(lake.rows("t")).isEqualTo(fresh);
                live.set(next("Replace"));
                lake.run(T).assertSucceeded();
              });
      assertThat(lake.rows("t")).isEqualTo(live.get());
      lake.assertNothingLeft();
    }
    assertThat(write).isGreaterThan(mode.equals("Create") ? 6 : 13);
  }

  @Test
  void aKilledAppendIsFinishedOnce() throws Exception {
    start(Lake.Kind.AzureBlob);
    lake.run(T).assertSucceeded();
    next("Append");
    try (FaultProxy proxy = new FaultProxy(lake.url)) {
      lake.route = proxy.url();
      FaultProxy.Hold hold =
          proxy.holdRequest("PUT " + URI.create(lake.url).getPath() + "s%2Ft%2Fpart-00001", 0);
      try (CliProcess process =
          new CliProcess(List.of(), "run", "-f", lake.manifest(T).toString())) {
        hold.awaitReached();
        process.kill();
        hold.cut();
      }
    }
    lake.route = lake.url;
    assertThat(seen()).isEmpty();
    assertThat(lake.cli("plan", T).out()).contains("was interrupted");
    lake.run(T).assertSucceeded();
    assertThat(lake.rows("t")).containsExactly("1|0", "1|1", "9|0", "9|1");
    lake.assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource
  void partitionsAndRunsThatHappenTwiceCountOnce(Lake.Kind kind) throws Exception {
    start(kind);
    List<String> all = new ArrayList<>(next("Append"));
    stage(3);
    for (String mode : List.of("Append", "Replace", "Append")) {
      for (Outcome outcome : atOnce(2, () -> lake.run(T))) {
        outcome.assertSucceeded();
      }
      assertThat(lake.rows("t")).containsExactlyInAnyOrderElementsOf(all);
      lake.assertNothingLeft();
      if (mode.equals("Replace")) {
        all.clear();
      }
      all.addAll(next(mode));
    }
  }

  @Test
  void stagedFilesThatAreChangedOrLostNeverReachTheTable() throws Exception {
    start(Lake.Kind.Directory);
    lake.run(T).assertSucceeded();
    List<String> old = lake.rows("t");
    List<String> fresh = next("Replace");
    stage(1);
    lake.putQuery(stagedFile(), "SELECT 1 AS id, 77 AS v");
    lake.run(T).assertFailed(Reason.VerificationFailed, "differ");
    stage(1);
    lake.put(stagedFile(), new byte[20]);
    lake.run(T).assertFailed(Reason.VerificationFailed, "damaged");
    assertThat(publishPausing(stage(1), 3, () -> lake.delete(stagedFile()))).isTrue();
    assertThat(lake.rows("t")).isEqualTo(old);
    lake.run(T).assertSucceeded();
    assertThat(lake.rows("t")).isEqualTo(fresh);
    lake.assertNothingLeft();
  }

  private String stagedFile() throws IOException {
    return lake.files("_tableferry/staged/").stream()
        .filter(name -> name.contains("/rows-000001"))
        .findFirst()
        .orElseThrow();
  }
}
