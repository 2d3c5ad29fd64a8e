package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;

/** A Kubernetes condition. */
public record Condition(
    @JsonPropertyDescription("Ready, Reconciling or Stalled.") @Required String type,
    @JsonPropertyDescription("True or False.") @Required String status,
    @JsonPropertyDescription("The cause, as a name that scripts may compare.") @Required
        String reason,
    @JsonPropertyDescription("The cause, as a readable message.") @Required String message,
    @JsonPropertyDescription("The generation of the spec that this is about.")
        long observedGeneration,
    @JsonPropertyDescription("When status last changed.") @Required String lastTransitionTime) {

  public static final String READY = "Ready";
  public static final String RECONCILING = "Reconciling";
  public static final String STALLED = "Stalled";

  static final String READY_MESSAGE = ".status.conditions[?(@.type==\"Ready\")].message";
  static final String OBSERVED_GENERATION =
      "The generation of the spec that this status is about; -1 until the operator has seen it.";
  static final String ALL =
      "Ready is true once every table is verified and published, or in sync. Reconciling is present while work continues, and Stalled while someone must fix a problem.";

  /** A default status. Without one, tools that use kstatus would treat a resource as finished. */
  static final String UNSEEN_STATUS = "{\"observedGeneration\": -1}";
}
