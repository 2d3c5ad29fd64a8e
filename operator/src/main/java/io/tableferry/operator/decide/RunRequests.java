package io.tableferry.operator.decide;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.tableferry.resource.ScheduleStatus;
import io.tableferry.resource.TableMigration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Handles the run-now annotation. A value counts as handled once a run carries it, so none is lost
 * or served twice.
 */
final class RunRequests {
  private static final int KEPT = 100;

  private final @Nullable String request;
  private final List<String> handled;

  RunRequests(Observed seen) {
    TableMigration migration = seen.migration();
    request = requestOn(migration);
    ScheduleStatus before = migration.getStatus().schedule();
    // The first run serves a run-now value that was set before the schedule began.
    Stream<String> known =
        before == null || predates(request, migration)
            ? Stream.ofNullable(request)
            : Stream.empty();
    Stream<String> served =
        seen.newestRunsFirst().stream()
            .limit(1)
            .map(RunRequests::requestOn)
            .filter(Objects::nonNull);
    List<String> all =
        Stream.concat(
                before == null ? Stream.empty() : before.handledRunNow().stream(),
                Stream.concat(served, known).map(RunRequests::hash))
            .distinct()
            .toList();
    handled = all.stream().skip(Math.max(0, all.size() - KEPT)).toList();
  }

  Optional<String> pending() {
    return Optional.ofNullable(request).filter(value -> !handled.contains(hash(value)));
  }

  @Nullable String lastHandled() {
    return pending().isPresent() ? null : request;
  }

  List<String> handled() {
    return handled;
  }

  private static @Nullable String requestOn(HasMetadata resource) {
    return Strings.emptyToNull(resource.getMetadata().getAnnotations().get(TableMigration.RUN_NOW));
  }

  /**
   * Whether the run-now value is a time before the migration was created. A recreated migration has
   * lost its list of handled values, and must not run again for an old one.
   */
  private static boolean predates(@Nullable String request, TableMigration migration) {
    try {
      return request != null
          && Instant.parse(request)
              .isBefore(Instant.parse(migration.getMetadata().getCreationTimestamp()));
    } catch (DateTimeParseException e) {
      return false;
    }
  }

  private static String hash(String request) {
    return Hashing.sha256().hashString(request, UTF_8).toString().substring(0, 12);
  }
}
