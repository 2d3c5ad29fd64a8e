package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.tableferry.api.WorkerSpec;
import io.tableferry.contract.Migration;
import org.jspecify.annotations.Nullable;

/** Everything that a run's Jobs are built from. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
    value = "self == oldSelf",
    message = "a MigrationRun cannot be changed; edit its TableMigration")
public record MigrationRunSpec(
    @JsonPropertyDescription("Which attempt at the TableMigration this is, from 1.") @Required
        int attempt,
    @JsonPropertyDescription("The TableMigration, with its connections looked up.") @Required
        Migration migration,
    @JsonPropertyDescription("The settings of the worker pods.") @Required WorkerSpec worker,
    @JsonPropertyDescription("The value of the TableMigration's retry annotation.")
        @Nullable String retry) {}
