package io.tableferry.e2e;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One sandbox for the whole test run. Its logs stay under e2e/target. */
final class SharedSandbox {
  private static final Supplier<CompletableFuture<Sandbox>> STARTED =
      Suppliers.memoize(() -> CompletableFuture.supplyAsync(SharedSandbox::start));

  private SharedSandbox() {}

  /** If it did not start, every test fails with the cause, and none starts it again. */
  static Sandbox get() {
    return STARTED.get().join();
  }

  private static Sandbox start() {
    try {
      Path folder = Files.createTempDirectory(Sandbox.ROOT.resolve("e2e/target"), "sandbox-");
      QuickWorkerImage worker = new QuickWorkerImage(folder.resolve("worker"));
      Sandbox sandbox = Sandbox.start(folder, worker.image());
      Runtime.getRuntime().addShutdownHook(new Thread(sandbox::close));
      worker.archiveClasses(sandbox);
      return sandbox;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
