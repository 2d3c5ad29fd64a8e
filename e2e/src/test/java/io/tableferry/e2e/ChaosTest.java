package io.tableferry.e2e;

import io.tableferry.e2e.chaos.Chaos;
import io.tableferry.e2e.chaos.ClusterRunner;
import io.tableferry.e2e.chaos.Fault;
import io.tableferry.e2e.chaos.Route;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * Every kind of fault once, on the cluster. {@code ./dev chaos} is the long form, and tries other
 * seeds.
 */
@Tag("cluster")
@Order(1)
class ChaosTest {
  @TempDir Path folder;

  @Test
  @ResourceLock("operator")
  void aDirectRunSurvives() throws IOException {
    inject(
        1,
        Route.PostgresToPostgres,
        Fault.Kill,
        Fault.Duplicate,
        Fault.Stall,
        Fault.RestartTarget,
        Fault.RestartLeader);
  }

  @Test
  void aStagedRunSurvives() throws IOException {
    inject(
        2,
        Route.PostgresToSynapse,
        Fault.Freeze,
        Fault.FreezeAndDuplicate,
        Fault.Cut,
        Fault.RestartSource,
        Fault.RestartAzurite);
  }

  /** Throws unless all the faults are injected, and the migration passes every check. */
  private void inject(long seed, Route route, Fault... faults) throws IOException {
    new Chaos(
            seed,
            new ClusterRunner(SharedSandbox.get()),
            List.of(route),
            folder,
            System.out::println)
        .inject(List.of(faults));
  }
}
