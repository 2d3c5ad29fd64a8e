package io.tableferry.worker.cli.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;

/** A TableMigration from kubectl, as untyped JSON: the operator may be another version. */
record ClusterMigration(JsonNode json) {
  static final String RETRY = "tableferry.io/retry";

  static final String RUN_NOW = "tableferry.io/run-now";

  JsonNode status() {
    return json.path("status");
  }

  String phase() {
    return status().path("phase").asText();
  }

  /** Whether the migration is stalled, or is a sync with some stalled tables. */
  boolean stalled() {
    return phase().equals("Stalled") || ready().path("reason").asText().equals("TableStalled");
  }

  boolean suspended() {
    return json.at("/spec/suspend").asBoolean();
  }

  boolean repeats() {
    return json.path("spec").has("schedule")
        || json.at("/spec/tables").findValue("incremental") != null;
  }

  /** Whether a run was requested with run-now, and has not started yet. */
  boolean awaitsRun() {
    String request = json.at("/metadata/annotations").path(RUN_NOW).asText();
    return repeats()
        && !request.isEmpty()
        && !request.equals(status().at("/schedule/lastHandledRunNow").asText());
  }

  JsonNode ready() {
    for (JsonNode condition : status().path("conditions")) {
      if (condition.path("type").asText().equals("Ready")) {
        return condition;
      }
    }
    return status().path("conditions").path("none");
  }

  /** Whether the status is up to date: the operator has seen the latest edit and retry. */
  boolean current() {
    String retry = json.at("/metadata/annotations").path(RETRY).asText();
    return status().path("observedGeneration").asLong(-1)
            == json.at("/metadata/generation").asLong()
        && (retry.isEmpty() || retry.equals(status().path("lastHandledRetry").asText()));
  }

  boolean ended() {
    return current() && !awaitsRun() && Set.of("Succeeded", "Stalled", "Tried").contains(phase());
  }
}
