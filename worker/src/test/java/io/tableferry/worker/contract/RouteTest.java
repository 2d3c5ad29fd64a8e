package io.tableferry.worker.contract;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a scenario of its own on one source and one target. */
public abstract class RouteTest {
  protected Scenario it;

  protected abstract TestServer source();

  protected abstract TestServer target();

  @BeforeEach
  protected void newScenario(@TempDir Path folder) {
    it = new Scenario(source(), target(), folder);
  }
}
