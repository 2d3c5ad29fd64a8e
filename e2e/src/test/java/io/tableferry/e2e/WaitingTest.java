package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Resources arrive in any order, and a migration says which one it is waiting for. */
class WaitingTest extends ClusterCase {

  @Test
  void theRuntimeThenAConnectionThenASecretAreWaitedFor() {
    namespace.migrate(PEOPLE);
    assertThat(message(namespace.awaitReason("RuntimeNotFound")))
        .contains("IntegrationRuntime default");

    RuntimeManifest sourceOnly = new RuntimeManifest().with("source", source);
    namespace.apply(sourceOnly.all());
    assertThat(message(namespace.awaitReason("ConnectionNotFound")))
        .contains("no connection named target");

    namespace.apply(runtime.runtime());
    namespace.awaitReason("SecretNotFound");
    assertThat(namespace.row()).startsWith("erp Waiting Waiting for Secret target.");

    namespace.apply(runtime.secrets());
    namespace.awaitReason("Succeeded");
    assertPeopleArrived(target);
    assertThat(namespace.runs()).hasSize(1);
    namespace.kubectl("", "wait", "--for=condition=Ready", "ir/default", "tm/erp").orThrow();
  }

  @Test
  void aConnectionOfTheWrongKindStallsWithoutAJob() {
    namespace.runNoProbes();
    namespace.apply(runtime.all());
    namespace.migrate("staging: {connection: source}, " + PEOPLE);

    assertThat(message(namespace.awaitReason("InvalidSpec"))).contains("Remove spec.staging");
    assertThat(namespace.jobs()).isEmpty();
  }
}
