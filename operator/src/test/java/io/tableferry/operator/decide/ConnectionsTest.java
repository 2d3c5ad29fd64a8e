package io.tableferry.operator.decide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Outage;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.operator.children.Json;
import io.tableferry.resource.Phase;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a migration's connections make of its pods and its status. */
class ConnectionsTest {
  private static final String POSTGRES =
      "'type': 'PostgreSQL', 'url': 'jdbc:postgresql://db/db', 'secretName': 'login'";
  private static final String AZURE_SQL =
      "'type': 'SqlServer', 'url': 'jdbc:sqlserver://db', 'auth': ";
  private static final String LABEL = "azure.workload.identity/use";

  private static Scene between(String source, String target) {
    Scene scene = new Scene("erp");
    scene.runtime =
        parse(
            "{'connections': [{'name': 'a', %s}, {'name': 'b', %s}]}".formatted(source, target),
            IntegrationRuntimeSpec.class);
    if (source.contains("Directory")) {
      scene.migration.setSpec(
          parse(
              "{'source': {'connection': 'a'}, 'target': {'connection': 'b'}, 'tables': [{'schema': 's', 'name': 't', 'files': {'path': 't'}}]}",
              TableMigrationSpec.class));
    }
    return scene;
  }

  private static <T> T parse(String json, Class<T> type) {
    return Json.read(json.replace('\'', '"'), type).orElseThrow();
  }

  private static String folder(String path, String claim) {
    return "'type': 'Directory', 'url': 'file://%s', 'claimName': '%s'".formatted(path, claim);
  }

  private static PodTemplateSpec planner(Scene scene) {
    scene.settle();
    return scene.job(Step.PLAN).getSpec().getTemplate();
  }

  private static List<Volume> claims(PodSpec pod) {
    return pod.getVolumes().stream()
        .filter(volume -> volume.getPersistentVolumeClaim() != null)
        .toList();
  }

  private static List<VolumeMount> mountsOf(PodSpec pod, Volume volume) {
    return pod.getContainers().get(0).getVolumeMounts().stream()
        .filter(mount -> mount.getName().equals(volume.getName()))
        .toList();
  }

  @Test
  void aConnectionThatMayOnlyBeReadIsASourceAndNoTarget() {
    String readOnly = POSTGRES + ", 'access': 'Read'";
    assertThat(between(readOnly, POSTGRES).settle().phase()).isEqualTo(Phase.Planning);

    Scene swapped = between(POSTGRES, readOnly);

    PhaseAndReason phaseAndReason = swapped.settle();
    assertThat(phaseAndReason.phase()).isEqualTo(Phase.Stalled);
    assertThat(phaseAndReason.message())
        .contains("Connection b", "access: Read", "cannot be a target");
    assertThat(swapped.jobs).isEmpty();
  }

  @Test
  void takingWriteAccessAwayStopsACopyThatIsUnderWay() {
    Scene scene = Scene.copying();
    scene.runtime = between(POSTGRES, POSTGRES + ", 'access': 'Read'").runtime;

    assertThat(scene.settle().phase()).isEqualTo(Phase.Stalled);
    Job copy = scene.job(Scene.COPY);
    assertThat(copy.isMarkedForDeletion() || copy.getSpec().getParallelism() == 0).isTrue();
  }

  @Test
  void onlyWorkloadIdentityAsksForATokenAndItNeedsNoSecret() {
    PodTemplateSpec pod = planner(between(POSTGRES, AZURE_SQL + "'WorkloadIdentity'"));
    assertThat(pod.getMetadata().getLabels()).containsEntry(LABEL, "true");
    assertThat(pod.getSpec().getVolumes())
        .filteredOn(volume -> volume.getSecret() != null)
        .extracting(volume -> volume.getSecret().getSecretName())
        .containsExactly("login");

    assertThat(
            planner(between(POSTGRES, AZURE_SQL + "'ManagedIdentity'")).getMetadata().getLabels())
        .doesNotContainKey(LABEL);
  }

  @Test
  void aSourcesClaimIsReadOnlyAndATargetsIsNot() {
    PodSpec pod =
        planner(between(folder("/data/in%20box/", "in"), folder("/data/out", "out"))).getSpec();
    assertThat(claims(pod))
        .extracting(
            volume -> volume.getPersistentVolumeClaim().getClaimName(),
            volume -> volume.getPersistentVolumeClaim().getReadOnly(),
            volume -> mountsOf(pod, volume).get(0).getMountPath(),
            volume -> mountsOf(pod, volume).get(0).getReadOnly())
        .containsExactly(
            tuple("in", true, "/data/in box", true), tuple("out", false, "/data/out", false));
  }

  @Test
  void aFolderThatIsSourceAndTargetIsMountedOnce() {
    PodSpec pod = planner(between(folder("/data", "both"), folder("/data/", "both"))).getSpec();
    assertThat(claims(pod)).hasSize(1);
    assertThat(mountsOf(pod, claims(pod).get(0)))
        .extracting(VolumeMount::getReadOnly)
        .containsExactly(false);
  }

  @Test
  void aFolderThatCannotBeMountedStallsBeforeAnyPod() {
    assertStalls(between(POSTGRES, "'type': 'Directory', 'url': 'file:///data'"), "Set claimName");
    assertStalls(
        between(POSTGRES, folder("/etc", "out")), "cannot be mounted at the path of file:///etc");
    assertStalls(between(POSTGRES, folder("/my data", "out")), "%20");
    assertStalls(between(folder("/data", "in"), folder("/data", "out")), "another claimName");
    assertStalls(between(folder("/in", "both"), folder("/out", "both")), "the same url");
  }

  private static void assertStalls(Scene scene, String syncPhase) {
    PhaseAndReason phaseAndReason = scene.settle();
    assertThat(phaseAndReason.phase()).isEqualTo(Phase.Stalled);
    assertThat(phaseAndReason.message()).contains("Connection b", syncPhase);
    assertThat(scene.jobs).isEmpty();
  }

  @Test
  void aMissingClaimIsNamed() {
    Scene scene = between(POSTGRES, folder("/data", "out"));
    scene.settle();
    scene.pods.add(
        new PodBuilder()
            .withNewMetadata()
            .withName("pod")
            .withCreationTimestamp(scene.now.toString())
            .addNewOwnerReference()
            .withUid(scene.job(Step.PLAN).getMetadata().getUid())
            .endOwnerReference()
            .endMetadata()
            .withNewStatus()
            .withPhase("Pending")
            .addNewCondition()
            .withType("PodScheduled")
            .withStatus("False")
            .withReason("Unschedulable")
            .withMessage("0/3 nodes are available: persistentvolumeclaim \"out\" not found.")
            .endCondition()
            .endStatus()
            .build());
    PhaseAndReason phaseAndReason = scene.settle();
    assertThat(phaseAndReason.phase()).isEqualTo(Phase.Waiting);
    assertThat(phaseAndReason.message()).contains("persistentvolumeclaim \"out\" not found");
  }

  @Test
  void aWorkersWaitIsShownUntilItsNoticeExpires() {
    Scene scene = Scene.copying();
    scene.reportOutage(
        new Outage(Reason.ServerPaused, "Resume it.", scene.now.plusSeconds(60).toString()));
    assertThat(scene.settle())
        .isEqualTo(new PhaseAndReason(Phase.Waiting, "ServerPaused", "Resume it."));
    assertThat(scene.job(Scene.COPY).isMarkedForDeletion()).isFalse();

    scene.now = scene.now.plusSeconds(60);
    assertThat(scene.settle().phase()).isEqualTo(Phase.Copying);
  }
}
