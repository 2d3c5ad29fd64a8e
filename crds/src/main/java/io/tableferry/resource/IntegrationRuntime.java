package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.tableferry.api.IntegrationRuntimeSpec;

/** The connections that migrations may use, and the settings of the worker pods. */
@Group("tableferry.io")
@Version("v1alpha1")
@ShortNames("ir")
@JsonClassDescription(
    "The connections that migrations may use, and the settings of the worker pods. Anyone who may write this resource can in effect create pods in its namespace.")
@AdditionalPrinterColumn(
    name = "Ready",
    jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(name = "Workers", jsonPath = ".status.capacity.workers")
@AdditionalPrinterColumn(
    name = "Waiting",
    jsonPath = ".status.capacity.migrationsWaiting",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Failing", jsonPath = ".status.failing")
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE)
@AdditionalPrinterColumn(
    name = "Age",
    jsonPath = ".metadata.creationTimestamp",
    type = AdditionalPrinterColumn.Type.DATE)
public final class IntegrationRuntime
    extends CustomResource<IntegrationRuntimeSpec, IntegrationRuntimeStatus> implements Namespaced {

  @Override
  @Required
  @JsonPropertyDescription("The connections, and the workers' pods.")
  public IntegrationRuntimeSpec getSpec() {
    return super.getSpec();
  }

  @Override
  @Default(Condition.UNSEEN_STATUS)
  @JsonPropertyDescription("Whether the connections work, and how much of the capacity is in use.")
  public IntegrationRuntimeStatus getStatus() {
    return super.getStatus();
  }
}
