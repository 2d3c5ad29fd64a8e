package io.tableferry.worker.spi;

import io.tableferry.contract.Migration;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import java.util.Optional;

/**
 * A database that is written. docs/internals/publish-protocols.md gives the protocols, crash point
 * by crash point.
 */
public interface Target extends AutoCloseable {
  TargetCatalog catalog();

  TargetTypes types();

  TargetPlanner planner();

  /** Where a copy's partitions are kept until its publish. */
  PartitionStore partitions(TableCopy copy);

  Publisher publisher();

  Ledger ledger();

  TableCreator creator();

  /** Empty if a table cannot be altered. */
  default Optional<TableAlterer> alterer() {
    return Optional.empty();
  }

  /**
   * Marks this target's sessions, and ends those that the tag supersedes, with their transactions.
   */
  void fence(SessionTag tag);

  /**
   * Its side of a migration's sync, on this target's own connection; empty if it cannot be kept in
   * sync.
   */
  default Optional<ChangeApplier> changeApplier(Migration migration) {
    return Optional.empty();
  }

  /** Empty if the target runs no {@code transform}. */
  default Optional<TransformDescriber> transforms() {
    return Optional.empty();
  }

  @Override
  void close();
}
