package io.tableferry.worker.engine.changes;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that has written a captured table, or is writing it, and has not ended.
 *
 * @param name by which an administrator finds it, such as "process 7 (user app, application psql)".
 *     It never has a statement's text.
 * @param age null if the source does not tell this login
 */
public record OpenWrite(String name, @Nullable Duration age) {

  public static OpenWrite of(
      String id, @Nullable String user, @Nullable String application, @Nullable Duration age) {
    return new OpenWrite(
        "%s (user %s, application %s)".formatted(id, orUnknown(user), orUnknown(application)), age);
  }

  private static String orUnknown(@Nullable String text) {
    return text == null || text.isBlank() ? "unknown" : text.strip();
  }
}
