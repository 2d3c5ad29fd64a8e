package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What every SQL target asks of a table before it applies changes. See
 * docs/reference/sync.md#target-tables.
 */
public abstract class SqlApplier implements ChangeApplier {
  protected final Session session;
  protected final Dialect dialect;

  /** The migration, as namespace/name. */
  protected final String owner;

  /** Stands for the migration in names and tags. */
  protected final String syncKey;

  protected final SyncTable syncTable;

  private final JdbcTarget target;

  protected SqlApplier(JdbcTarget target, Migration migration) {
    this.target = target;
    this.session = target.session;
    this.dialect = target.dialect;
    this.owner = migration.qualifiedName();
    this.syncKey = LedgerKeys.hash(List.of("sync", owner)).substring(0, 16);
    this.syncTable = new SyncTable(session, target, target.ledgerSchema, owner);
  }

  /** For {@link Target#fence}. */
  protected final SessionTag tag(long startedAt) {
    return new SessionTag(syncKey, 0, SessionTag.Role.Sync, 0, startedAt);
  }

  @Override
  public List<String> problems(TableName table, List<Column> copied) {
    return describe(table).map(live -> problems(table, copied, live)).orElse(List.of());
  }

  private List<String> problems(TableName table, List<Column> copied, LiveTable live) {
    List<String> problems = new ArrayList<>(live.problems());
    Stream.of(LiveTable.Change.INSERT, LiveTable.Change.DELETE)
        .filter(live.rules().denied()::contains)
        .forEach(
            change ->
                problems.add(
                    "the target table does not give this user the "
                        + change
                        + " privilege. Grant it."));
    List<String> names = copied.stream().map(Column::name).toList();
    names.forEach(
        name ->
            Optional.ofNullable(live.rules().columnProblems().get(name)).ifPresent(problems::add));
    Stream.concat(live.columns().stream().map(Column::name), live.unwritable().keySet().stream())
        .filter(name -> !names.contains(name) && !live.generated().contains(name))
        .forEach(
            name ->
                problems.add(
                    "the target table has column %s, which is not copied and would lose its value whenever a row changes. Copy it, or run: ALTER TABLE %s DROP COLUMN %s."
                        .formatted(name, dialect.quote(table), dialect.quote(name))));
    problems.addAll(problemsWithReading(table, names));
    for (LiveTable.Pause effect : sideEffects(table, live)) {
      problems.add(
          "the target table has %s, which would act on the sync's deletes and inserts. Run: %s; and after cut-over: %s."
              .formatted(effect.what(), effect.holdOff(), String.join("; ", effect.restore())));
    }
    return problems;
  }

  @Override
  public List<String> problemsWithStaging(List<Column> copied, List<Integer> oldKey) {
    return stageLimits().problem(copied, ChangeRows.columns(copied, oldKey, target)).stream()
        .toList();
  }

  protected abstract StageLimits stageLimits();

  /** The table, with its problems to a sync. */
  protected Optional<LiveTable> describe(TableName table) {
    return target.describe(table);
  }

  /** Why this user would not get these columns' true values, when it keeps or compares them. */
  protected List<String> problemsWithReading(TableName table, List<String> columns) {
    return List.of();
  }

  /** The triggers, rules and foreign keys that a batch would set off. */
  protected List<LiveTable.Pause> sideEffects(TableName table, LiveTable live) {
    return Stream.concat(
            live.rules().triggers().stream()
                .filter(
                    trigger ->
                        trigger.firesOn().contains(LiveTable.Change.INSERT)
                            || trigger.firesOn().contains(LiveTable.Change.DELETE))
                .map(LiveTable.Trigger::pause),
            live.rules().foreignKeys().stream().map(LiveTable.ForeignKey::pause))
        .toList();
  }

  /** The table as it is now. Throws unless it is the one that was published, and has no problem. */
  protected final LiveTable requireFit(TableChanges changes) {
    String published = requireNonNull(changes.copy().proof()).tableId();
    LiveTable live =
        target
            .idOf(changes.table())
            .filter(id -> published.isEmpty() || id.equals(published))
            .flatMap(id -> describe(changes.table()))
            .orElseThrow(
                () ->
                    new MigrationException(
                        Reason.TargetChanged,
                        "the target table was dropped or replaced after it was loaded. Give the table a new reload value."));
    copiedColumns(changes, live);
    List<String> problems = problems(changes.table(), changes.columns(), live);
    if (!problems.isEmpty()) {
      throw new MigrationException(Reason.TargetIncompatible, String.join(" Also, ", problems));
    }
    return live;
  }

  /** The changes' columns as the catalog has them, with their collations. */
  protected static List<Column> copiedColumns(TableChanges changes, LiveTable live) {
    return changes.columns().stream()
        .map(
            planned ->
                live.columns().stream()
                    .filter(column -> column.name().equals(planned.name()))
                    // The catalog spells the type of a created column in its own way.
                    .filter(
                        column ->
                            column.type().equals(planned.type())
                                || column.declaration().equals(planned.declaration()))
                    .findFirst()
                    .orElseThrow(
                        () ->
                            new MigrationException(
                                Reason.TargetChanged,
                                "column %s of the target table is no longer %s. Give the table a new reload value."
                                    .formatted(planned.name(), planned.declaration()))))
        .toList();
  }

  /** Follows SELECT: the copies that were published over this one. */
  protected final String laterCopies(TableCopy copy) {
    return "FROM %s WHERE table_key = '%s' AND epoch > %d AND copy_state = 'Published'"
        .formatted(target.ledger.table("copies"), copy.tableKey(), copy.epoch());
  }

  protected final void requireLatest(TableChanges changes) {
    if (session.number("SELECT COUNT(*) " + laterCopies(changes.copy())) > 0) {
      throw new MigrationException(
          Reason.TargetChanged,
          "a later copy was published over the one that the sync follows. If another migration made it, let only one write the table, and give it a new reload value.");
    }
  }

  /** A condition that can use the column's index, and holds only for the very same value. */
  protected static String sameKey(LiveWriter writer, Column column, String left, String right) {
    return left
        + " = "
        + right
        + writer
            .exactly(column, left)
            .map(exact -> " AND " + exact + " = " + writer.exactly(column, right).orElseThrow())
            .orElse("");
  }

  /** Blames the table for whatever trying again would not mend. */
  protected static <R> R about(TableChanges changes, Supplier<R> work) {
    try {
      return work.get();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      throw new TableFailure(changes, e.failure());
    }
  }
}
