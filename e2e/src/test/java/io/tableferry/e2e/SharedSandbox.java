package io.tableferry.e2e;

import com.google.common.base.Suppliers;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One sandbox for the whole test run. Its logs stay under e2e/target. */
final class SharedSandbox {
  /** A test's worker ends before the optimising compiler has paid for itself. */
  private static final Map<String, String> QUICK_WORKERS =
      Map.of("TABLEFERRY_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=4");

  private static final Supplier<CompletableFuture<Sandbox>> STARTED =
      Suppliers.memoize(() -> CompletableFuture.supplyAsync(SharedSandbox::start));

  private SharedSandbox() {}

  /** If it did not start, every test fails with the cause, and none starts it again. */
  static Sandbox get() {
    return STARTED.get().join();
  }

  private static Sandbox start() {
    try {
      Sandbox sandbox =
          Sandbox.start(
              Files.createTempDirectory(Sandbox.ROOT.resolve("e2e/target"), "sandbox-"),
              QUICK_WORKERS);
      Runtime.getRuntime().addShutdownHook(new Thread(sandbox::close));
      archiveClassesOfAPod(sandbox);
      return sandbox;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Makes the class-data archive with which every later pod starts sooner. A rehearsal loads nearly
   * all that they need in one pod: the driver, TLS, planning, copying and verification.
   */
  private static void archiveClassesOfAPod(Sandbox sandbox) throws IOException {
    Path archive = Sandbox.DIST.resolve("classes.jsa");
    Files.deleteIfExists(archive);
    Path unfinished = Sandbox.DIST.resolve("unfinished.jsa");
    Database source = PostgresServer.shared().newDatabase();
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, name text)", "INSERT INTO t VALUES (1, 'a')");
    Namespace namespace = new Namespace(sandbox);
    namespace.create();
    namespace.runNoProbes();
    Map<String, String> archiving =
        Map.of("name", "TABLEFERRY_JAVA_OPTS", "value", "-XX:ArchiveClassesAtExit=" + unfinished);
    namespace.apply(
        new RuntimeManifest()
            .with("source", source)
            .with("target", PostgresServer.shared().newDatabase())
            .withWorker(Map.of("env", List.of(archiving)))
            .all());
    namespace.migrate("sampleRows: 1, tables: [{schema: public, name: t}]");
    namespace.awaitReason("Tried");
    Files.move(unfinished, archive);
    namespace.checkAndStop();
  }
}
