package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What to move. It names no host, Secret or image, so its author cannot steal a password. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
    value = "!has(self.sampleRows) || !has(self.dryRun) || !self.dryRun",
    message = SpecRules.DRY_RUN_OR_SAMPLE)
@ValidationRule(
    value = "!has(self.sync) || !has(self.schedule)",
    message = SpecRules.SCHEDULE_OR_SYNC)
@ValidationRule(
    value = "has(self.sync) || self.tables.all(t, !has(t.reload))",
    message = SpecRules.RELOAD_NEEDS_SYNC)
@ValidationRule(
    value =
        "!has(self.target.onSchemaChange) || has(self.sync) || has(self.schedule) || self.tables.exists(t, has(t.incremental))",
    message = SpecRules.SCHEMA_CHANGE_NEEDS_REPEATS)
@ValidationRule(
    value =
        "!has(self.sync) || !has(self.target.mode) || self.target.mode in ['Create', 'Replace']",
    message = SpecRules.SYNC_NEEDS_MIRRORING_MODE)
@ValidationRule(
    value = "!has(self.sync) || !has(self.maxRejectedRows) || self.maxRejectedRows == 0",
    message = SpecRules.SYNC_REJECTS_NO_ROWS)
@ValidationRule(
    value =
        "!has(self.sync) || self.tables.all(t, !has(t.where) && !has(t.query) && !has(t.files) && !has(t.transform) && !has(t.incremental)"
            + " && (!has(t.partitioning) || !has(t.partitioning.inRangeOnly) || !t.partitioning.inRangeOnly))",
    message = SpecRules.SYNC_NEEDS_WHOLE_TABLES)
public record TableMigrationSpec(
    @JsonPropertyDescription(
            "The IntegrationRuntime, in this namespace, that holds the connections. Default: default.")
        @Size(min = 1, max = 253)
        String runtime,
    @JsonPropertyDescription("The database to read.") @Required ConnectionRef source,
    @JsonPropertyDescription(
            "The Blob container that rows pass through. For Synapse and Fabric only.")
        @Nullable ConnectionRef staging,
    @JsonPropertyDescription("The database to write, and how.") @Required TargetSpec target,
    @JsonPropertyDescription(
            "The tables to copy. An entry that names a table overrides a wildcard that matches it.")
        @Required
        @Size(min = 1, max = 5000)
        List<TableSelector> tables,
    @JsonPropertyDescription(
            "Settings for all columns of a type. The first matching rule applies, and a column's own settings override it.")
        @Size(max = 200)
        List<TypeRule> typeRules,
    @JsonPropertyDescription(
            "How many rows of each table may be rejected because the target cannot store one of their values. They are recorded in the ledger's rejects table. Default: 0.")
        @Min(0)
        @Max(10_000)
        Integer maxRejectedRows,
    @JsonPropertyDescription(
            "How many workers this migration runs at once. An edit takes effect as workers finish, and stops none. Default: 4.")
        @Min(1)
        @Max(1000)
        Integer parallelism,
    @JsonPropertyDescription(
            "What is compared before a table is published: every value (Checksum, the default) or only the number of rows (Count).")
        Verify verify,
    @JsonPropertyDescription(
            "Snapshot (the default): each table shows one point in time, even if the source is being written to. Frozen: you declare that nothing writes to the source. PerPartition: partitions may be read at different times.")
        Consistency consistency,
    @JsonPropertyDescription("If true, the migration is planned and nothing is changed.")
        boolean dryRun,
    @JsonPropertyDescription(
            "If set, this many rows of each table are copied and verified as a rehearsal, and nothing is published.")
        @Min(1)
        @Max(100_000)
        @Nullable Integer sampleRows,
    @JsonPropertyDescription(
            "Set this to a value that was never used before to copy published tables again.")
        @Size(max = 128)
        String runId,
    @JsonPropertyDescription(
            "If true, the workers are stopped until it is false again. Finished partitions are kept.")
        @Nullable Boolean suspend,
    @JsonPropertyDescription(
            "How long a run may take, such as 6h, 1h30m or 90s, not counting the time that it is suspended. Default: no limit.")
        @Size(max = 16)
        @Pattern(SpecRules.DURATION)
        @Nullable String timeout,
    @JsonPropertyDescription("Runs the migration on a schedule. It cannot be combined with sync.")
        @Nullable Schedule schedule,
    @JsonPropertyDescription(
            "Keeps the target up to date after the first load, by change data capture (CDC). It cannot be combined with schedule.")
        @Nullable SyncSpec sync) {

  private static final int DEFAULT_PARALLELISM = 4;

  public TableMigrationSpec {
    runtime = requireNonNullElse(runtime, "default");
    typeRules = requireNonNullElse(typeRules, List.of());
    maxRejectedRows = requireNonNullElse(maxRejectedRows, 0);
    parallelism = requireNonNullElse(parallelism, DEFAULT_PARALLELISM);
    verify = requireNonNullElse(verify, Verify.Checksum);
    consistency = requireNonNullElse(consistency, Consistency.Snapshot);
    runId = requireNonNullElse(runId, "");
    suspend = Boolean.TRUE.equals(suspend) ? suspend : null;
  }

  public TableMigrationSpec asDryRun() {
    return with(parallelism, true, null, runId, suspend, timeout, sync);
  }

  /** Whether this is a dry run or a rehearsal. Neither publishes anything. */
  public boolean onlyTries() {
    return dryRun || sampleRows != null;
  }

  public TableMigrationSpec withParallelism(int workers) {
    return with(workers, dryRun, sampleRows, runId, suspend, timeout, sync);
  }

  public TableMigrationSpec withRunId(String newRunId) {
    return with(parallelism, dryRun, sampleRows, newRunId, suspend, timeout, sync);
  }

  /** With transactionConsistency, all tables must be published together, from one snapshot. */
  public PublishMode publishMode() {
    return sync != null && sync.transactionConsistency() ? PublishMode.Together : target.publish();
  }

  public boolean hasIncrementalTable() {
    return tables.stream().anyMatch(table -> table.incremental() != null);
  }

  /** Whether the migration can run again under the same runId, by schedule or on request. */
  public boolean repeats() {
    return schedule != null || hasIncrementalTable();
  }

  public boolean suspended() {
    return suspend != null;
  }

  public Optional<Duration> timeLimit() {
    return Optional.ofNullable(timeout).map(text -> Duration.parse("PT" + text));
  }

  /** The spec without the fields that may change during a run. Other edits start a new run. */
  public TableMigrationSpec withoutLiveFields() {
    return with(
        DEFAULT_PARALLELISM,
        dryRun,
        sampleRows,
        runId,
        null,
        null,
        sync == null ? null : sync.withoutLiveFields());
  }

  private TableMigrationSpec with(
      int parallelism,
      boolean dryRun,
      @Nullable Integer sampleRows,
      String runId,
      @Nullable Boolean suspend,
      @Nullable String timeout,
      @Nullable SyncSpec sync) {
    return new TableMigrationSpec(
        runtime,
        source,
        staging,
        target,
        tables,
        typeRules,
        maxRejectedRows,
        parallelism,
        verify,
        consistency,
        dryRun,
        sampleRows,
        runId,
        suspend,
        timeout,
        schedule,
        sync);
  }
}
