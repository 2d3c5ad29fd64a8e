package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.ForeignKeyGroup;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Publisher.Verified;
import io.tableferry.worker.spi.SessionTag;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Verifies and publishes small created tables in batches. The publish step does by itself whatever
 * is left, and so it alone reports a table's failure.
 */
final class SmallPublishes {
  private final StepContext context;
  private final SmallTables<TableCopy> verifying;
  private final SmallTables<Verified> publishing;

  /** By a copy's scope, the copies that a batch has verified and nobody has taken yet. */
  private final Map<String, Verified> verified = new HashMap<>();

  SmallPublishes(StepContext context) {
    this.context = context;
    verifying = new SmallTables<>(context, TableCopy::plan);
    publishing = new SmallTables<>(context, table -> table.copy().plan());
  }

  void verify(List<TableCopy> copies, Function<TableCopy, List<Verified>> verifyOne) {
    List<TableCopy> created =
        copies.stream()
            .filter(copy -> copy.state() == TableCopy.State.Copying)
            .filter(copy -> !copy.plan().intoLiveTable() && !copy.plan().readsAgain())
            .toList();
    verifying.run(created, verifyOne).values().stream()
        .flatMap(List::stream)
        .forEach(table -> verified.put(table.copy().runOnceScope(), table));
  }

  boolean has(TableCopy copy) {
    return verified.containsKey(copy.runOnceScope());
  }

  /** Runs work that all batches need. After an error, the first group's own publish meets it. */
  boolean succeeds(Runnable work) {
    try {
      work.run();
      return true;
    } catch (MigrationException e) {
      if (!e.reason().canConcernOneTable()) {
        throw e;
      }
      return false;
    }
  }

  /** A batch leaves the session with another table's tag, or closes it. So this fences again. */
  void restoreTag(TableCopy copy) {
    if (verifying.wasUsed() || publishing.wasUsed()) {
      context.fence(copy, SessionTag.Role.Publish, 0);
    }
  }

  /** Each result is given out once, so a second attempt verifies the table again. */
  Optional<Verified> take(TableCopy copy) {
    return Optional.ofNullable(verified.remove(copy.runOnceScope()));
  }

  /** Call this when a group is read again, since its tables may then show another time. */
  void forget(List<TableCopy> copies) {
    copies.forEach(copy -> verified.remove(copy.runOnceScope()));
  }

  /** Takes the tables of the groups that are verified as a whole, and may commit one by one. */
  List<Verified> takeWhole(List<ForeignKeyGroup<TableCopy>> groups) {
    return groups.stream()
        .filter(SmallPublishes::commitsOneByOne)
        .map(ForeignKeyGroup::tables)
        .filter(all -> all.stream().allMatch(this::has))
        .flatMap(List::stream)
        .flatMap(copy -> take(copy).stream())
        .toList();
  }

  static boolean commitsOneByOne(ForeignKeyGroup<TableCopy> group) {
    return group.transactions().size() == group.tables().size();
  }

  /**
   * Publishes the small created tables among these. They have no foreign keys yet, so any order is
   * right.
   *
   * @param finish the work after a table's publish, which commits with it here
   * @return its result for each table that has been published
   */
  <R> Map<Verified, R> publish(List<Verified> tables, Function<TableCopy, R> finish) {
    return publishing.run(
        tables.stream().filter(table -> !table.copy().plan().intoLiveTable()).toList(),
        table -> {
          context.fence(table.copy(), SessionTag.Role.Publish, 0);
          context.target().publisher().publish(List.of(table));
          return finish.apply(table.copy());
        });
  }
}
