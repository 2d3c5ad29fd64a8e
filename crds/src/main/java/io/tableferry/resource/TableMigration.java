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
import io.tableferry.api.TableMigrationSpec;

/** The tables to move, and the progress of moving them. */
@Group("tableferry.io")
@Version("v1alpha1")
@ShortNames("tm")
@JsonClassDescription(
    "Copies tables from one database to another, verifies them and publishes them.")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Tables", jsonPath = ".status.progress.tables")
@AdditionalPrinterColumn(name = "Partitions", jsonPath = ".status.progress.partitions")
@AdditionalPrinterColumn(
    name = "Rows",
    jsonPath = ".status.progress.rows",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Rows/s",
    jsonPath = ".status.progress.rowsPerSecond",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "ETA", jsonPath = ".status.progress.eta")
@AdditionalPrinterColumn(name = "Lag", jsonPath = ".status.sync.lag")
@AdditionalPrinterColumn(
    name = "Applied",
    jsonPath = ".status.sync.lastAppliedAt",
    type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Next", jsonPath = ".status.schedule.nextAt", priority = 1)
@AdditionalPrinterColumn(name = "Message", jsonPath = Condition.READY_MESSAGE)
@AdditionalPrinterColumn(name = "Run", jsonPath = ".status.run", priority = 1)
@AdditionalPrinterColumn(
    name = "Age",
    jsonPath = ".metadata.creationTimestamp",
    type = AdditionalPrinterColumn.Type.DATE)
public final class TableMigration extends CustomResource<TableMigrationSpec, TableMigrationStatus>
    implements Namespaced {

  /** A new value of this annotation resumes a stalled migration. */
  public static final String RETRY = "tableferry.io/retry";

  /** A new value of this annotation asks a schedule for one run. */
  public static final String RUN_NOW = "tableferry.io/run-now";

  /** Makes a deletion remove the migration's work tables, staged files and replication slot. */
  public static final String FINALIZER = "tableferry.io/clean";

  /** If this annotation is "true", a deletion keeps unfinished copies, so they can be resumed. */
  public static final String KEEP_WORK = "tableferry.io/keep-work";

  @Override
  @Required
  @JsonPropertyDescription(
      "What to move. An edit stops the current run and starts another, unless it changes only parallelism, suspend or timeout.")
  public TableMigrationSpec getSpec() {
    return super.getSpec();
  }

  @Override
  @Default(Condition.UNSEEN_STATUS)
  @JsonPropertyDescription("The progress of the migration.")
  public TableMigrationStatus getStatus() {
    return super.getStatus();
  }
}
