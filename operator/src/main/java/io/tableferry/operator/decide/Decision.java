package io.tableferry.operator.decide;

import io.tableferry.resource.TableMigrationStatus;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do, in order, and the status that the migration should then have.
 *
 * @param lookAgain when to reconcile again even if no event arrives
 */
public record Decision(
    List<Action> actions, TableMigrationStatus status, @Nullable Duration lookAgain) {}
