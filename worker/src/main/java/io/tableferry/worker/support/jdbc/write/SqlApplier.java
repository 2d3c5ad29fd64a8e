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
import io.tableferry.worker.spi.LiveTable.Change;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.SyncTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The checks that every SQL target makes before a sync writes a table. See
 * docs/reference/sync.md#target-tables.
 */
public abstract class SqlApplier implements ChangeApplier {
  private static final List<Change> SYNC_STATEMENTS = List.of(Change.INSERT, Change.DELETE);

  protected final Session session;
  protected final Dialect dialect;

  /** The migration, as namespace/name. */
  protected final String owner;

  /** A hash of the migration's name, which identifies this sync's tables and sessions. */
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

  /** Identifies this sync's session, so a later worker can end it with {@link Target#fence}. */
  protected final SessionTag tag(long startedAt) {
    return new SessionTag(syncKey, 0, SessionTag.Role.Sync, 0, startedAt);
  }

  @Override
  public List<String> problems(TableName table, List<Column> copied) {
    return describe(table).map(live -> problems(table, copied, live)).orElse(List.of());
  }

  private List<String> problems(TableName table, List<Column> copied, LiveTable live) {
    List<String> problems = new ArrayList<>(live.problems());
    for (Change change : SYNC_STATEMENTS) {
      if (live.rules().denied().contains(change)) {
        problems.add(
            "the target table does not give this user the %s privilege. Grant it."
                .formatted(change));
      }
    }
    List<String> names = copied.stream().map(Column::name).toList();
    names.stream()
        .map(live.rules().columnProblems()::get)
        .filter(Objects::nonNull)
        .forEach(problems::add);
    for (String name : live.unwritten(names)) {
      problems.add(
          "the target table has column %s, which is not copied and would lose its value whenever a row changes. Copy it, or run: ALTER TABLE %s DROP COLUMN %s."
              .formatted(name, dialect.quote(table), dialect.quote(name)));
    }
    problems.addAll(problemsWithReading(table, names));
    for (LiveTable.Pause effect : sideEffects(table, live)) {
      problems.add(
          "the target table has %s, which would act on the sync's deletes and inserts. Run: %s; and after cut-over: %s."
              .formatted(effect.what(), effect.disable(), String.join("; ", effect.restore())));
    }
    return problems;
  }

  @Override
  public List<String> problemsWithStaging(List<Column> copied, List<Integer> oldKey) {
    return stageLimits().problem(copied, ChangeRows.columns(copied, oldKey, target)).stream()
        .toList();
  }

  protected abstract StageLimits stageLimits();

  /** Describes the table, including any problems that affect only a sync. */
  protected Optional<LiveTable> describe(TableName table) {
    return target.describe(table);
  }

  /** Reasons why this user cannot read these columns' true values, such as a mask. */
  protected List<String> problemsWithReading(TableName table, List<String> columns) {
    return List.of();
  }

  /** The triggers, rules and foreign keys that would act on a batch's deletes and inserts. */
  protected List<LiveTable.Pause> sideEffects(TableName table, LiveTable live) {
    return Stream.concat(
            live.rules().triggers().stream()
                .filter(trigger -> !Collections.disjoint(trigger.firesOn(), SYNC_STATEMENTS))
                .map(LiveTable.Trigger::pause),
            live.rules().foreignKeys().stream().map(LiveTable.ForeignKey::pause))
        .toList();
  }

  /** Describes the table. Throws if it was replaced since its load, or cannot be synced. */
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

  /** Finds the changes' columns in the live table. Throws if a type has changed. */
  protected static List<Column> copiedColumns(TableChanges changes, LiveTable live) {
    return changes.columns().stream().map(planned -> find(planned, live)).toList();
  }

  private static Column find(Column planned, LiveTable live) {
    for (Column column : live.columns()) {
      // The catalog may spell a type differently from the plan.
      boolean sameType =
          column.type().equals(planned.type())
              || column.declaration().equals(planned.declaration());
      if (sameType && column.name().equals(planned.name())) {
        return column;
      }
    }
    throw new MigrationException(
        Reason.TargetChanged,
        "column %s of the target table is no longer %s. Give the table a new reload value."
            .formatted(planned.name(), planned.declaration()));
  }

  /** FROM and WHERE clauses that find the copies published after this one. */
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

  /** Runs the work, and reports a permanent error as a failure of this one table. */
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
