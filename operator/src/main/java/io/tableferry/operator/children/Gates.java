package io.tableferry.operator.children;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.Optional;

/**
 * Every pod is created with a scheduling gate, which keeps it from starting until the operator
 * admits it. A Job's own parallelism cannot do this, since lowering it kills running pods.
 */
public final class Gates {
  /**
   * The label on every gated Job and pod. Its value is the runtime's name, cut to 63 characters.
   */
  public static final String RUNTIME = "tableferry.io/runtime";

  public static final String GATE = "tableferry.io/capacity";

  private static final String RESOURCES = "tableferry.io/ticket";

  private Gates() {}

  public static Job gated(Job job, ResourceRequest resources) {
    PodTemplateSpec pod = job.getSpec().getTemplate();
    pod.setSpec(pod.getSpec().edit().addNewSchedulingGate(GATE).build());
    pod.setMetadata(marked(pod.getMetadata(), resources));
    job.setMetadata(marked(job.getMetadata(), resources));
    return job;
  }

  /** The capacity that a pod or Job asks for. Empty for a slot check, which is not gated. */
  public static Optional<ResourceRequest> resourcesOf(HasMetadata child) {
    return Json.read(child.getMetadata().getAnnotations().get(RESOURCES), ResourceRequest.class);
  }

  public static boolean holdsBack(Pod pod) {
    return pod.getSpec() != null
        && pod.getSpec().getSchedulingGates().stream()
            .anyMatch(gate -> GATE.equals(gate.getName()));
  }

  private static ObjectMeta marked(ObjectMeta about, ResourceRequest resources) {
    return about
        .edit()
        .addToLabels(RUNTIME, Names.shorten(resources.runtime(), 63))
        .addToAnnotations(RESOURCES, Json.write(resources))
        .build();
  }
}
