package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** One attempt at a TableMigration, with a fixed copy of its spec. */
@Group("tableferry.io")
@Version("v1alpha1")
@JsonClassDescription("One attempt at a TableMigration. The operator creates these resources.")
@AdditionalPrinterColumn(name = "Scheduled", jsonPath = ".spec.migration.scheduledAt")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Tables", jsonPath = ".status.progress.tables")
@AdditionalPrinterColumn(
    name = "Rows",
    jsonPath = ".status.progress.rows",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE)
@AdditionalPrinterColumn(
    name = "Age",
    jsonPath = ".metadata.creationTimestamp",
    type = AdditionalPrinterColumn.Type.DATE)
public final class MigrationRun extends CustomResource<MigrationRunSpec, MigrationRunStatus>
    implements Namespaced {

  @Override
  @Required
  @JsonPropertyDescription("The migration and its runtime as they were when the run began.")
  public MigrationRunSpec getSpec() {
    return super.getSpec();
  }

  @Override
  @Default(Condition.UNSEEN_STATUS)
  @JsonPropertyDescription(
      "The progress of the run. Workers write plan and reports; the operator writes the rest.")
  public MigrationRunStatus getStatus() {
    return super.getStatus();
  }
}
