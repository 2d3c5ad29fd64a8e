package io.tableferry.worker.pod;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Writes the pod's termination message once: the task's result, or SIGTERM if that is first. */
final class Outcome {
  /** The kubelet truncates a longer message, which would then not be valid JSON. */
  static final int MAX_BYTES = 4096;

  private final Path file;
  private final Log log;
  private boolean recorded;

  Outcome(Path file, Log log) {
    this.file = file;
    this.log = log;
  }

  synchronized void recordOnce(Report report) {
    if (recorded) {
      return;
    }
    recorded = true;
    Failure failure = report.failure();
    if (failure == null) {
      log.info("Done");
    } else {
      log.error(failure.describe());
    }
    try {
      Files.write(file, encode(report, failure));
    } catch (IOException e) {
      log.error("Could not write the termination message: " + e);
    }
  }

  private static byte[] encode(Report report, @Nullable Failure failure) throws IOException {
    byte[] json =
        PodEnvironment.JSON.writeValueAsBytes(
            new Report(report.tally(), null, failure, null, report.slot(), null));
    if (json.length <= MAX_BYTES || failure == null) {
      return json;
    }
    String message = failure.message();
    int shorter =
        message.offsetByCodePoints(0, message.codePointCount(0, message.length()) * 3 / 4);
    return encode(report, new Failure(failure.reason(), message.substring(0, shorter) + "..."));
  }
}
