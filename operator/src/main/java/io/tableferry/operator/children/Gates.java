package io.tableferry.operator.children;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.Optional;

/**
 * Every pod is created behind a scheduling gate, which the operator lifts to admit it. A Job's own
 * parallelism could not do this, since lowering it kills running pods.
 */
public final class Gates {
  /** On every Job and pod that has a ticket: the start of its runtime's name. */
  public static final String RUNTIME = "tableferry.io/runtime";

  public static final String GATE = "tableferry.io/capacity";

  private static final String TICKET = "tableferry.io/ticket";

  private Gates() {}

  public static Job gated(Job job, ResourceRequest ticket) {
    PodTemplateSpec pod = job.getSpec().getTemplate();
    pod.setSpec(pod.getSpec().edit().addNewSchedulingGate(GATE).build());
    pod.setMetadata(marked(pod.getMetadata(), ticket));
    job.setMetadata(marked(job.getMetadata(), ticket));
    return job;
  }

  /** Empty for a pod or Job that an operator without admission made. */
  public static Optional<ResourceRequest> ticketOf(HasMetadata child) {
    return Json.read(child.getMetadata().getAnnotations().get(TICKET), ResourceRequest.class);
  }

  public static boolean holdsBack(Pod pod) {
    return pod.getSpec() != null
        && pod.getSpec().getSchedulingGates().stream()
            .anyMatch(gate -> GATE.equals(gate.getName()));
  }

  private static ObjectMeta marked(ObjectMeta about, ResourceRequest ticket) {
    return about
        .edit()
        .addToLabels(RUNTIME, Names.shorten(ticket.runtime(), 63))
        .addToAnnotations(TICKET, Json.write(ticket))
        .build();
  }
}
