package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.cluster.Command;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The plugin as the real kubectl finds and starts it. */
class PluginTest extends ClusterCase {
  @Test
  void aMigrationIsWatchedRetriedSuspendedAndResumed() {
    assertThat(run(List.of("kubectl", "tableferry"), "status").output())
        .contains("there is no TableMigration erp");

    source.execute("ALTER TABLE hr.people RENAME TO away");
    namespace.runNoProbes();
    namespace.apply(runtime.all());
    namespace.migrate(PEOPLE);
    // The plugin polls with kubectl, which is slow under emulation. The last watch below waits.
    namespace.awaitReason("TableNotFound");
    Command stalled = plugin("status", "--watch");
    assertThat(stalled.output())
        .contains("erp: Stalled (TableNotFound)", "kubectl tableferry retry erp");
    assertThat(stalled.exitCode()).isEqualTo(3);

    source.execute("ALTER TABLE hr.away RENAME TO people");
    Runnable release = namespace.holdBack("publish");
    assertThat(plugin("retry").orThrow()).contains("being retried");
    namespace.awaitAttempt(2);
    namespace.awaitReason("Publishing");
    namespace.eventually(
        () -> plugin("status").orThrow(),
        shown -> shown.replaceAll(" +", " ").contains("100% 1/1 300 Verifying"));
    assertThat(plugin("logs", "--step", "hold").orThrow()).contains("no hold pod");

    plugin("suspend").orThrow();
    namespace.awaitReason("Suspended");
    release.run();
    assertThat(plugin("status").orThrow()).contains("erp: Suspended");

    plugin("resume").orThrow();
    assertThat(plugin("status", "--watch").orThrow().replaceAll(" +", " "))
        .contains("erp: Succeeded", "hr.people [####################] 100% 1/1 300 Published");
    assertPeopleArrived(target);
  }

  /** Starts the plugin's program itself, since kubectl takes seconds to start under emulation. */
  private Command plugin(String... arguments) {
    return run(List.of("kubectl-tableferry"), arguments);
  }

  private Command run(List<String> program, String... arguments) {
    Path kubectl = namespace.sandbox.cluster().kubectlProgram();
    // The cluster's own kubectl puts flags first, where a plugin takes none.
    String path =
        namespace.sandbox.workerImage().programs()
            + ":"
            + Sandbox.ROOT.resolve(".tools/control-plane/bin")
            + ":"
            + System.getenv("PATH");
    return Command.run(
        "",
        Stream.of(
                Stream.of(
                    "env",
                    "PATH=" + path,
                    "TABLEFERRY_JAVA_OPTS=-XX:TieredStopAtLevel=1",
                    "GOGC=400",
                    "GODEBUG=asyncpreemptoff=1",
                    "KUBECONFIG=" + kubectl.resolveSibling("absent"),
                    "KUBECACHEDIR=" + kubectl.resolveSibling("kubectl-cache")),
                program.stream(),
                Stream.of(arguments),
                Stream.of(
                    Namespace.MIGRATION,
                    "-n",
                    namespace.name,
                    "--context",
                    "test",
                    "--kubeconfig",
                    kubectl.resolveSibling("kubeconfig").toString()))
            .flatMap(part -> part)
            .toList());
  }
}
