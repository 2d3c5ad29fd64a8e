package io.tableferry.worker.pod;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.hash.Hashing;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PodContract;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.contract.Task;
import io.tableferry.worker.spi.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** What the operator gave this pod: its task, its Secrets and its environment variables. */
final class PodEnvironment implements Secrets {
  static final ObjectMapper JSON = new ObjectMapper();

  private final Map<String, String> variables;

  PodEnvironment(Map<String, String> variables) {
    this.variables = variables;
  }

  boolean has(String variable) {
    return variables.containsKey(variable);
  }

  String text(String variable) {
    String value = variables.get(variable);
    if (value == null) {
      throw mismatch(variable + " is not set");
    }
    return value;
  }

  Path path(String variable) {
    return Path.of(text(variable));
  }

  <T> T json(String variable, Class<T> type) {
    try {
      return JSON.readValue(text(variable), type);
    } catch (IOException e) {
      throw mismatch(e.getClass().getSimpleName());
    }
  }

  /** Checks that a mounted file exists. A pod starts even if its ConfigMap lacks the key. */
  void requireFile(String variable, String field) {
    if (has(variable) && !Files.exists(path(variable))) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "The ConfigMap of worker.%s has no key %s. Add it, or set key."
              .formatted(field, path(variable).getFileName()));
    }
  }

  Task task() {
    try {
      byte[] migration = Files.readAllBytes(path(PodContract.MIGRATION_FILE));
      String hash = Hashing.sha256().hashBytes(migration).toString();
      if (!hash.equals(text(PodContract.MIGRATION_SHA256))) {
        throw new MigrationException(
            Reason.InvalidSpec,
            "ConfigMap %s is not the one that the operator made. Retry the migration, which makes a new one."
                .formatted(text(PodContract.RUN)));
      }
      return new Task(
          JSON.readValue(migration, Migration.class),
          json(PodContract.STEP, Step.class),
          Integer.parseInt(text(PodContract.INDEX)));
    } catch (IOException e) {
      throw mismatch(e.getClass().getSimpleName());
    }
  }

  @Override
  public Optional<String> value(String secretName, String key) {
    Path file = path(PodContract.SECRETS_FOLDER).resolve(secretName).resolve(key);
    try {
      return Files.exists(file) ? Optional.of(Files.readString(file)) : Optional.empty();
    } catch (IOException e) {
      throw new MigrationException(
          Reason.SecretIncomplete,
          "Key %s of Secret %s cannot be read as UTF-8 text. Write it again."
              .formatted(key, secretName));
    }
  }

  private static MigrationException mismatch(String cause) {
    return new MigrationException(
        Reason.InternalError,
        "The worker cannot read its task (%s). Check that its image has the operator's version."
            .formatted(cause));
  }
}
