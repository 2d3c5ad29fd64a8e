package io.tableferry.worker.contract;

import io.tableferry.testkit.FaultProxy;
import io.tableferry.testkit.FaultProxy.Hold;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Copies from PostgreSQL. A proxy in front of the target can pause any statement. */
public abstract class ProxiedTest extends RouteTest {
  protected FaultProxy proxy;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @BeforeEach
  protected void putProxyBetween() {
    proxy = new FaultProxy(it.targetLogin);
    it.targetLogin = it.targetLogin.withUrl(proxy.url());
  }

  @AfterEach
  protected void closeProxy() throws IOException {
    proxy.close();
  }

  /** Kills the worker at the pause. Its connection stays open, as it does when a node is lost. */
  protected void killAt(Hold moment, String... tables) throws Exception {
    try (CliProcess process = it.start(tables)) {
      moment.awaitReached();
      process.kill();
    }
  }

  protected CompletableFuture<Outcome> inBackground(String... tables) {
    String manifest = it.manifest(tables).toString();
    return CompletableFuture.supplyAsync(
        () -> Outcome.ofCli("run", "-f", manifest), task -> new Thread(task).start());
  }
}
