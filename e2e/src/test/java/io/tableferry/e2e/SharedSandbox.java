package io.tableferry.e2e;

import com.google.common.base.Suppliers;
import io.tableferry.testkit.cluster.Command;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One sandbox for the whole test run. Its logs stay under e2e/target. */
final class SharedSandbox {
  /** A test's worker ends before the optimising compiler has paid for itself. */
  private static final Map<String, String> QUICK_WORKERS =
      Map.of("TABLEFERRY_JAVA_OPTS", "-XX:TieredStopAtLevel=1");

  private static final Supplier<CompletableFuture<Sandbox>> STARTED =
      Suppliers.memoize(() -> CompletableFuture.supplyAsync(SharedSandbox::start));

  private SharedSandbox() {}

  /** If it did not start, every test fails with the cause, and none starts it again. */
  static Sandbox get() {
    return STARTED.get().join();
  }

  private static Sandbox start() {
    // The class-data archive that this makes shortens the start of every pod.
    Command.run("", List.of(Sandbox.DIST.resolve("bin/tableferry-warm-up").toString())).orThrow();
    try {
      Sandbox sandbox =
          Sandbox.start(
              Files.createTempDirectory(Sandbox.ROOT.resolve("e2e/target"), "sandbox-"),
              QUICK_WORKERS);
      Runtime.getRuntime().addShutdownHook(new Thread(sandbox::close));
      return sandbox;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
