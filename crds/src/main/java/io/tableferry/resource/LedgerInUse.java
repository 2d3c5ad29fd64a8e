package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;

/** The ledger that the latest planned run used. */
public record LedgerInUse(
    @JsonPropertyDescription("The target.ledgerSchema of the latest planned run.") String schema,
    @JsonPropertyDescription(
            "The newest runId when that run was planned. A change of ledgerSchema needs a newer runId.")
        String newestRunId) {}
