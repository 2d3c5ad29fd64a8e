package io.tableferry.worker.spi.cdc;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that has written to a captured table, or is writing to it, and has not ended.
 *
 * @param name what an administrator needs to find it, such as "process 7 (user app, application
 *     psql)". It never includes SQL, which may hold row values.
 * @param age null if this login may not see when the transaction began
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
