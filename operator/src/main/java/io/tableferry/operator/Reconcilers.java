package io.tableferry.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.tableferry.operator.children.Jobs;
import java.time.Clock;

/** The two reconcilers, and what they share. They must watch the same namespaces. */
final class Reconcilers {
  private final Overview overview = new Overview();
  private final MigrationReconciler migrations;
  private final RuntimeReconciler runtimes;

  Reconcilers(KubernetesClient client, Jobs jobs, Clock clock) {
    Applier applier = new Applier(client, clock);

    PodAdmitter admitter = new PodAdmitter(applier, overview, clock);
    migrations = new MigrationReconciler(applier, admitter, overview, jobs, clock);
    runtimes =
        new RuntimeReconciler(applier, admitter, overview, migrations::warningsOf, jobs, clock);
  }

  MigrationReconciler migrations() {
    return migrations;
  }

  RuntimeReconciler runtimes() {
    return runtimes;
  }

  Overview overview() {
    return overview;
  }
}
