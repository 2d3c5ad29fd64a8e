package io.tableferry.worker.spi.cdc;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that has written a captured table, or is writing it, and has not ended.
 *
 * @param name by which an administrator finds it, such as "process 7 (user app, application psql)".
 *     It never has a statement's text.
 * @param age null if the source does not tell this login
 */
public record OpenTransaction(String name, @Nullable Duration age) {

  public static OpenTransaction of(
      String id, @Nullable String user, @Nullable String application, @Nullable Duration age) {
    return new OpenTransaction(
        "%s (user %s, application %s)".formatted(id, orUnknown(user), orUnknown(application)), age);
  }

  private static String orUnknown(@Nullable String text) {
    return text == null || text.isBlank() ? "unknown" : text.strip();
  }
}
